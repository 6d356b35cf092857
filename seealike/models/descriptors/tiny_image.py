"""The picture itself, at 32 x 32 pixels."""

import numpy as np

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.resizing import resize
from seealike.models.descriptors.base import Descriptor
from seealike.models.descriptors.picture import Picture


class TinyImage(Descriptor):
    """RGB values from 0 to 1. The row varies fastest, then the column, then the channel."""

    name = "tiny_image"
    summary = "the RGB pixels of the image at 32 x 32"
    dimension = 3072
    kernel = "rbf"
    citation = "Torralba, Fergus & Freeman 2008"
    departures = ("Bicubic overshoot is clipped, so that chi-square kernels can be used.",)

    def describe(self, picture: Picture) -> Floats:
        tiny = np.clip(resize(picture.colour8(), 32, 32) / np.float32(255), 0, 1)
        return np.broadcast_to(tiny.T, (3, 32, 32)).ravel()
