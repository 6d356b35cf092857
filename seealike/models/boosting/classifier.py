"""The boosted model, as a scikit-learn classifier and as a training set shared by its variants."""

import json
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from seealike.errors import InputError, first_few, suggestion
from seealike.files import StrPath
from seealike.models.boosting.features import KINDS, Describable, describe
from seealike.models.boosting.pool import ROUNDS, Pool
from seealike.models.boosting.rules import Rules, Scores, model_file

VARIANTS: dict[str, tuple[str, ...]] = {"boost": KINDS} | {f"boost_{k}": (k,) for k in KINDS}
FOLDS = 10


class HeterogeneousBoost(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tells one class of object from others, and ranks any object by likeness to that class.

    Every hue histogram, SIFT keypoint and shape context of every target is a candidate. AdaBoost
    picks candidates, each with the distance below which an object counts as a target (Zhang,
    Samaras & Zelinsky 2008). Images are paths or uint8 arrays of one object on a plain background.

    `features` is any of "color", "texture" and "shape". As in scikit-learn, the target class is
    the greater of the two labels (True, or 1), unless `target` names the other.
    """

    def __init__(
        self,
        features: str | tuple[str, ...] = KINDS,
        rounds: int = ROUNDS,
        random_state: int = 0,
        target: object = None,
    ) -> None:
        self.features = features
        self.rounds = rounds
        self.random_state = random_state
        self.target = target

    def fit(self, images: Iterable[Describable], y: ArrayLike) -> Self:
        kinds = [self.features] if isinstance(self.features, str) else list(self.features)
        if not kinds or not set(kinds) <= set(KINDS):
            raise InputError(f"features must be among {first_few(KINDS)}, not {self.features!r}.")
        if self.rounds < 1:
            raise InputError(f"rounds must be at least 1, not {self.rounds}.")
        pictures, labels = list(images), np.asarray(y)
        classes = np.unique(labels)
        if labels.shape != (len(pictures),) or len(classes) != 2:
            raise InputError(
                f"Boosting needs two classes and a label for each image. Found {len(pictures)} "
                f"images and {labels.size} labels, of the classes {first_few(classes)}."
            )
        if self.target is not None and self.target not in classes.tolist():
            raise InputError(f"The target {self.target!r} is not among {first_few(classes)}.")
        classes = classes[::-1] if self.target == classes[0] else classes
        objects = describe(pictures)
        targets, others = (np.flatnonzero(labels == label) for label in classes[::-1])
        sides = ([objects[index] for index in side] for side in (targets, others))
        rules = Pool(next(sides), next(sides), self.random_state, kinds).boost(kinds, self.rounds)[
            0
        ]
        rules.table["example"] = targets[rules.table["example"]]
        return self._adopt(rules, classes)

    def decision_function(self, images: Iterable[Describable]) -> Scores:
        """Likeness to the target class, from -1 to 1. It is no probability."""
        check_is_fitted(self)
        return self.rules_.score(describe(images))

    def predict(self, images: Iterable[Describable]) -> NDArray[Any]:
        is_target = self.decision_function(images) > 0
        return self.classes_[is_target.astype(np.intp)]

    def chosen_features(self) -> pd.DataFrame:
        """A row for each rule: its kind of `feature` and `descriptor`, the training image that gave
        it (`example`), its place in the frame, and its `vote`, `threshold` and weighted `error`."""
        check_is_fitted(self)
        return self.rules_.table.copy()

    def save(self, path: StrPath) -> None:
        """Write the model as NumPy arrays. Loading them runs no code."""
        check_is_fitted(self)
        settings = json.dumps(self.get_params(), default=lambda value: np.asarray(value).tolist())
        self.rules_.save(
            path, classes=np.array(self.classes_.tolist()), settings=np.array(settings)
        )

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with model_file(path) as file:
            settings = json.loads(str(file["settings"]))
            if not isinstance(settings["features"], str):
                settings["features"] = tuple(settings["features"])
            return cls(**settings)._adopt(Rules.read(file), file["classes"].reshape(2))

    def _adopt(self, rules: Rules, classes: NDArray[Any]) -> Self:
        self.rules_, self.classes_ = rules, classes
        return self


class Training(Pool):
    """Targets and other objects, matched once for all the `VARIANTS` and for cross-validation."""

    def fit(self, variant: str = "boost", rounds: int = ROUNDS) -> HeterogeneousBoost:
        """The model that `HeterogeneousBoost.fit` gives on these pictures."""
        model = HeterogeneousBoost(_kinds(variant), rounds, self.seed)
        return model._adopt(self.boost(_kinds(variant), rounds)[0], np.array([False, True]))

    def held_out_scores(
        self, variant: str = "boost", folds: int = FOLDS, rounds: int = ROUNDS
    ) -> Scores:
        """Cross-validated scores, in the order of `truth`."""
        return self.cross_validate(_kinds(variant), rounds, folds)


def _kinds(variant: str) -> tuple[str, ...]:
    if variant not in VARIANTS:
        raise InputError(f"There is no boosted model '{variant}'.{suggestion(variant, VARIANTS)}")
    return VARIANTS[variant]
