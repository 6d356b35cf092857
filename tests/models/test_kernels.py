import numpy as np
import pytest

from seealike.errors import InputError
from seealike.models import kernels
from seealike.models.classify.grams import Gram


def pairwise(term, X, Y):
    with np.errstate(invalid="ignore"):
        return np.array([np.nan_to_num(term(x, Y)).sum(axis=1) for x in X.astype(float)])


def exponential(term):
    return lambda X, Y: np.exp(-pairwise(term, X, Y) / pairwise(term, Y, Y).mean())


DEFINITIONS = {
    "intersection": lambda X, Y: pairwise(np.minimum, X, Y),
    "additive_chi2": lambda X, Y: pairwise(lambda x, y: 2 * x * y / (x + y), X, Y),
    "linear": lambda X, Y: pairwise(np.multiply, X, Y),
    "exp_chi2": exponential(lambda x, y: (x - y) ** 2 / (x + y)),
    "rbf": exponential(lambda x, y: (x - y) ** 2),
}


def histograms(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.random((rows, columns)) * (rng.random((rows, columns)) < 0.4)
    values[:, 0] += np.arange(rows) / rows  # The first row may be all zeros; the others differ.
    return values


@pytest.mark.parametrize("name", DEFINITIONS)
@pytest.mark.parametrize("shape", [(2, 1), (65, 257), (770, 3)])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_kernels_match_their_definitions(name, shape, scale):
    Y, X = histograms(*shape) * scale, histograms(7, shape[1], seed=1) * scale
    kernel, definition = getattr(kernels, name), DEFINITIONS[name]
    floor = 1e-7 if name in ("exp_chi2", "rbf") else 0  # These two range from 0 to 1.
    np.testing.assert_allclose(kernel(X, Y), definition(X, Y), rtol=5e-5, atol=floor)
    np.testing.assert_allclose(kernel(Y), definition(Y, Y), rtol=5e-5, atol=floor)


@pytest.mark.parametrize("kernel", [kernels.intersection, kernels.additive_chi2])
def test_histograms_that_share_no_bin_give_exactly_zero(kernel):
    np.testing.assert_array_equal(kernel(np.eye(5, dtype=int)), np.eye(5))
    np.testing.assert_array_equal(kernel(np.zeros((2, 3))), np.zeros((2, 2)))
    assert kernel(np.zeros((0, 3)), np.ones((2, 3))).shape == (0, 2)


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_what_is_no_histogram_is_refused(bad):
    with pytest.raises(InputError, match="not negative"):
        kernels.intersection([[1, 2]], [[1, bad]])


def test_unequal_widths_are_refused():
    with pytest.raises(InputError, match="equally many columns"):
        kernels.additive_chi2(np.ones((2, 3)), np.ones((2, 4)))


@pytest.mark.parametrize("name", DEFINITIONS)
@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("pooled", [False, True])
def test_a_split_depends_on_its_training_images_alone(name, standardise, pooled):
    standardise &= name in ("linear", "rbf")
    features, rows = histograms(40, 12).astype(np.float32), np.arange(40) * 3
    features[20:] *= 5
    train, test = features[:20], features[25:]
    if standardise:
        train, test = ((each - train.mean(0)) / train.std(0) for each in (train, test))
    gram = Gram(features, rows, name, standardise, rows[:30] if pooled else None)
    matrix, width = gram.training(rows[:20])
    close = {"rtol": 1e-3, "atol": 1e-4}
    np.testing.assert_allclose(matrix, DEFINITIONS[name](train, train), **close)
    against = gram.against(rows[:20], width)
    np.testing.assert_allclose(against(rows[25:]), DEFINITIONS[name](test, train), **close)
