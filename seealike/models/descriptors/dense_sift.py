"""Dense colour SIFT: descriptors of two sizes every 5 pixels, counted as words."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import fma, load, splat, store
from seealike.models.descriptors.bag_of_words import OWN_VOCABULARY, TRUE_TILES, BagOfWords, Grid
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.pyramid import TILES
from seealike.models.descriptors.sift import LENGTH, polar, shared_out, to_bytes

BIN_SIZES = (4, 8)
STEP = 5
FIRST_CENTRE = 12
LEAST_CONTRAST = 0.002


class DenseSift(BagOfWords):
    """A histogram of 300 words, each standing for SIFT on value, hue and saturation (384 bytes).

    Hue and saturation are zero throughout a grey image, so only its value is computed.
    """

    name = family = "dense_sift"
    summary = "a histogram of visual words for colour SIFT on a dense grid"
    dimension = vocabulary_size = 300
    kernel = "intersection"
    citation = "Lowe 2004; Lazebnik, Schmid & Ponce 2006"
    departures = (OWN_VOCABULARY, TRUE_TILES)

    @staticmethod
    def grid(picture: Picture) -> Grid:
        pixels = picture.colour8()
        image = picture.grey() if pixels.ndim == 2 else pixels * np.float32(1 / 255)
        # Small descriptors fit nearer to the far edges than large ones do.
        half_width = [3 * size // 2 for size in BIN_SIZES]
        rows, columns = (
            np.arange(FIRST_CENTRE, size - half_width[0], STEP) for size in image.shape[:2]
        )
        shape = (len(BIN_SIZES), len(rows), len(columns))
        descriptors = np.zeros((*shape, LENGTH * (1 if image.ndim == 2 else 3)), np.uint8)
        usable = np.zeros(shape, bool)
        for layer, size in enumerate(BIN_SIZES if descriptors.size else []):
            inside = (
                rows + half_width[layer] < len(image),
                columns + half_width[layer] < image.shape[1],
            )
            usable[layer] = np.outer(*inside)
            for channel, plane in enumerate(_planes(image, size / 6)):
                describe_plane(plane, size, descriptors[layer], channel)
        return Grid(descriptors, rows / len(image), columns / image.shape[1], usable)

    def sample(self, picture: Picture, share: float, rng: np.random.Generator) -> NDArray[Any]:
        rows = super().sample(picture, share, rng)
        return np.pad(rows, [(0, 0), (0, 3 * LENGTH - rows.shape[1])])


class DenseSiftPyramid(DenseSift):
    name = "dense_sift_pyr"
    dimension = TILES * DenseSift.dimension


def describe_plane(plane: Floats, size: int, descriptors: NDArray[np.uint8], channel: int) -> None:
    """Fill in one channel's part of rows x columns x bytes, as VLFeat's flat-window SIFT does."""
    offsets = np.arange(1 - size, size)
    window = np.exp(-0.5 * (offsets / size - np.arange(-1.5, 2)[:, None]) ** 2).mean(axis=1)
    taps = (window[:, None] * (1 - np.abs(offsets) / size)).astype(np.float32)
    # Mirroring about the edge pixel's value makes the differences there one-sided.
    _describe(np.pad(plane, 1, "reflect", reflect_type="odd"), taps, descriptors, channel * LENGTH)


def _planes(image: NDArray[Any], sigma: float) -> list[Any]:
    side = 2 * int(np.ceil(4 * sigma)) + 1
    blurred = cv2.GaussianBlur(image, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)
    if image.ndim == 2:
        return [blurred]
    hue, saturation, value = cv2.split(cv2.cvtColor(blurred, cv2.COLOR_RGB2HSV))
    return [value, hue / np.float32(360), saturation]


@compiled
def _describe(padded: Floats, taps: Floats, descriptors: NDArray[np.uint8], offset: int) -> None:
    height, width, size = len(padded) - 2, padded.shape[1] - 2, (taps.shape[1] + 1) // 2
    first = FIRST_CENTRE - 3 * size // 2
    magnitudes, angles = np.empty(width, np.float32), np.empty(width, np.float32)
    recent = np.empty((5 * size, width, 8), np.float32)  # A ring of the latest rows' directions.
    bands = np.empty((4, width + 2 * size, 8), np.float32)
    histogram, done = np.empty(LENGTH, np.float32), 0
    flat = descriptors.reshape(-1)
    for row, top in enumerate(range(first, height - 3 * size, STEP)):
        while done < min(top + 4 * size, height):
            for x in range(width):
                dx = padded[done + 1, x + 2] - padded[done + 1, x]
                dy = padded[done + 2, x + 1] - padded[done, x + 1]
                magnitudes[x], angles[x] = polar(np.float32(0.5) * dx, np.float32(0.5) * dy)
            start = done % len(recent) * width * 8
            for x in range(width):
                store(recent, start + 8 * x, shared_out(magnitudes[x], angles[x]))
            done += 1
        for band in range(4):
            _smooth_down(recent, top + (band - 1) * size + 1, height, taps[band], bands[band])
        for column, left in enumerate(range(first, width - 3 * size, STEP)):
            step = bands.shape[1] * 8
            for part in range(4):
                a = b = c = d = splat(0)
                for k in range(2 * size - 1):
                    at, weight = 8 * (left + part * size + k + 1), splat(taps[part, k])
                    a = fma(load(bands, at), weight, a)
                    b = fma(load(bands, at + step), weight, b)
                    c = fma(load(bands, at + 2 * step), weight, c)
                    d = fma(load(bands, at + 3 * step), weight, d)
                store(histogram, 8 * part, a)
                store(histogram, 8 * part + 32, b)
                store(histogram, 8 * part + 64, c)
                store(histogram, 8 * part + 96, d)
            mass = np.float32(0)
            for k in range(LENGTH):
                mass += histogram[k]
            if mass >= LEAST_CONTRAST * (3 * size + 1) ** 2:
                place = row * descriptors.shape[1] + column
                to_bytes(histogram, flat, place * descriptors.shape[2] + offset)


@compiled
def _smooth_down(recent: Floats, top: int, height: int, taps: Floats, band: Floats) -> None:
    """A weighted sum of rows from `top` on. Rows and columns beyond the image repeat its edge."""
    width, margin = recent.shape[1], (len(taps) + 1) // 2
    starts = np.empty(len(taps), np.int64)
    for k in range(len(taps)):
        starts[k] = min(max(top + k, 0), height - 1) % len(recent) * width * 8
    for left in range(0, width, 4):
        at = 8 * min(left, width - 4)
        a = b = c = d = splat(0)
        for k in range(len(taps)):
            weight, source = splat(taps[k]), starts[k] + at
            a = fma(load(recent, source), weight, a)
            b = fma(load(recent, source + 8), weight, b)
            c = fma(load(recent, source + 16), weight, c)
            d = fma(load(recent, source + 24), weight, d)
        at += 8 * margin
        store(band, at, a)
        store(band, at + 8, b)
        store(band, at + 16, c)
        store(band, at + 24, d)
    for x in range(margin):
        store(band, 8 * x, load(band, 8 * margin))
        store(band, 8 * (margin + width + x), load(band, 8 * (margin + width - 1)))
