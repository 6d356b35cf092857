"""Exact distances from byte descriptors to whole-number words, twice as fast as in floats.

Processors multiply pairs of 16-bit integers and add each pair in one instruction. The loop is
written in LLVM's generic vectors, from which the compiler picks that instruction where it exists.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from seealike.models.compiled import compiled, intrinsic
from seealike.models.simd import LANES, whole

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
    for tile in range(len(tiles)):
        for row in range(0, len(descriptors), _ROWS):
            _score_tile(wide, tiles, norms, scores, row, tile)


@intrinsic
def _score_tile(_: Any, wide: Any, tiles: Any, norms: Any, scores: Any, row: Any, tile: Any) -> Any:
    int32 = ir.IntType(32)
    sums, halves = ir.VectorType(int32, LANES), ir.VectorType(ir.IntType(16), 2 * LANES)
    products = ir.VectorType(int32, 2 * LANES)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def pointer(argument: int, kind: Any, *indices: Any) -> Any:
            array_type = signature.args[argument]
            array = context.make_array(array_type)(context, builder, values[argument])
            item = cgutils.get_item_pointer(context, builder, array_type, array, indices)
            return builder.bitcast(item, kind.as_pointer())

        def load(argument: int, kind: Any, *indices: Any) -> Any:
            return builder.load(pointer(argument, kind, *indices), align=2, typ=kind)

        index, tile = cgutils.intp_t, values[5]
        rows = [builder.add(values[4], index(step)) for step in range(_ROWS)]
        lanes = [index(lane) for lane in range(0, _WORDS, LANES)]
        words = [builder.add(builder.mul(tile, index(_WORDS)), lane) for lane in lanes]
        totals = [
            [cgutils.alloca_once_value(builder, load(2, sums, word)) for word in words]
            for _ in rows
        ]
        shape = context.make_array(signature.args[0])(context, builder, values[0]).shape
        pairs = builder.lshr(builder.extract_value(shape, 1), index(1))
        with cgutils.for_range(builder, pairs) as loop:
            columns = [load(1, halves, tile, loop.index, lane, index(0)) for lane in lanes]
            for row, row_totals in zip(rows, totals, strict=True):
                pair = load(0, int32, row, builder.shl(loop.index, index(1)))
                first = builder.insert_element(sums(None), pair, int32(0))
                repeated = builder.bitcast(builder.shuffle_vector(first, first, sums(None)), halves)
                for column, total in zip(columns, row_totals, strict=True):
                    both = builder.mul(*(builder.sext(x, products) for x in (repeated, column)))
                    even, odd = (
                        builder.shuffle_vector(both, both, sums(list(range(start, 2 * LANES, 2))))
                        for start in (0, 1)
                    )
                    builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        for row, row_totals in zip(rows, totals, strict=True):
            for word, total in zip(words, row_totals, strict=True):
                builder.store(builder.load(total), pointer(3, sums, row, word), align=4)

    return types.void(wide, tiles, norms, scores, types.intp, types.intp), emit
