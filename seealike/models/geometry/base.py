"""What the geo models share: where their maps come from, and histograms weighted by them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.errors import InputError
from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models.descriptors.base import Descriptor
from seealike.models.descriptors.picture import Picture
from seealike.models.geometry import CLASSES, LIMIT, estimate
from seealike.models.geometry.supplied import Maps, SuppliedMaps

BORDER = 4
"""The margin that geo_map and geo_texton ignore."""

_ESTIMATORS = {"estimate": estimate.from_appearance, "position": estimate.from_position}


class GeoDescriptor(Descriptor):
    """`maps` is "estimate" (our rules), "position" (their control) or a `SuppliedMaps`."""

    citation = "Hoiem, Efros & Hebert 2005; Xiao, Hays, Ehinger, Oliva & Torralba 2010"
    departures: tuple[str, ...] = (
        "Unless you supply maps, the regions come from our own rules on height, colour and "
        "texture, not from Hoiem's trained classifier.",
    )

    def __init__(self, maps: Maps = "estimate") -> None:
        self.maps = maps

    @property
    def approximate(self) -> bool:  # type: ignore[override]
        return not isinstance(self.maps, SuppliedMaps)

    def regions(self, picture: Picture) -> Floats:
        """Height x width x 4 probabilities, in the order of `CLASSES`, at most 400 px a side."""
        if self.approximate and self.maps not in list(_ESTIMATORS):
            raise InputError(
                f"{self.name}: maps must be 'estimate', 'position' or a SuppliedMaps, "
                f"not {self.maps!r}."
            )
        return picture.shared(_regions, self.maps)


def _regions(picture: Picture, source: Maps) -> Floats:
    pixels = picture.colour8(LIMIT)
    maps = _ESTIMATORS[source](pixels) if isinstance(source, str) else source(picture.pixels)
    smoothly = cv2.INTER_AREA if len(maps) > len(pixels) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(maps, pixels.shape[1::-1], interpolation=smoothly), np.float32)


def region_histograms(bins: NDArray[np.uint16], size: int, maps: Floats, border: int) -> Floats:
    """A histogram of `bins` weighted by each map, less its `border`, then an unweighted one.

    Each sums to 1, unless it is empty.
    """
    counts = np.zeros((size, len(CLASSES) + 1))
    _count(bins, maps, border, counts)
    return np.asarray(counts / np.maximum(counts.sum(axis=0), 1e-30), np.float32).T.ravel()


@compiled
def _count(bins: NDArray[np.uint16], maps: Floats, border: int, counts: NDArray[Any]) -> None:
    height, width = bins.shape
    for y in range(height):
        for x in range(width):
            found = bins[y, x]
            counts[found, 4] += 1
            if border <= y < height - border and border <= x < width - border:
                for k in range(4):
                    counts[found, k] += maps[y, x, k]
