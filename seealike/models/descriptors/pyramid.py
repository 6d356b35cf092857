"""The spatial pyramid: histograms over the whole image, its 4 quarters and its 16 sixteenths."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats

TILES = 21
SKIP = np.iinfo(np.uint16).max
"""In a word map, a place without a descriptor."""


def count_tiles(
    words: NDArray[np.uint16], size: int, rows: NDArray[Any], columns: NDArray[Any]
) -> Floats:
    """Count a map of words (... x rows x columns) in 4 x 4 tiles, giving 4 x 4 x `size`.

    `rows` and `columns` place the map's rows and columns in the image, from 0 to below 1.
    """
    tiles = 4 * (4 * rows).astype(np.int32)[:, None] + (4 * columns).astype(np.int32)
    places = (size * tiles + words)[words != SKIP]
    return np.bincount(places, minlength=16 * size).reshape(4, 4, size).astype(np.float32)


def pyramid(tiles: NDArray[Any]) -> Floats:
    """From 4 x 4 x bins counts, 21 x bins: coarse to fine, row by row. Each level sums to 1."""
    shares = np.multiply(tiles, np.float32(1 / max(float(tiles.sum()), 1)), dtype=np.float32)
    sixteenths = shares.reshape(16, -1)
    quarters = shares.reshape(2, 2, 2, 2, -1).sum(axis=(1, 3)).reshape(4, -1)
    return np.vstack([sixteenths.sum(axis=0), quarters, sixteenths])
