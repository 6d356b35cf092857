"""The gist of a saliency model: its orientation, colour and intensity maps, averaged on grids."""

from functools import cache, lru_cache
from math import comb
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.filter_bank import FilterBank
from seealike.models.descriptors.base import Descriptor
from seealike.models.descriptors.cells import cell_weights
from seealike.models.descriptors.picture import Picture

LEVELS = 9
ORIENTED_LEVELS = 4
CENTRES_AND_SURROUNDS = [(2, 5), (2, 6), (3, 6), (3, 7), (4, 7), (4, 8)]
WAVE = 2.6
"""Radians per pixel."""

# Pooling gives 7 x 7 averages: 1 + 2 + 4 bands each way. The three grids lie on the diagonal.
_GRID = np.repeat([1, 2, 4], [1, 2, 4])
_ON_A_GRID = _GRID[:, None] == _GRID


class SiagianItti(Descriptor):
    """34 maps x 21 averages (1 x 1, 2 x 2 and 4 x 4 cells, row by row).

    The maps are 4 orientations x 4 levels, then 6 each of red-green, blue-yellow and intensity.
    """

    name = "siagian_itti"
    summary = "orientation, colour and intensity maps, averaged on three grids"
    dimension = 714
    kernel = "rbf"
    standardise = True
    citation = "Siagian & Itti 2007"
    departures = (
        "The input size, kernel and scaling of Borji & Itti are unknown: we use at most 640 px "
        "and an RBF kernel on standardised features.",
        "Images are mirrored at their edges, and each pyramid level is at least 1 px wide.",
    )

    def describe(self, picture: Picture) -> Floats:
        pixels = picture.colour8()
        if pixels.ndim == 2:
            channels = pixels[None].astype(np.float32)
        else:
            channels = _opponents(*cv2.split(pixels))
        pyramids = [_pyramid(channel) for channel in channels]

        features = np.zeros((34, 7, 7), np.float32)
        for index, level in enumerate(pyramids[-1][:ORIENTED_LEVELS]):
            features[index:16:ORIENTED_LEVELS] = _pooled(_oriented(level), border=5)
        levels = [np.stack(each, axis=1) for each in zip(*(p[2:] for p in pyramids), strict=True)]
        for index, (centre, surround) in enumerate(CENTRES_AND_SURROUNDS):
            contrast = _contrast(levels[centre - 2], levels[surround - 2], surround - centre)
            first = 34 - 6 * len(channels) + index
            features[first::6] = _pooled(contrast, border=max(contrast.shape[::2]) // 20)
        return features[:, _ON_A_GRID].ravel()


def _pyramid(image: NDArray[Any]) -> list[NDArray[Any]]:
    levels = [image]
    while len(levels) < LEVELS:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def _oriented(level: NDArray[Any]) -> Floats:
    """Height x 4 x width: the energy of the level's finest detail at each orientation."""
    detail = cv2.subtract(level, cv2.GaussianBlur(level, (5, 5), 0))  # Sigma 0 means binomial.
    padded: Any = cv2.copyMakeBorder(detail, 4, 4, 4, 4, cv2.BORDER_REFLECT_101)
    return _magnitudes(_bank().correlate(padded))


@cache
def _bank() -> FilterBank:
    """Multiplying by a wave and low-passing has the magnitude of filtering by their product."""
    taps = np.array([comb(8, k) for k in range(9)]) / 256
    y, x = np.mgrid[-4:5, -4:5]
    return FilterBank(
        [
            np.outer(taps, taps) * wave(WAVE * (x * np.cos(angle) + y * np.sin(angle)))
            for angle in np.radians([90, 135, 180, 225])
            for wave in (np.cos, np.sin)
        ]
    )


def _pooled(maps: Floats, border: int) -> Floats:
    """From height x maps x width, maps x 7 x 7."""
    height, _, width = maps.shape
    border = min(border, height // 2, width // 2)
    bands = _bands(height, border) @ maps.reshape(height, -1)
    cells = bands.reshape(7, -1, width) @ _bands(width, border).T
    return cells.swapaxes(0, 1)


@lru_cache(maxsize=512)
def _bands(side: int, border: int) -> Floats:
    """7 x `side` weights that fade the border and average 1, 2 and 4 bands."""
    inset = np.minimum(np.arange(side), np.arange(side)[::-1])
    fade = np.minimum((inset + 1) / (border + 1), 1).astype(np.float32)
    return np.vstack([cell_weights(side, cells) * fade for cells in (1, 2, 4)])


@compiled
def _opponents(reds: NDArray[Any], greens: NDArray[Any], blues: NDArray[Any]) -> Floats:
    """Red minus green, blue minus yellow, and intensity."""
    channels = np.empty((3, *reds.shape), np.float32)
    zero, half, full = np.float32(0), np.float32(0.5), np.float32(255)
    for y in range(len(reds)):
        for x in range(reds.shape[1]):
            r, g, b = np.float32(reds[y, x]), np.float32(greens[y, x]), np.float32(blues[y, x])
            # Hue cannot be told below a tenth of full brightness.
            scale = full / (r + g + b) if r + g + b > np.float32(76.5) else zero
            red, green, blue = r - (g + b) * half, g - (r + b) * half, b - (r + g) * half
            yellow = min(np.float32(-2) * (blue + abs(r - g)) * scale, full)
            channels[0, y, x] = (max(red, zero) - max(green, zero)) * scale
            channels[1, y, x] = max(blue, zero) * scale - max(yellow, zero)
            channels[2, y, x] = (r + g + b) / np.float32(3)
    return channels


@compiled
def _magnitudes(pairs: Floats) -> Floats:
    magnitudes = np.empty((len(pairs), pairs.shape[1] // 2, pairs.shape[2]), np.float32)
    for y in range(len(pairs)):
        for k in range(magnitudes.shape[1]):
            for x in range(pairs.shape[2]):
                real, imaginary = pairs[y, 2 * k, x], pairs[y, 2 * k + 1, x]
                magnitudes[y, k, x] = np.sqrt(real * real + imaginary * imaginary)
    return magnitudes


@compiled
def _contrast(centre: Floats, surround: Floats, octaves: int) -> Floats:
    contrast = np.empty_like(centre)
    for y in range(len(centre)):
        for k in range(centre.shape[1]):
            for x in range(centre.shape[2]):
                contrast[y, k, x] = abs(centre[y, k, x] - surround[y >> octaves, k, x >> octaves])
    return contrast
