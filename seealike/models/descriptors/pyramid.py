"""The spatial pyramid: histograms over the whole image, its 4 quarters and its 16 sixteenths."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled

TILES = 21
SKIP = np.iinfo(np.uint16).max
"""In a word map, a place without a descriptor."""


def count_tiles(
    words: NDArray[np.uint16], size: int, rows: NDArray[Any], columns: NDArray[Any]
) -> Floats:
    """Count a map of words (... x rows x columns) in 4 x 4 tiles, giving 4 x 4 x `size`.

    `rows` and `columns` place the map's rows and columns in the image, from 0 to below 1.
    """
    counts = np.zeros((4, 4, size), np.float32)
    if words.size:
        layers = np.ascontiguousarray(words).reshape(-1, len(rows), len(columns))
        _count(layers, (4 * rows).astype(np.uint8), (4 * columns).astype(np.uint8), counts)
    return counts


def pyramid(tiles: NDArray[Any]) -> Floats:
    """From 4 x 4 x bins counts, 21 x bins: coarse to fine, row by row. Each level sums to 1."""
    levels = np.empty((TILES, tiles.shape[-1]), np.float32)
    _add_up(tiles, levels)
    return levels


@compiled
def _count(
    words: NDArray[np.uint16], rows: NDArray[np.uint8], columns: NDArray[np.uint8], counts: Floats
) -> None:
    for layer in range(len(words)):
        for y in range(len(rows)):
            band, line = counts[rows[y]], words[layer, y]
            for x in range(len(columns)):
                if line[x] != SKIP:
                    band[columns[x], line[x]] += 1


@compiled
def _add_up(tiles: NDArray[Any], levels: Floats) -> None:
    levels[:5] = 0
    share = np.float32(1 / max(tiles.sum(), 1))
    for y in range(4):
        for x in range(4):
            for word in range(tiles.shape[2]):
                value = np.float32(tiles[y, x, word]) * share
                levels[0, word] += value
                levels[1 + y // 2 * 2 + x // 2, word] += value
                levels[5 + 4 * y + x, word] = value
