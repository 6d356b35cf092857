"""An approximate layout of a scene, from rules instead of a trained classifier.

It uses the kinds of cue that Hoiem, Efros & Hebert (2005) trained on, measured in small cells:

- sky is high, smooth, bright or blue, and has nothing rough above it;
- ground is low, has level texture, and has nothing upright below it;
- everything else is vertical, and is porous where it is rough in every direction, or green.

The weights are round numbers chosen by judgement. None is fitted to data.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.resizing import fitted_size
from seealike.stimuli.decoding import Pixels

CELLS = 48
"""Along the longer side."""
CELL = 4
"""Pixels a side, once the image is at its working size."""

Map = NDArray[Any]


def from_appearance(pixels: Pixels) -> Floats:
    """Rows x columns x 4 probabilities, for a coarse grid of cells over a grey or RGB image."""
    rows, columns = fitted_size(len(pixels), pixels.shape[1], CELLS)
    small = cv2.resize(pixels, (CELL * columns, CELL * rows), interpolation=cv2.INTER_AREA)
    grey = small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    image = grey * np.float32(1 / 255)
    light = _cells(image)
    blue, green = _tints(_cells(small))
    rough, level, upright, tangled = _textures(image)

    solid = rough * (1 - 0.5 * level)  # Clouds have edges too, but mostly level ones.
    roof = _spread(np.maximum.accumulate(_spread(solid, 0.7), axis=0), 1.5)
    footing = _spread(np.maximum.accumulate(upright[::-1], axis=0)[::-1], 2.5)
    # Sky is among the brightest things in a picture, however it was exposed.
    bright = _ramp(light / max(np.max(_spread(light, 1)), 0.4), 0.1, 0.6)

    sky, ground = _odds_by_height(rows)
    sky = sky + 3 - 5 * solid - 3 * roof - 4 * (1 - np.maximum(bright, blue)) + blue - 4 * green
    ground = ground + 2.5 * level - 2 * upright - 2 * footing
    porous = -3.5 + 6 * tangled + 2.5 * green * rough
    return _probabilities(_spread(sky, 0.6), _spread(ground, 1), porous)


def from_position(pixels: Pixels) -> Floats:
    """The control: the same rules with every cue but height left out."""
    rows, columns = fitted_size(len(pixels), pixels.shape[1], CELLS)
    sky, ground = (np.tile(odds, columns) for odds in _odds_by_height(rows))
    return _probabilities(sky, ground, np.full_like(sky, -1))


def _odds_by_height(rows: int) -> tuple[Map, Map]:
    """The log odds of sky and of ground against vertical, as columns."""
    depth = (np.arange(rows, dtype=np.float32)[:, None] + 0.5) / rows
    return 4 * (0.3 - depth) - 16 * np.maximum(depth - 0.55, 0), 11 * (depth - 0.68)


def _probabilities(sky: Map, ground: Map, porous: Map) -> Floats:
    sky, ground = np.exp(sky), np.exp(ground)
    vertical = 1 / (1 + sky + ground)
    maps = [ground * vertical, vertical / (1 + np.exp(-porous)), sky * vertical, vertical]
    return np.stack(maps, axis=-1, dtype=np.float32)


def _textures(image: Map) -> tuple[Map, Map, Map, Map]:
    """How far each cell is rough, has level edges, has upright ones, and has edges of all kinds."""
    gx = cv2.Sobel(image, -1, 1, 0, scale=1 / 8)
    gy = cv2.Sobel(image, -1, 0, 1, scale=1 / 8)
    strength = _length(gx, gy)
    # Opposite gradients agree in twice their angle, and the sides of a box in four times.
    per_strength = 1 / (strength + 1e-6)
    cos2, sin2 = (gx * gx - gy * gy) * per_strength, 2 * gx * gy * per_strength
    cos4, sin4 = (cos2 * cos2 - sin2 * sin2) * per_strength, 2 * cos2 * sin2 * per_strength

    contrast = _cells(strength)
    rough = _ramp(contrast, 0.006, 0.03)
    total = _spread(contrast, 1.5) + 0.003  # Noise in a flat region has no direction.
    lean, slant, box, diamond = (_spread(_cells(m), 1.5) / total for m in (cos2, sin2, cos4, sin4))
    level, upright = _ramp(-lean, 0, 0.5), _ramp(lean + np.maximum(box, 0) / 2, 0.1, 0.5)
    orderly = np.maximum(_length(lean, slant), 1.5 * _length(box, diamond))
    return rough, level, upright, _spread(rough, 1) * (1 - _ramp(orderly, 0.15, 0.5))


def _tints(colours: Map) -> tuple[Any, Any]:
    """How blue and how green each cell is. Grey is neither."""
    if colours.ndim == 2:
        return 0, 0
    red, green, blue = cv2.split(colours.astype(np.float32))
    total = red + green + blue + 30
    bluer, greener = (blue - red) / total, (green - np.maximum(red - 10, blue)) / total
    return _ramp(bluer, 0.03, 0.15), _ramp(greener, 0.01, 0.06)


def _length(x: Map, y: Map) -> Map:
    """Unlike OpenCV's `magnitude`, this rounds the same wherever the arrays lie in memory."""
    return np.asarray(np.sqrt(x * x + y * y))


def _cells(image: Map) -> Map:
    size = image.shape[1] // CELL, image.shape[0] // CELL
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _spread(cells: Map, sigma: float) -> Map:
    return cv2.GaussianBlur(cells, (2 * round(2 * sigma) + 1,) * 2, sigma)


def _ramp(values: Map, none: float, full: float) -> Map:
    return np.asarray(np.minimum(np.maximum((values - none) / (full - none), 0), 1))
