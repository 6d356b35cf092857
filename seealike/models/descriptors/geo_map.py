"""Where an image's ground, porous, sky and vertical regions lie, on an 8 x 8 grid."""

from functools import lru_cache

from seealike.models._numeric.arrays import Floats
from seealike.models.descriptors.cells import cell_weights
from seealike.models.descriptors.picture import Picture
from seealike.models.geometry.base import BORDER, GeoDescriptor

CELLS = 8


class GeoMap(GeoDescriptor):
    """Mean probabilities. The row varies fastest, then the column, then the class."""

    name = "geo_map"
    summary = "maps of ground, porous, sky and vertical regions on an 8 x 8 grid"
    dimension = 256
    kernel = "rbf"

    def describe(self, picture: Picture) -> Floats:
        maps = self.regions(picture)
        height, width, _ = maps.shape
        bands = (_cells(height) @ maps.reshape(height, -1)).reshape(CELLS, width, -1)
        return (_cells(width) @ bands).T.ravel()


@lru_cache(maxsize=512)
def _cells(side: int) -> Floats:
    weights = cell_weights(side, CELLS)
    weights[:, :BORDER] = weights[:, -BORDER:] = 0
    return weights
