"""Local binary patterns: which of each pixel's eight neighbours are at least as bright as it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import diagonal_bit
from seealike.models.descriptors.base import Descriptor
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.pyramid import TILES
from seealike.stimuli.decoding import Pixels

UNIFORM = [code for code in range(256) if (code ^ (code >> 1 | code << 7 & 255)).bit_count() <= 2]
"""The 58 patterns with at most two changes around the circle. All others share one last bin."""
BINS = len(UNIFORM) + 1

_BIN_OF = np.array([UNIFORM.index(c) if c in UNIFORM else BINS - 1 for c in range(256)], np.uint8)
_QUARTERS = [(0, 0), (0, 1), (1, 1), (1, 0)]  # Clockwise, as in the original.
_TILES = [(1, 0, 0), *[(2, *at) for at in _QUARTERS], *[(4, *at) for at in np.ndindex(4, 4)]]


class Lbp(Descriptor):
    """The share of pixels with each uniform pattern, at radius 1."""

    name = "lbp"
    summary = "a histogram of uniform local binary patterns"
    dimension = BINS
    kernel = "intersection"
    citation = "Ojala, Pietikäinen & Mäenpää 2002"
    departures = (
        "Works on the grey image; SUN's code lays the three colour planes side by side.",
        "Ties between a pixel and an interpolated neighbour are exact, not left to rounding.",
    )

    def describe(self, picture: Picture) -> NDArray[Any]:
        return picture.shared(tile_histograms).ravel()[: self.dimension]


class LbpPyramid(Lbp):
    name = "lbp_pyr"
    dimension = TILES * BINS


def tile_histograms(picture: Picture) -> Floats:
    """21 tiles x 59 bins. Each tile leaves out its own border and sums to 1, unless empty."""
    grey = picture.grey8()
    rows, columns, shares = _regions(*grey.shape)
    counts = np.zeros((len(rows) - 1, len(columns) - 1, 2, BINS), np.int32)
    histograms = np.zeros((TILES, BINS), np.float32)
    _count(grey, rows, columns, np.empty(grey.shape[1], np.uint8), counts, shares, histograms)
    return histograms


@lru_cache(maxsize=1024)
def _regions(height: int, width: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Cuts that make every tile a union of regions, and each tile's weight for each region."""
    edges, inside = [], []
    for axis, size in enumerate((height, width), 1):
        parts, place = np.array(_TILES)[:, [0, axis]].T
        starts = (place * size / parts + 0.5).astype(np.intp) + 1
        stops = ((place + 1) * size / parts + 0.5).astype(np.intp) - 1
        cuts = np.unique(np.clip([starts, stops], 1, max(size - 1, 1)))
        edges.append(cuts)
        inside.append((starts[:, None] <= cuts[:-1]) & (cuts[1:] <= stops[:, None]))
    member = inside[0][:, :, None] & inside[1][:, None]
    areas = (inside[0] @ np.diff(edges[0])) * (inside[1] @ np.diff(edges[1]))
    return edges[0], edges[1], (member / np.maximum(areas, 1)[:, None, None]).astype(np.float32)


@compiled
def _count(
    grey: Pixels,
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    codes: Pixels,
    counts: NDArray[np.int32],
    shares: Floats,
    histograms: Floats,
) -> None:
    for band in range(len(rows) - 1):
        for y in range(rows[band], rows[band + 1]):
            for x in range(grey.shape[1] - 2):
                centre, east, west = grey[y, x + 1], grey[y, x + 2], grey[y, x]
                north, south = grey[y - 1, x + 1], grey[y + 1, x + 1]
                codes[x + 1] = (
                    (east >= centre)
                    | diagonal_bit(grey[y - 1, x + 2], north, east, centre) << 1
                    | (north >= centre) << 2
                    | diagonal_bit(grey[y - 1, x], north, west, centre) << 3
                    | (west >= centre) << 4
                    | diagonal_bit(grey[y + 1, x], south, west, centre) << 5
                    | (south >= centre) << 6
                    | diagonal_bit(grey[y + 1, x + 2], south, east, centre) << 7
                )
            for part in range(len(columns) - 1):
                for at in range(np.uint32(columns[part]), np.uint32(columns[part + 1])):
                    # Two tallies, so that a run of one pattern does not wait on one counter.
                    counts[band, part, at & np.uint32(1), _BIN_OF[codes[at]]] += 1
        for part in range(len(columns) - 1):
            for tile in range(TILES):
                share = shares[tile, band, part]
                if share > 0:
                    for k in range(BINS):
                        count = np.int32(counts[band, part, 0, k] + counts[band, part, 1, k])
                        histograms[tile, k] += share * np.float32(count)
