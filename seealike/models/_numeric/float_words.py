"""The exactly nearest word to each float descriptor, without measuring most of the distances.

Two lower bounds on a distance rule words out. The first is the difference of the two lengths. The
second is the distance along the words' 8 main axes, with the lengths of what those leave over as a
ninth. For textons, about a third of the words pass the first test, and one or two pass both.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled, lowest_bit
from seealike.models._numeric.simd import (
    LANES,
    fma,
    greatest_lane,
    lanes_below,
    least_lane,
    load,
    maximum,
    minimum,
    prefetch,
    root,
    splat,
    store,
    sum_of_lanes,
    transpose,
    where_below,
)

AXES = 8
_BLOCK = 4
"""Words whose bounds are computed together."""
_LEVELS = 4096
"""Steps of the table that finds words by their length."""
_SLACK = 2e-4
"""More than rounding can add to a bound, as a share of the descriptor's squared length."""
_FAR = 1e30


class FloatWords:
    """Distinct words, sorted by length, with what the bounds need to know about them."""

    def __init__(self, words: Floats) -> None:
        distinct, names = np.unique(words.astype(np.float64), axis=0, return_index=True)
        order = np.linalg.norm(distinct, axis=1).argsort(kind="stable")
        order = np.pad(order, (0, -len(order) % _BLOCK), "edge")
        padded = np.pad(distinct[order], [(0, 0), (0, -words.shape[1] % LANES)])
        lengths = np.linalg.norm(padded, axis=1)
        axes = np.linalg.eigh(padded.T @ padded)[1][:, -AXES:]
        main = padded @ axes
        rest = np.linalg.norm(padded - main @ axes.T, axis=1)
        summaries = np.column_stack([-2 * main, -2 * rest, lengths**2])
        summaries = summaries.reshape(-1, _BLOCK, AXES + 2).swapaxes(1, 2)
        step = max(lengths[-1], 1e-12) / (_LEVELS - 2)
        self._tables: Any = (
            *(np.ascontiguousarray(each, np.float32) for each in (padded, axes, summaries)),
            np.searchsorted(lengths, step * np.arange(_LEVELS)),
            np.float32(1 / step),
            names[order].astype(np.uint16),
        )

    def nearest(self, descriptors: Floats) -> NDArray[np.uint16]:
        """Descriptors lie along the last axis. Fastest when neighbours are alike, and when each
        row of an image is stored dimension by dimension, as a `FilterBank` gives it."""
        planes = descriptors.swapaxes(-1, -2)
        if planes.ndim != 3 or planes.shape[2] < LANES or not planes.flags.c_contiguous:
            rows = descriptors.reshape(-1, descriptors.shape[-1])
            rows = np.pad(rows, [(0, -len(rows) % LANES), (0, 0)])
            planes = rows.reshape(-1, LANES, rows.shape[1]).swapaxes(1, 2)
        found = np.empty(planes.shape[::2], np.uint16)
        _search(np.ascontiguousarray(planes, np.float32), found, *self._tables)
        return found.ravel()[: descriptors[..., 0].size].reshape(descriptors.shape[:-1])


@compiled
def _search(
    planes: Floats,
    found: NDArray[np.uint16],
    words: Floats,
    axes: Floats,
    summaries: Floats,
    shorter: NDArray[np.intp],
    per_length: np.float32,
    names: NDArray[np.uint16],
) -> None:
    """Each lane of a vector works on one descriptor. Bounds leave out its own squared length."""
    height, size, width = planes.shape
    padded = words.shape[1]
    columns = np.zeros((padded, LANES), np.float32)
    rows = np.empty((LANES, padded), np.float32)
    bounds = np.empty((len(words), LANES), np.float32)
    winners, distances = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    pending = np.empty(len(words), np.int64)  # A block's first word, then a bit for each doubt.

    def level(length: Any) -> Any:
        return np.uint64(min(max(length * per_length, np.float32(0)), np.float32(_LEVELS - 2)))

    def between(shortest: Any, longest: Any) -> Any:
        low, high = level(least_lane(shortest)), level(greatest_lane(longest)) + np.uint64(1)
        return shorter[low] & -_BLOCK, (shorter[high] + _BLOCK - 1) & -_BLOCK

    def distance(lane: int, word: int) -> Any:
        total = splat(0)
        for k in range(0, padded, LANES):
            gap = load(rows, lane * padded + k) - load(words, word * padded + k)
            total = fma(gap, gap, total)
        return sum_of_lanes(total)

    for y in range(height):
        for start in range(0, width, LANES):
            x = min(start, width - LANES)
            square = p0 = p1 = p2 = p3 = p4 = p5 = p6 = p7 = splat(0)
            for k in range(size):
                value = load(planes, (y * size + k) * width + x)
                prefetch(planes, ((y + 1) * width + start) * size + k * LANES)
                store(columns, k * LANES, value)
                square = fma(value, value, square)
                p0, p1 = fma(value, splat(axes[k, 0]), p0), fma(value, splat(axes[k, 1]), p1)
                p2, p3 = fma(value, splat(axes[k, 2]), p2), fma(value, splat(axes[k, 3]), p3)
                p4, p5 = fma(value, splat(axes[k, 4]), p4), fma(value, splat(axes[k, 5]), p5)
                p6, p7 = fma(value, splat(axes[k, 6]), p6), fma(value, splat(axes[k, 7]), p7)
            for k in range(0, padded, LANES):
                transpose(columns, k * LANES, LANES, rows, k, padded)
            main = (p0 * p0 + p1 * p1) + (p2 * p2 + p3 * p3)
            main = main + (p4 * p4 + p5 * p5) + (p6 * p6 + p7 * p7)
            length, rest = root(square), root(maximum(square - main, splat(0)))
            summary = (p0, p1, p2, p3, p4, p5, p6, p7, rest)

            # Guess among the words of about the same length.
            first, last = between(length * splat(0.7), length * splat(1.1))
            first = min(first, len(words) - _BLOCK)
            last = max(last, first + _BLOCK)
            store(winners, 0, _bound(summary, summaries, first, last, bounds))
            for lane in range(LANES):
                distances[lane] = distance(lane, int(winners[lane]))
                bounds[np.uint64(winners[lane]), lane] = _FAR

            # Then measure every word that the bounds cannot show to be farther than the guess.
            best = load(distances, 0)
            radius, offset = root(best) * splat(1 + _SLACK), square * splat(1 - _SLACK)
            low, high = between(length - radius, length + radius)
            _bound(summary, summaries, low, first, bounds)
            _bound(summary, summaries, last, high, bounds)
            limit = best * splat(1 + _SLACK) - offset
            doubtful = 0
            for word in range(low, high, _BLOCK):
                doubts = 0
                for k in range(_BLOCK):
                    doubts |= lanes_below(load(bounds, (word + k) * LANES), limit) << k * LANES
                pending[np.uint64(doubtful)] = word << 32 | doubts
                doubtful += doubts != 0
            done = 0
            while done < doubtful:
                entry = pending[np.uint64(done)]
                pending[np.uint64(done)] = remaining = entry & entry - 1
                done += remaining & 0xFFFFFFFF == 0
                bit = lowest_bit(entry)
                word, lane = (entry >> 32) + bit // LANES, bit % LANES
                other, held = distance(lane, word), distances[lane]
                winners[lane] += np.float32(other < held) * (np.float32(word) - winners[lane])
                distances[lane] = min(other, held)
            for lane in range(LANES):
                found[y, x + lane] = names[np.uint64(winners[lane])]


@compiled
def _bound(summary: Any, summaries: Floats, first: int, last: int, bounds: Floats) -> Any:
    """Store the bounds of these words, and return the word with the lowest in each lane."""
    lowest, winner, number = splat(_FAR), splat(first), splat(first)
    for block in range(np.uint64(first // _BLOCK), np.uint64(last // _BLOCK)):
        a, b = splat(summaries[block, AXES + 1, 0]), splat(summaries[block, AXES + 1, 1])
        c, d = splat(summaries[block, AXES + 1, 2]), splat(summaries[block, AXES + 1, 3])
        for k in range(AXES + 1):
            a = fma(summary[k], splat(summaries[block, k, 0]), a)
            b = fma(summary[k], splat(summaries[block, k, 1]), b)
            c = fma(summary[k], splat(summaries[block, k, 2]), c)
            d = fma(summary[k], splat(summaries[block, k, 3]), d)
        at = np.intp(block) * _BLOCK * LANES
        for bound in (a, b, c, d):
            store(bounds, at, bound)
            winner = where_below(bound, lowest, number, winner)
            lowest, number, at = minimum(bound, lowest), number + splat(1), at + LANES
    return winner
