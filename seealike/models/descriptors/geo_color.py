"""Colour histograms of an image's ground, porous, sky and vertical regions, and of all of it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models.descriptors.picture import Picture
from seealike.models.geometry import LIMIT
from seealike.models.geometry.base import GeoDescriptor, region_histograms
from seealike.stimuli.decoding import Pixels

HUES = 14
"""Bins of a, and of b: their edges are -30, -25, ..., 30."""
LIGHTNESS_EDGES = (55, 70, 90)
BINS = HUES * HUES * (len(LIGHTNESS_EDGES) + 1)

# From RGB, with no gamma decoding, to X, Y and Z as shares of D65 white.
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_XYZ = (_TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True) / 255).astype(np.float32)


class GeoColor(GeoDescriptor):
    """5 joint Lab histograms, in which a varies fastest, then b, then L. Each sums to 1."""

    name = "geo_color"
    summary = "colour histograms of ground, porous, sky and vertical regions"
    dimension = 5 * BINS
    kernel = "additive_chi2"
    departures = (
        *GeoDescriptor.departures,
        "Weights are exact; the original rounded them to 256 levels.",
        "Grey pixels have a = b = 0 exactly; in the original, rounding decided their bins.",
    )

    def describe(self, picture: Picture) -> Floats:
        return region_histograms(lab_bins(picture.colour8(LIMIT)), BINS, self.regions(picture), 0)


def lab_bins(pixels: Pixels) -> NDArray[np.uint16]:
    """Each pixel's bin of the joint histogram."""
    if pixels.ndim == 2:
        greys = np.arange(256, dtype=np.uint8)[None]
        return np.asarray(cv2.LUT(pixels, _bins(greys, greys, greys)), np.uint16)
    return _bins(*cv2.split(pixels))


@compiled
def _lab_curve(share: Any) -> Any:
    """The cube root, with a straight toe. Unlike the library's, this one vectorises."""
    value = max(share, np.float32(0.008856))
    root = np.sqrt(np.sqrt(value))
    root *= np.float32(0.47) * root + np.float32(0.53)
    for _ in range(2):  # Halley's method triples the right digits each time.
        cube = root * root * root
        root *= (cube + value + value) / (cube + cube + value)
    return root if share == value else np.float32(7.787) * share + np.float32(16 / 116)


@compiled
def _bins(reds: NDArray[Any], greens: NDArray[Any], blues: NDArray[Any]) -> NDArray[np.uint16]:
    bins = np.empty(reds.shape, np.uint16)
    zero, middle, last = np.float32(0), np.float32(HUES // 2), np.float32(HUES - 1)
    for y in range(len(reds)):
        for x in range(reds.shape[1]):
            r, g, b = np.float32(reds[y, x]), np.float32(greens[y, x]), np.float32(blues[y, x])
            fx = _lab_curve(_TO_XYZ[0, 0] * r + _TO_XYZ[0, 1] * g + _TO_XYZ[0, 2] * b)
            fy = _lab_curve(_TO_XYZ[1, 0] * r + _TO_XYZ[1, 1] * g + _TO_XYZ[1, 2] * b)
            fz = _lab_curve(_TO_XYZ[2, 0] * r + _TO_XYZ[2, 1] * g + _TO_XYZ[2, 2] * b)
            coloured = np.float32((r != g) | (g != b))
            a_bin = min(max(np.float32(500 / 5) * coloured * (fx - fy) + middle, zero), last)
            b_bin = min(max(np.float32(200 / 5) * coloured * (fy - fz) + middle, zero), last)
            lightness = np.float32(116) * fy - np.float32(16)
            dim, medium, light = LIGHTNESS_EDGES
            l_bin = np.float32(lightness >= np.float32(dim))
            l_bin += np.float32(lightness >= np.float32(medium))
            l_bin += np.float32(lightness >= np.float32(light))
            bins[y, x] = (np.int32(l_bin) * HUES + np.int32(b_bin)) * HUES + np.int32(a_bin)
    return bins
