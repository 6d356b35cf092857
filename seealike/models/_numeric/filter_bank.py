"""Banks of small oriented filters, applied with about a quarter of the usual multiplications.

Any filter is a sum of four parts, each even or odd in x and even or odd in y. One quadrant says
all about such a part, and filters that mirror one another have the same parts. So the image is
folded about each pixel, each distinct part is applied to one quadrant, and the parts are added up.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import LANES, fma, load, splat, store, whole

_GROUP = 4
"""Parts applied together."""
_RUN = 3 * LANES
"""Pixels filtered together."""


class FilterBank:
    """Square filters of odd size. Each is unchanged, or only changes sign, under a half turn."""

    def __init__(self, filters: Sequence[NDArray[Any]]) -> None:
        self.radius = radius = max(LANES, *map(len, filters)) // 2  # A row fills a vector.
        bank = np.array([np.pad(each, radius - len(each) // 2) for each in filters])
        self._mixing = np.zeros((len(bank), 2, 2), np.int64)  # Two (part, sign) for each filter.
        groups: list[tuple[int, int, int]] = []
        taps, weights = [], []
        for odd_y, odd_x in product((0, 1), repeat=2):
            parts, uses = _distinct(_quadrants(bank, odd_y, odd_x))
            for index, part, sign in uses:
                self._mixing[index, odd_y] = _GROUP * len(groups) + part, sign
            for first in range(0, len(parts), _GROUP):
                group = np.zeros((radius + 1, radius + 1, _GROUP))
                for slot, quadrant in enumerate(parts[first : first + _GROUP]):
                    group[..., slot] = quadrant
                for y, x in np.argwhere(group.any(axis=2)):
                    taps.append((2 * y + odd_y, x))
                    weights.append(group[y, x])
                groups.append((groups[-1][1] if groups else 0, len(taps), odd_x))
        self._plan = np.array(groups), np.array(taps), np.array(weights, np.float32)

    def correlate(self, padded: Floats, multiple: int = 1) -> Floats:
        """Height x filters x width responses to an image with `radius` spare pixels all round.

        The width is rounded up to a `multiple`. What lies in the added columns is finite.
        """
        height, width = (side - 2 * self.radius for side in padded.shape)
        responses = np.empty((height, len(self._mixing), whole(width, multiple)), np.float32)
        _correlate(np.ascontiguousarray(padded), *self._plan, self._mixing, responses)
        return responses


def _quadrants(bank: NDArray[Any], odd_y: int, odd_x: int) -> NDArray[Any]:
    """The lower right quadrant of each filter's part with this symmetry."""
    radius = bank.shape[1] // 2
    bank = bank + (-1) ** odd_y * bank[:, ::-1]
    quadrants = (bank + (-1) ** odd_x * bank[:, :, ::-1])[:, radius:, radius:] / 4
    quadrants[:, 0] /= 2  # Folding counts the axes twice.
    quadrants[:, :, 0] /= 2
    return np.where(abs(quadrants) > 1e-12, quadrants, 0)


def _distinct(quadrants: NDArray[Any]) -> tuple[list[NDArray[Any]], list[tuple[int, int, int]]]:
    """The parts that differ by more than a sign, widest first, and (filter, part, sign) uses."""
    parts: list[NDArray[Any]] = []
    uses = []
    sizes = np.count_nonzero(quadrants, axis=(1, 2))
    for index in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        for part, sign in product(range(len(parts)), (1, -1)):
            if abs(quadrants[index] - sign * parts[part]).max() < 1e-12:
                break
        else:
            part, sign = len(parts), 1
            parts.append(quadrants[index])
        uses.append((index, part, sign))
    return parts, uses


@compiled
def _scaled(weight: float, run: Any, totals: Any) -> Any:
    factor = splat(weight)
    a, b, c = run
    return fma(factor, a, totals[0]), fma(factor, b, totals[1]), fma(factor, c, totals[2])


@compiled
def _correlate(
    padded: Floats,
    groups: NDArray[np.int64],
    taps: NDArray[np.int64],
    weights: Floats,
    mixing: NDArray[np.int64],
    out: Floats,
) -> None:
    height, filters, width = out.shape
    radius = (len(padded) - height) // 2
    span = -(-width // _RUN) * _RUN
    length, stride = padded.shape[1], -(-(span + 2 * radius) // LANES) * LANES
    folds = np.zeros((2 * radius + 2, stride), np.float32)
    parts = np.empty((_GROUP * len(groups), span), np.float32)
    sources = np.empty((len(taps), 2), np.int64)
    for tap in range(len(taps)):
        sources[tap, 0] = taps[tap, 0] * stride + radius + taps[tap, 1]
        sources[tap, 1] = taps[tap, 0] * stride + radius - taps[tap, 1]
    zero = splat(0)

    for y in range(height):
        for j in range(radius + 1):
            below, above = (y + radius + j) * length, (y + radius - j) * length
            for start in range(0, length, LANES):
                x = min(start, length - LANES)
                lower, upper = load(padded, below + x), load(padded, above + x)
                store(folds, 2 * j * stride + x, lower + upper)
                store(folds, (2 * j + 1) * stride + x, lower - upper)

        for x in range(0, span, _RUN):
            for group in range(len(groups)):
                first = second = third = fourth = (zero, zero, zero)
                is_odd = groups[group, 2]
                for tap in range(np.uint64(groups[group, 0]), np.uint64(groups[group, 1])):
                    right, left = sources[tap, 0] + x, sources[tap, 1] + x
                    if is_odd:
                        a = load(folds, right) - load(folds, left)
                        b = load(folds, right + LANES) - load(folds, left + LANES)
                        c = load(folds, right + 2 * LANES) - load(folds, left + 2 * LANES)
                    else:
                        a = load(folds, right) + load(folds, left)
                        b = load(folds, right + LANES) + load(folds, left + LANES)
                        c = load(folds, right + 2 * LANES) + load(folds, left + 2 * LANES)
                    first = _scaled(weights[tap, 0], (a, b, c), first)
                    second = _scaled(weights[tap, 1], (a, b, c), second)
                    third = _scaled(weights[tap, 2], (a, b, c), third)
                    fourth = _scaled(weights[tap, 3], (a, b, c), fourth)
                at = _GROUP * group * span + x
                for totals in (first, second, third, fourth):
                    store(parts, at, totals[0])
                    store(parts, at + LANES, totals[1])
                    store(parts, at + 2 * LANES, totals[2])
                    at += span

        for index in range(filters):
            one, other = mixing[index, 0, 0], mixing[index, 1, 0]
            one_sign, other_sign = np.float32(mixing[index, 0, 1]), np.float32(mixing[index, 1, 1])
            for x in range(width):
                out[y, index, x] = one_sign * parts[one, x] + other_sign * parts[other, x]
