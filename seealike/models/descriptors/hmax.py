"""HMAX, with the sparse prototypes, inhibition and limited pooling of Mutch & Lowe's full model."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.filter_bank import FilterBank
from seealike.models._numeric.resizing import fitted_size, resize
from seealike.models._numeric.simd import LANES, fma, load, maximum, minimum, splat, store
from seealike.models.descriptors.base import LearnedDescriptor, State
from seealike.models.descriptors.picture import Picture

BASE = 140
BANDS = 8
ORIENTATIONS = 12
GABOR = 11
POOL = 10
STEP = 5
SIDES = (4, 8, 12, 16)
TOLERANCE = 0.0575 * BASE
"""How far, in base pixels, a match may lie from where its prototype came from."""

_ONES = np.ones(GABOR, np.float32)
_SPACINGS = 2 ** (np.arange(BANDS + 1) / 4)
# C1 is bands x orientations x rows x columns: 25 x 25 at most, and room for a 4 x 8 window.
_C1_SHAPE = (BANDS, ORIENTATIONS, 28, 32)
_, _, _ROWS, _COLUMNS = _C1_SHAPE


class Hmax(LearnedDescriptor):
    """The C2 layer: how well each of 4,096 patches of training images is matched near its place.

    S1 is 12 Gabor orientations at 9 scales. C1 takes local maxima over position and scale. S2
    compares C1 with a prototype, which keeps one orientation at each of its positions.
    """

    name = "hmax"
    summary = "the best matches of pooled Gabor responses to 4,096 stored patches"
    family = "hmax"
    dimension = 4096
    kernel = "rbf"
    standardise = True
    citation = "Mutch & Lowe 2006; Serre, Wolf & Poggio 2005"
    departures = (
        "Borji & Itti cite Serre's model, but their 4,096 units match Mutch & Lowe's, used here.",
        "The kernel is RBF. Borji & Itti name none, and Mutch & Lowe used a linear one.",
        "Prototypes are cut from the training images, not from a fixed set.",
        "A prototype's place is relative to the image's own height and width, and one that is "
        "too large for a narrow image responds with 0.",
    )

    def sample(self, picture: Picture, share: float, rng: np.random.Generator) -> list[Any]:
        c1, cells, starts = picture.shared(c1_layer)
        places = np.array(
            [
                (side, band, y, x)
                for side in SIDES
                for band, (rows, columns) in enumerate(cells - side + 1)
                for y in range(rows)
                for x in range(columns)
            ]
        )
        size = _base_size(picture)
        prototypes = []
        wanted = int(np.ceil(share * self.dimension))
        for side, band, y, x in places[rng.permutation(len(places))[:wanted]]:
            patch = c1[band, :, y : y + side, x : x + side]
            centre = starts[band] + (np.array([y, x]) + (side - 1) / 2) * STEP * _SPACINGS[band]
            prototypes.append((side, band, centre / size, patch.argmax(axis=0), patch.max(axis=0)))
        return prototypes

    def learn(self, samples: Sequence[list[Any]], rng: np.random.Generator) -> State:
        blank = np.zeros((SIDES[0], SIDES[0]))
        found = [each for sample in samples for each in sample] or [(4, 0, (0, 0), blank, blank)]
        chosen = [found[k] for k in np.resize(rng.permutation(len(found)), self.dimension)]
        # Prototypes that look in the same place follow one another, which keeps it in cache.
        chosen.sort(key=lambda each: (each[1], each[0], *each[2]))
        sides, bands, centres, orientations, strengths = zip(*chosen, strict=True)
        return {
            "sides": np.array(sides, np.int64),
            "bands": np.array(bands, np.int64),
            "centres": np.array(centres, np.float64),
            "orientations": np.concatenate(orientations, axis=None).astype(np.uint8),
            "strengths": np.concatenate(strengths, axis=None).astype(np.float32),
        }

    def describe(self, picture: Picture) -> Floats:
        state = self.state_
        centres = np.multiply(state["centres"], _base_size(picture))
        prototypes = state["sides"], state["bands"], state["orientations"], state["strengths"]
        c1, cells, starts = picture.shared(c1_layer)
        return _c2_layer(c1, cells, starts, centres, *prototypes)


def gabors() -> list[NDArray[Any]]:
    y, x = np.mgrid[:GABOR, :GABOR] - GABOR // 2
    inside = np.hypot(x, y) <= GABOR / 2
    filters = []
    for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
        across = x * np.cos(angle) - y * np.sin(angle)
        along = x * np.sin(angle) + y * np.cos(angle)
        envelope = np.exp(-(across**2 + 0.09 * along**2) / (2 * 4.5128**2))
        gabor = envelope * np.cos(2 * np.pi * across / 5.641)
        gabor = inside * (gabor - gabor[inside].mean())
        filters.append(gabor / np.linalg.norm(gabor))
    return filters


def c1_layer(picture: Picture) -> tuple[Floats, NDArray[np.int64], NDArray[np.float64]]:
    """C1; each band's numbers of rows and columns; and its first cell's (y, x) from the centre."""
    base = resize(picture.grey(), *_base_size(picture))
    (heights, rows, top), (widths, columns, left) = map(_axis, base.shape)
    cells = np.array([[len(each[0]) for each in axis] for axis in (rows, columns)]).T.copy()
    c1 = np.zeros(_C1_SHAPE, np.float32)
    for scale in range(BANDS + 1):
        bands = [b for b in (scale - 1, scale) if 0 <= b < BANDS and cells[b].all()]
        if bands and min(heights[scale], widths[scale]) >= GABOR:
            image = resize(base, heights[scale], widths[scale])
            s1 = _bank().correlate(image, LANES)
            energy = cv2.sepFilter2D(image * image, -1, _ONES, _ONES, anchor=(0, 0))
            _normalise(s1, energy)
            for band in bands:
                _pool(s1, rows[band][scale - band], columns[band][scale - band], c1[band])
    _inhibit(c1.reshape(BANDS, ORIENTATIONS, -1))
    return c1, cells, np.column_stack([top, left])


def _base_size(picture: Picture) -> tuple[int, int]:
    height, width = picture.grey8().shape
    return fitted_size(height, width, BASE)


@cache
def _bank() -> FilterBank:
    return FilterBank(gabors())


@lru_cache(maxsize=BASE)
def _axis(side: int) -> tuple[list[int], list[NDArray[np.int64]], list[float]]:
    """Along one side: each scale's size, and for each band the S1 cells that it pools (2 scales x
    cells x start and end) and where its first cell lies. All layers share their centre."""
    sizes = np.rint(side / _SPACINGS).astype(int).tolist()
    ranges, starts = [], []
    for band in range(BANDS):
        fine, coarse = (max(size - GABOR + 1, 0) for size in sizes[band : band + 2])
        first = np.arange((fine - POOL) % STEP // 2, fine - POOL + 1, STEP)
        centres = first + (POOL - fine) / 2
        bounds = (centres[:, None] + [-POOL / 2, POOL / 2]) / _SPACINGS[1] + (coarse - 1) / 2
        within = np.column_stack([np.ceil(bounds[:, 0]), np.floor(bounds[:, 1]) + 1]).clip(
            0, coarse
        )
        ranges.append(np.array([np.column_stack([first, first + POOL]), within], np.int64))
        starts.append(centres[0] * _SPACINGS[band] if len(first) else 0.0)
    return sizes, ranges, starts


@compiled
def _inhibit(layer: Floats) -> None:
    """In ... x orientations x places, silence those below half way from weakest to strongest."""
    places = layer.shape[2]
    cut = np.empty(places, np.float32)
    for row in range(len(layer)):
        for x in range(0, places, LANES):
            low = high = load(layer, row * ORIENTATIONS * places + x)
            for k in range(1, ORIENTATIONS):
                values = load(layer, (row * ORIENTATIONS + k) * places + x)
                low, high = minimum(low, values), maximum(high, values)
            store(cut, x, (low + high) * splat(0.5))
        for k in range(ORIENTATIONS):
            for x in range(places):
                layer[row, k, x] *= np.float32(layer[row, k, x] >= cut[x])


@compiled
def _normalise(s1: Floats, energy: NDArray[Any]) -> None:
    """Turn dot products into S1 responses, given each patch's sum of squares."""
    scale = np.empty(s1.shape[2], np.float32)
    for y in range(len(s1)):
        for x in range(len(scale)):
            scale[x] = np.float32(1) / np.sqrt(max(energy[y, x], np.float32(1e-20)))
        for k in range(ORIENTATIONS):
            for x in range(len(scale)):
                s1[y, k, x] = abs(s1[y, k, x]) * scale[x]
    _inhibit(s1)


@compiled
def _pool(s1: Floats, rows: NDArray[np.int64], columns: NDArray[np.int64], band: Floats) -> None:
    line = np.empty(s1.shape[1:], np.float32)
    for y in range(len(rows)):
        for at in range(0, line.size, LANES):
            most = splat(0)
            for source in range(rows[y, 0], rows[y, 1]):
                most = maximum(most, load(s1, source * line.size + at))
            store(line, at, most)
        for x in range(len(columns)):
            for source in range(np.uint64(columns[x, 0]), np.uint64(columns[x, 1])):
                for k in range(ORIENTATIONS):
                    band[k, y, x] = max(band[k, y, x], line[k, source])


@compiled
def _window(offset: float, spacing: float, side: int, cells: int, home: bool) -> tuple[int, int]:
    """The first and last cell where a prototype may start, for a centre `offset` from cell 0.

    In the prototype's own band, the nearest cell always counts.
    """
    ideal, last = offset / spacing - (side - 1) / 2, cells - side
    low, high = (
        int(np.ceil(ideal - TOLERANCE / spacing)),
        int(np.floor(ideal + TOLERANCE / spacing)),
    )
    low, high = max(low, 0), min(high, last)
    if home and low > high and last >= 0:
        low = high = min(max(int(np.rint(ideal)), 0), last)
    return low, high


@compiled
def _c2_layer(
    c1: Floats,
    cells: NDArray[np.int64],
    starts: NDArray[np.float64],
    centres: NDArray[np.float64],
    sides: NDArray[np.int64],
    bands: NDArray[np.int64],
    orientations: NDArray[np.uint8],
    strengths: Floats,
) -> Floats:
    c2 = np.empty(len(sides), np.float32)
    offsets = np.empty(SIDES[-1] ** 2, np.int64)
    distances = np.empty((4, LANES), np.float32)  # A window is at most 4 x 4 positions.
    first = 0
    for unit in range(len(sides)):
        side, home, nearest = sides[unit], bands[unit], np.float32(1e30)
        for y in range(side):
            for x in range(side):
                plane = orientations[np.uint64(first + y * side + x)]
                offsets[np.uint64(y * side + x)] = (plane * _ROWS + y) * _COLUMNS + x
        for band in range(max(home - 1, 0), min(home + 2, BANDS)):
            spacing = STEP * _SPACINGS[band]
            down, across = centres[unit, 0] - starts[band, 0], centres[unit, 1] - starts[band, 1]
            top, bottom = _window(down, spacing, side, cells[band, 0], band == home)
            left, right = _window(across, spacing, side, cells[band, 1], band == home)
            if top > bottom or left > right:
                continue
            corner = (band * ORIENTATIONS * _ROWS + top) * _COLUMNS + left
            for row in range(0, bottom - top + 1, 2):
                upper = lower = splat(0)
                for point in range(side * side):
                    at = corner + row * _COLUMNS + offsets[point]
                    strength = splat(strengths[np.uint64(first + point)])
                    one, other = load(c1, at) - strength, load(c1, at + _COLUMNS) - strength
                    upper, lower = fma(one, one, upper), fma(other, other, lower)
                store(distances, row * LANES, upper)
                store(distances, (row + 1) * LANES, lower)
            for y in range(bottom - top + 1):
                for x in range(right - left + 1):
                    nearest = min(nearest, distances[y, x])
        c2[unit] = np.exp(np.float32(-8) * nearest / np.float32(side * side))
        first += side * side
    return c2
