"""A model's kernel between any images, with nothing in it fitted outside the training set."""

from collections.abc import Callable

import numpy as np

from seealike.models import kernels
from seealike.models._numeric.arrays import Floats, Indices
from seealike.models._numeric.compiled import compiled
from seealike.models.descriptors.base import Kernel

_PAIRWISE = {
    "intersection": kernels.intersection,
    "additive_chi2": kernels.additive_chi2,
    "linear": kernels.linear,
    "exp_chi2": kernels.chi2_distances,
    "rbf": kernels.squared_distances,
}


class Gram:
    """`features` has a row for each of the sorted image numbers in `rows`.

    Given the `pool` from which all training sets come, every pair is computed once, here, and
    splits only look them up. Standardised features differ between splits, so cannot do that.
    """

    def __init__(
        self,
        features: Floats,
        rows: Indices,
        kernel: Kernel,
        standardise: bool = False,
        pool: Indices | None = None,
    ) -> None:
        self.kernel, self._standardise, self._rows = kernel, standardise, rows
        self._pool = None if standardise else pool
        self._values = features
        if self._pool is not None:
            inside = np.isin(rows, self._pool)
            pooled = features if inside.all() else features[inside]
            self._values = among_pool = _PAIRWISE[kernel](pooled)
            if not inside.all():
                self._values = np.empty((len(rows), len(pooled)), np.float32)
                self._values[inside] = among_pool
                self._values[~inside] = _PAIRWISE[kernel](features[~inside], pooled)

    def training(self, train: Indices) -> tuple[Floats, float | None]:
        """The kernel among the training images, and its width if it has one."""
        matrix = self.against(train, None)(train)
        width = kernels.mean_of(matrix) if self.kernel in ("exp_chi2", "rbf") else None
        return matrix if width is None else kernels.decay(matrix, width), width

    def against(self, train: Indices, width: float | None) -> Callable[[Indices], Floats]:
        """A function from any images to their kernel against the training images."""
        pairs = self._computed(train) if self._pool is None else self._looked_up(train, self._pool)
        return pairs if width is None else lambda images: kernels.decay(pairs(images), width)

    def _looked_up(self, train: Indices, pool: Indices) -> Callable[[Indices], Floats]:
        columns = np.searchsorted(pool, train)
        return lambda images: _gather(self._values, np.searchsorted(self._rows, images), columns)

    def _computed(self, train: Indices) -> Callable[[Indices], Floats]:
        known, features_of = self.features(train)

        def pairs(images: Indices) -> Floats:
            if images is train:
                return _PAIRWISE[self.kernel](known)
            return _PAIRWISE[self.kernel](features_of(images), known)

        return pairs

    def features(self, train: Indices) -> tuple[Floats, Callable[[Indices], Floats]]:
        """A copy of the training images' features, and a function that scales others' alike."""
        assert self._pool is None, "Only the pairs were kept."
        known = self._values[np.searchsorted(self._rows, train)]
        if self._standardise:
            centre, scale = _standardise(known)

        def features_of(images: Indices) -> Floats:
            asked = self._values[np.searchsorted(self._rows, images)]
            if self._standardise:
                asked -= centre
                asked *= scale
            return asked

        return known, features_of


def _standardise(features: Floats) -> tuple[Floats, Floats]:
    """Give each column zero mean and unit variance in place; return the centres and factors."""
    centre = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    features -= centre
    spread = np.sqrt(np.einsum("ij,ij->j", features, features) / np.float32(len(features)))
    # What never varies in training is ignored, and what hardly varies must not swamp the rest.
    varies = spread > 1e-6 * np.abs(centre)
    floor = np.median(spread[varies]) / 100 if varies.any() else np.float32(1)
    scale = (varies / np.maximum(spread, floor)).astype(np.float32)
    features *= scale
    return centre, scale


@compiled
def _gather(table: Floats, rows: Indices, columns: Indices) -> Floats:
    block = np.empty((len(rows), len(columns)), np.float32)
    for row in range(len(rows)):
        source, target = table[rows[row]], block[row]
        for column in range(len(columns)):
            target[column] = source[np.uintp(columns[column])]
    return block
