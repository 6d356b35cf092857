"""Sparse SIFT: descriptors of Hessian-affine regions and of MSERs, each softly counted as words."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import fma, load, splat, store
from seealike.models.descriptors.bag_of_words import OWN_VOCABULARY, sample_rows
from seealike.models.descriptors.base import LearnedDescriptor, State
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.regions import (
    hessian_affine,
    patch_points,
    sample_patch,
    stable_regions,
)
from seealike.models.descriptors.sift import LENGTH, polar, shared_out, to_bytes
from seealike.models.descriptors.vocabulary import Vocabulary, learn_words
from seealike.models.descriptors.whitening import whiten

Bytes = NDArray[np.uint8]

WORDS = 1000
DETECTORS = {"hessian": (hessian_affine, 3 * 3**0.5), "mser": (stable_regions, 2.0)}
"""Each detector, and how many of its regions' radii a descriptor reaches."""

# A patch has 20 x 20 gradients, inside a ring of samples for their differences.
_INNER = 20
_SIDE = _INNER + 2
_POINTS = patch_points(_SIDE, 2 / _INNER)
_PLACES = (np.arange(_INNER) + 0.5) / _INNER * 4 - 2
# Along one axis, each gradient's share in each of 4 bins, under a Gaussian window.
_SHARES = np.maximum(1 - np.abs(_PLACES[:, None] - np.arange(-1.5, 2)), 0)
_SHARES = (_SHARES * np.exp(-(_PLACES[:, None] ** 2) / 8)).astype(np.float32)


class SparseSift(LearnedDescriptor):
    """Two histograms of 1,000 words, Hessian-affine first. Each sums to 1, unless empty."""

    name = family = "sparse_sift"
    summary = "histograms of visual words for SIFT at Hessian-affine and maximally stable regions"
    dimension = len(DETECTORS) * WORDS
    kernel = "intersection"
    citation = "Sivic & Zisserman 2003"
    departures = (
        OWN_VOCABULARY,
        "SUN calls closed programs; our Hessian-affine detector and OpenCV's MSER replace them, "
        "with thresholds of their own.",
        "Regions are described upright, not turned to their dominant gradient.",
    )

    def sample(self, picture: Picture, share: float, rng: np.random.Generator) -> dict[str, Bytes]:
        found = picture.shared(region_descriptors)
        return {key: sample_rows(rows, share / 2, WORDS, rng) for key, rows in found.items()}

    def learn(self, samples: Sequence[dict[str, Bytes]], rng: np.random.Generator) -> State:
        joined = {key: np.concatenate([each[key] for each in samples]) for key in DETECTORS}
        return {key: learn_words(rows, WORDS, rng) for key, rows in joined.items()}

    def load(self, state: Mapping[str, NDArray[Any]]) -> Self:
        self.vocabularies_ = {key: Vocabulary(state[key]) for key in DETECTORS}
        return super().load(state)

    def describe(self, picture: Picture) -> Floats:
        found = picture.shared(region_descriptors).items()
        return np.concatenate(
            [self.vocabularies_[key].soft_histogram(rows, sigma=65, most=10) for key, rows in found]
        )


def region_descriptors(picture: Picture) -> dict[str, Bytes]:
    """For each detector, regions x 128 bytes."""
    white = whiten(picture.grey(500), cutoff=2, floor=0.1)
    image = np.copysign(np.exp(np.float32(0.6) * np.log(np.abs(white) + np.float32(1e-30))), white)
    image -= image.min()
    image *= 255 / max(image.max(), 1e-3)
    return {
        key: describe_regions(image, find(image), magnification)
        for key, (find, magnification) in DETECTORS.items()
    }


def describe_regions(image: Floats, regions: Floats, magnification: float) -> Bytes:
    """SIFT of each region, sampled from a halving of the image that suits its size."""
    regions = regions * np.array([1, 1, magnification, magnification, magnification], np.float32)
    spacing = np.sqrt(regions[:, 2] * regions[:, 4]) * 2 / _INNER
    halvings = np.maximum(np.rint(np.log2(spacing)), 0).astype(int)
    descriptors = np.empty((len(regions), LENGTH), np.uint8)
    for halving in range(halvings.max(initial=-1) + 1):
        _describe(image, regions, np.flatnonzero(halvings == halving), _POINTS, descriptors.ravel())
        if min(image.shape) > 2:
            image, regions = np.asarray(cv2.pyrDown(image), np.float32), regions / np.float32(2)
    return descriptors


@compiled
def _describe(
    image: Floats, regions: Floats, chosen: NDArray[np.intp], points: Floats, descriptors: Bytes
) -> None:
    patch = np.empty(_SIDE * _SIDE, np.float32)
    magnitudes, angles = np.empty(len(patch), np.float32), np.empty(len(patch), np.float32)
    histogram = np.empty(LENGTH, np.float32)
    for index in chosen:
        sample_patch(image, regions[index], points, patch)
        for k in range(_INNER * _SIDE - 2):
            dx, dy = (
                patch[k + _SIDE + 2] - patch[k + _SIDE],
                patch[k + 2 * _SIDE + 1] - patch[k + 1],
            )
            magnitudes[k], angles[k] = polar(dx, dy)
        histogram[:] = 0
        for y in range(_INNER):
            a = b = c = d = splat(0)
            for x in range(_INNER):
                vote = shared_out(magnitudes[y * _SIDE + x], angles[y * _SIDE + x])
                a, b = fma(vote, splat(_SHARES[x, 0]), a), fma(vote, splat(_SHARES[x, 1]), b)
                c, d = fma(vote, splat(_SHARES[x, 2]), c), fma(vote, splat(_SHARES[x, 3]), d)
            for row in range(4):
                share = splat(_SHARES[y, row])
                for column, sums in enumerate((a, b, c, d)):
                    at = 32 * row + 8 * column
                    store(histogram, at, fma(sums, share, load(histogram, at)))
        to_bytes(histogram, descriptors, index * LENGTH)
