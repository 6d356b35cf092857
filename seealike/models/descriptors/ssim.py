"""Self-similarity: how well a small patch matches its surroundings, by direction and distance.

This is not the image-quality index of the same name.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import (
    LANES,
    add_pair_products,
    fma,
    from_integers,
    load,
    minimum,
    splat,
    store,
)
from seealike.models.descriptors.bag_of_words import BagOfWords, Grid
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.pyramid import TILES
from seealike.stimuli.decoding import Pixels

STEP = 4
PATCH = 5
RADIUS = 40
MARGIN = RADIUS + PATCH // 2
BINS = 30
NOISE = 50
"""The least sum of squared differences that counts as contrast."""

_RUN = 6
"""Neighbouring offsets compared together."""
_NEAREST = [(-1, 0), (0, -1), (0, 1), (1, 0)]
_UNUSED = BINS + len(_NEAREST)
_SLOTS = _UNUSED + 1


class Ssim(BagOfWords):
    """A histogram of 300 words, over 30-value descriptors taken every 4 pixels."""

    name = "ssim"
    summary = "a histogram of visual words for local self-similarity"
    family = "ssim"
    dimension = vocabulary_size = 300
    kernel = "additive_chi2"
    citation = "Shechtman & Irani 2007"
    departures: tuple[str, ...] = (
        "The words are learned from the training images; the original used a fixed dictionary.",
        "The image is not passed through a JPEG file first.",
    )

    @staticmethod
    def grid(picture: Picture) -> Grid:
        grey = picture.grey8()
        descriptors, usable = self_similarity(grey)
        rows, columns = ((_centres(side) + 0.5) / side for side in grey.shape)
        return Grid(descriptors, rows, columns, usable)


class SsimPyramid(Ssim):
    """Self-similarity histograms of the whole image, its quarters and its sixteenths."""

    name = "ssim_pyr"
    dimension = TILES * Ssim.dimension
    departures = (
        *Ssim.departures,
        "The tiles cover the true image; the original swapped its width and height.",
    )


def self_similarity(grey: Pixels) -> tuple[Floats, NDArray[np.bool_]]:
    """Rows x columns x 30 descriptors, and which of them are not in a blank region.

    A descriptor has 10 directions x 3 rings, outermost first. Images under 85 px a side have none.
    """
    rows, columns = (len(_centres(side)) for side in grey.shape)
    exponents = np.empty((rows, columns, BINS), np.float32)
    usable = np.empty((rows, columns), np.bool_)
    if usable.size:
        # Each lane of a vector works on its own tile of the image.
        down = min((1, 2, 4, 8), key=lambda down: _work(rows, columns, down))
        _search(grey, down, PATCH, *_runs(), exponents, usable)
    return np.exp(exponents, out=exponents), usable


def _centres(side: int) -> NDArray[Any]:
    return np.arange(MARGIN, side - MARGIN, STEP)


def _work(rows: int, columns: int, down: int) -> tuple[int, int]:
    height, width = -(-rows // down), -(-columns // (LANES // down))
    return height * width, height + width


def _bin(dy: int, dx: int) -> int:
    distance = np.hypot(dy, dx)
    if not 0 < distance <= RADIUS:
        return _UNUSED
    ring = sum(distance <= (RADIUS + 1) ** power - 1 for power in (1 / 3, 2 / 3))
    return 3 * int(np.degrees(np.arctan2(dx, dy)) % 360 // 36) + int(ring)


@cache
def _runs() -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The disc of offsets, as rows of (dy, first dx, each offset's bin).

    The four nearest offsets get bins of their own; the second array says where they belong.
    """
    runs = []
    for dy in range(-RADIUS, RADIUS + 1):
        half_width = int(np.sqrt(RADIUS**2 - dy**2))
        for start in range(-half_width, half_width + 1, _RUN):
            first = min(start, RADIUS + 1 - _RUN)
            offsets = [(dy, first + k) for k in range(_RUN)]
            bins = [BINS + _NEAREST.index(at) if at in _NEAREST else _bin(*at) for at in offsets]
            runs.append([dy, first, *bins])
    return np.array(runs), np.array([_bin(*at) for at in _NEAREST])


@compiled
def _tiled(grey: Pixels, across: int, rows: int, columns: int) -> tuple[Any, Any, Floats]:
    """Height x width x lanes, for tiles of `rows` x `columns` centres: each pixel as two int16,
    with a zero and with its right-hand neighbour; and the sum of squares of the patch it starts."""
    height, width = STEP * (rows - 1) + 2 * MARGIN + 1, STEP * (columns - 1) + 2 * MARGIN + 1
    pixels = np.zeros((height, width, LANES), np.int32)
    for y in range(height):
        for lane in range(LANES):
            top, left = lane // across * rows * STEP, lane % across * columns * STEP
            if top + y < len(grey):
                line = grey[top + y, left : left + width]
                for x in range(len(line)):
                    pixels[y, x, lane] = line[x]
    pairs = np.empty_like(pixels)
    left_ones, right_ones, both = pixels.ravel(), pixels.ravel()[LANES:], pairs.ravel()
    for at in range(len(both) - LANES):
        both[at] = left_ones[at] | right_ones[at] << 16

    singles, stride = pixels.view(np.float32), width * LANES
    energy = np.empty_like(singles)
    for y in range(height - PATCH + 1):
        for at in range(y * stride, (y + 1) * stride, LANES):
            total = splat(0)
            for j in range(PATCH):
                pixel = load(singles, at + j * stride)
                total = add_pair_products(pixel, pixel, total)
            store(energy, at, from_integers(total))
        for at in range(y * stride, (y + 1) * stride - (PATCH - 1) * LANES, LANES):
            total = splat(0)
            for j in range(PATCH):
                total = total + load(energy, at + j * LANES)
            store(energy, at, total)
    return singles, pairs.view(np.float32), energy


@compiled
def _search(
    grey: Pixels,
    down: int,
    patch_rows: int,
    runs: NDArray[np.int64],
    homes: NDArray[np.int64],
    exponents: Floats,
    usable: NDArray[np.bool_],
) -> None:
    """Find each bin's best match, as |a|² - 2ab + |b|². Float32 holds these integers exactly.

    `patch_rows` is an argument because the compiler runs out of registers if it can unroll them.
    """
    across = LANES // down
    rows, columns = -(-usable.shape[0] // down), -(-usable.shape[1] // across)
    singles, pairs, energy = _tiled(grey, across, rows, columns)
    stride = pairs.shape[1] * LANES
    # Each place in a run has its own set of bins, so that no update waits for the one before.
    best = np.empty((_RUN * _SLOTS, LANES), np.float32)

    def matched(total: Any, five: Any, at: int) -> Any:
        total = add_pair_products(five[0], load(pairs, at), total)
        total = add_pair_products(five[1], load(pairs, at + 2 * LANES), total)
        return add_pair_products(five[2], load(pairs, at + 4 * LANES), total)

    for centre in range(rows * columns):
        row, column = centre // columns, centre % columns
        origin = (RADIUS + STEP * row) * stride + (RADIUS + STEP * column) * LANES
        for j in range(len(best)):
            store(best, j * LANES, splat(np.inf))

        for run in range(len(runs)):
            shift = runs[run, 0] * stride + runs[run, 1] * LANES
            a = b = c = d = e = f = splat(0)
            for j in range(patch_rows):
                at = origin + j * stride
                five = load(pairs, at), load(pairs, at + 2 * LANES), load(singles, at + 4 * LANES)
                at += shift
                a, b = matched(a, five, at), matched(b, five, at + LANES)
                c, d = matched(c, five, at + 2 * LANES), matched(d, five, at + 3 * LANES)
                e, f = matched(e, five, at + 4 * LANES), matched(f, five, at + 5 * LANES)
            products = (a, b, c, d, e, f)
            for k in range(_RUN):
                slot = (k * _SLOTS + runs[run, 2 + k]) * LANES
                there = load(energy, origin + shift + k * LANES)
                score = fma(splat(-2), from_integers(products[k]), there)
                store(best, slot, minimum(score, load(best, slot)))

        for j in range(0, _UNUSED * LANES, LANES):
            least = load(best, j)
            for k in range(1, _RUN):
                least = minimum(least, load(best, k * _SLOTS * LANES + j))
            store(best, j, least + load(energy, origin))
        for lane in range(LANES):
            y, x = lane // across * rows + row, lane % across * columns + column
            if y < usable.shape[0] and x < usable.shape[1]:
                usable[y, x] = _normalise(best[:, lane], homes, exponents[y, x])


@compiled
def _normalise(best: Floats, homes: NDArray[np.int64], exponents: Floats) -> bool:
    """Scale a centre's smallest differences by its contrast. Is any of them above zero?"""
    contrast = np.float32(NOISE)
    for k in range(len(homes)):
        contrast = max(contrast, best[BINS + k])
        best[homes[k]] = min(best[homes[k]], best[BINS + k])
    least = most = best[0]
    for k in range(BINS):
        least, most = min(least, best[k]), max(most, best[k])
    for k in range(BINS):
        exponents[k] = (least - best[k]) / contrast
    return bool(most > 0)
