"""Texton histograms of an image's ground, porous, sky and vertical regions, and of all of it."""

from seealike.models._numeric.arrays import Floats
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.texton import Texton
from seealike.models.geometry.base import BORDER, GeoDescriptor, region_histograms
from seealike.models.geometry.supplied import Maps


class GeoTexton(GeoDescriptor, Texton):
    """5 histograms of the same 512 words as `texton`. Each sums to 1."""

    name = "geo_texton"
    summary = "texton histograms of ground, porous, sky and vertical regions"
    dimension = 5 * Texton.dimension
    departures = (
        *GeoDescriptor.departures,
        *Texton.departures,
        "Weights are exact; the original rounded them to 256 levels.",
    )

    def __init__(self, seed: int = 0, maps: Maps = "estimate") -> None:
        self.seed = seed
        self.maps = maps

    def describe(self, picture: Picture) -> Floats:
        maps = self.regions(picture)
        return region_histograms(self.word_map(picture), self.vocabulary_size, maps, BORDER)
