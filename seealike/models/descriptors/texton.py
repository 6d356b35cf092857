"""Textons: each pixel's responses to oriented filters, counted by their nearest word."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.filter_bank import FilterBank
from seealike.models.descriptors.bag_of_words import BagOfWords, Grid
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.pyramid import TILES

LIMIT = 400


class Texton(BagOfWords):
    """A histogram of 512 words, over the 32 filter responses at every pixel."""

    name = "texton"
    summary = "a histogram of textons from 32 oriented filters"
    family = "texton"
    dimension = vocabulary_size = 512
    kernel = "additive_chi2"
    citation = "Martin, Fowlkes, Tal & Malik 2001"
    departures: tuple[str, ...] = (
        "The words are learned from the training images; the original used a fixed dictionary.",
    )

    @staticmethod
    def grid(picture: Picture) -> Grid:
        found = responses(picture.grey(LIMIT))
        rows, columns = ((np.arange(side) + 0.5) / side for side in found.shape[:2])
        return Grid(found, rows, columns)


class TextonPyramid(Texton):
    """Texton histograms of the whole image, its quarters and its sixteenths."""

    name = "texton_pyr"
    dimension = TILES * Texton.dimension
    departures = (
        *Texton.departures,
        "The tiles cover the true image; the original swapped its width and height.",
    )


def responses(grey: Floats) -> Floats:
    """Height x width x 32: the image, mirrored at its edges, convolved with `filters`."""
    bank = _bank()
    padded = np.pad(grey, bank.radius, "symmetric")
    return bank.correlate(padded).transpose(0, 2, 1)


def filters() -> list[NDArray[Any]]:
    """The Berkeley bank: 2 scales x 8 orientations x even and odd, the last varying fastest."""
    return [
        _filter(sigma, radius, step * np.pi / 8, odd)
        for sigma, radius in [(1, 6), (1.4, 9)]
        for step in range(8)
        for odd in (False, True)
    ]


@cache
def _bank() -> FilterBank:
    return FilterBank([each[::-1, ::-1] for each in filters()])


def _filter(sigma: float, radius: int, angle: float, odd: bool) -> NDArray[Any]:
    """A Gaussian along the bar times, across it, a second derivative or its Hilbert transform."""
    # As in the original, both profiles are looked up in a table at 10 x 10 points in each pixel.
    extent = 1.01 * np.sqrt(2) * (radius + 0.45)
    middle = int(np.ceil(100 * extent)) // 2
    table = np.linspace(-extent, extent, 2 * middle + 1) / sigma
    along = np.exp(-(table**2) / 8)
    across = (table**2 - 1) * np.exp(-(table**2) / 2)
    if odd:
        across = np.fft.irfft(-1j * np.fft.rfft(across), len(across))

    size = 2 * radius + 1
    x = np.linspace(-radius - 0.45, radius + 0.45, 10 * size) * middle / extent
    y = x[:, None]
    u = np.rint(y * np.sin(angle) + x * np.cos(angle)).astype(int)
    v = np.rint(y * np.cos(angle) - x * np.sin(angle)).astype(int)
    summed = (along[middle + u] * across[middle + v]).reshape(size, 10, size, 10).sum(axis=(1, 3))
    summed -= summed.mean()
    return np.asarray(summed / abs(summed).sum())
