"""Histogram Fourier features: local binary patterns made invariant to the image's rotation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models.descriptors.base import Descriptor
from seealike.models.descriptors.lbp import BINS, UNIFORM, Lbp, tile_histograms
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.pyramid import TILES

_ROTATIONS = np.array(
    [[UNIFORM.index(((2**ones - 1) << turn) % 255) for turn in range(8)] for ones in range(1, 8)]
)
_UNTURNING = [UNIFORM.index(0), UNIFORM.index(255), BINS - 1]


class Lbphf(Descriptor):
    """For 1 to 7 bright neighbours, 5 Fourier magnitudes over the pattern's 8 rotations; then
    the shares of all-dark, all-bright and non-uniform patterns."""

    name = "lbphf"
    summary = "rotation-invariant Fourier magnitudes of local binary pattern histograms"
    dimension = 38
    kernel = "intersection"
    citation = "Ahonen, Matas, He & Pietikäinen 2009"
    departures = Lbp.departures

    def describe(self, picture: Picture) -> NDArray[Any]:
        histograms = picture.shared(tile_histograms)[: self.dimension // Lbphf.dimension]
        spectra = np.abs(np.fft.rfft(histograms[:, _ROTATIONS])).reshape(len(histograms), -1)
        return np.hstack([spectra, histograms[:, _UNTURNING]]).ravel()


class LbphfPyramid(Lbphf):
    name = "lbphf_pyr"
    dimension = TILES * Lbphf.dimension
