"""From features to answers: folds, Gram matrices and the support vector machine."""
