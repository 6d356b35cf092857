"""Averages over a regular grid of cells, as matrix products."""

import numpy as np

from seealike.models._numeric.arrays import Floats


def cell_weights(side: int, cells: int) -> Floats:
    """Cells x `side`: each row averages one cell. A cell narrower than a pixel takes that pixel."""
    edges = np.arange(cells + 1)[:, None] * side // cells
    pixels = np.arange(side)
    inside = (pixels >= edges[:-1]) & (pixels < np.maximum(edges[1:], edges[:-1] + 1))
    return np.asarray(inside / inside.sum(axis=1, keepdims=True), np.float32)
