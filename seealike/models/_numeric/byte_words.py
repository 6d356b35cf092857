"""Exact distances from byte descriptors to whole-number words, twice as fast as in floats.

Processors multiply pairs of 16-bit integers and add each pair in one instruction.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import LANES, add_pair_products, load, splat, store, whole

Integers = NDArray[np.int32]

# A tile of 4 descriptors by 16 words keeps its running sums in registers.
_ROWS, _WORDS = 4, 2 * LANES
_BATCH = 8 * _ROWS
_FAR = 2**30


class ByteWords:
    """Words laid out for the tile loop. Shorter descriptors count as padded with zeros."""

    def __init__(self, words: NDArray[Any]) -> None:
        count, length = words.shape
        padded = np.zeros((whole(count, _WORDS), whole(length, 2)), np.int16)
        padded[:count, :length] = -2 * words
        tiles = padded.reshape(-1, _WORDS, padded.shape[1] // 2, 2).transpose(0, 2, 1, 3)
        self._tiles = np.ascontiguousarray(tiles)
        self._norms = np.full(len(padded), _FAR, np.int32)
        self._norms[:count] = (words.astype(np.int32) ** 2).sum(axis=1)
        self._count = count

    def nearest(self, descriptors: NDArray[np.uint8]) -> NDArray[np.uint16]:
        found = np.empty(len(descriptors), np.uint16)
        _nearest(descriptors, self._tiles, self._norms, *self._space(descriptors, _BATCH), found)
        return found

    def scores(self, descriptors: NDArray[np.uint8]) -> Integers:
        """Descriptors x words: squared distances, less each descriptor's own squared length."""
        wide, scores = self._space(descriptors, whole(len(descriptors), _ROWS))
        _score(descriptors, self._tiles, self._norms, wide, scores)
        return scores[: len(descriptors), : self._count]

    def _space(self, descriptors: NDArray[Any], rows: int) -> tuple[NDArray[np.int16], Integers]:
        wide = np.zeros((rows, whole(descriptors.shape[1], 2)), np.int16)
        return wide, np.empty((rows, len(self._norms)), np.int32)


@compiled
def _nearest(
    descriptors: NDArray[np.uint8],
    tiles: NDArray[np.int16],
    norms: Integers,
    wide: NDArray[np.int16],
    scores: Integers,
    found: NDArray[np.uint16],
) -> None:
    for start in range(0, len(descriptors), _BATCH):
        batch = descriptors[start : start + _BATCH]
        _score(batch, tiles, norms, wide, scores)
        for row in range(len(batch)):
            least = first = np.int32(_FAR)
            for word in range(len(norms)):
                least = min(least, scores[row, word])
            for word in range(len(norms)):
                first = min(first, np.int32(word if scores[row, word] == least else _FAR))
            found[start + row] = first


@compiled
def _score(
    descriptors: NDArray[np.uint8],
    tiles: NDArray[np.int16],
    norms: Integers,
    wide: NDArray[np.int16],
    scores: Integers,
) -> None:
    for row in range(len(descriptors)):
        for index in range(descriptors.shape[1]):
            wide[row, index] = descriptors[row, index]
    # The vectors' lanes are nominally floats, and here only carry bits.
    pairs, words, sums = wide.view(np.float32), tiles.view(np.float32), scores.view(np.float32)
    starts = norms.view(np.float32)
    for tile in range(len(tiles)):
        for row in range(0, len(descriptors), _ROWS):
            a = b = c = d = load(starts, tile * _WORDS)
            e = f = g = h = load(starts, tile * _WORDS + LANES)
            for pair in range(pairs.shape[1]):
                at = (tile * tiles.shape[1] + pair) * _WORDS
                low, high = load(words, at), load(words, at + LANES)
                a, e = _add(pairs[row, pair], low, high, a, e)
                b, f = _add(pairs[row + 1, pair], low, high, b, f)
                c, g = _add(pairs[row + 2, pair], low, high, c, g)
                d, h = _add(pairs[row + 3, pair], low, high, d, h)
            for step, (low, high) in enumerate(((a, e), (b, f), (c, g), (d, h))):
                at = (row + step) * len(norms) + tile * _WORDS
                store(sums, at, low)
                store(sums, at + LANES, high)


@compiled
def _add(pair: np.float32, low: Any, high: Any, low_sums: Any, high_sums: Any) -> tuple[Any, Any]:
    both = splat(pair)
    return add_pair_products(both, low, low_sums), add_pair_products(both, high, high_sums)
