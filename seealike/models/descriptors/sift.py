"""The steps that dense and sparse SIFT share: gradient directions, and normalising to bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import absolute, load, maximum, minimum, splat

LENGTH = 128
"""4 x 4 places x 8 directions. One vector holds a place's directions."""

_DIRECTIONS = np.arange(8, dtype=np.float32)


@compiled
def polar(dx: np.float32, dy: np.float32) -> tuple[Any, Any]:
    """A gradient's magnitude, and its angle in eighths of a turn (to within 0.001)."""
    run, rise = abs(dx), abs(dy)
    ratio = min(run, rise) / max(run, rise, np.float32(1e-20))
    square = ratio * ratio
    angle = ratio * (
        np.float32(1.2673) + square * (np.float32(0.1010) * square - np.float32(0.3676))
    )
    angle = np.float32(2) - angle if rise > run else angle
    angle = np.float32(4) - angle if dx < 0 else angle
    return np.sqrt(dx * dx + dy * dy), np.float32(8) - angle if dy < 0 else angle


@compiled
def shared_out(magnitude: np.float32, angle: np.float32) -> Any:
    """A vector of 8 directions, with the magnitude shared between the two nearest."""
    apart = absolute(splat(angle) - load(_DIRECTIONS, 0))
    nearness = maximum(splat(1) - minimum(apart, splat(8) - apart), splat(0))
    return nearness * splat(magnitude)


@compiled
def to_bytes(histogram: Floats, descriptors: NDArray[np.uint8], start: int) -> None:
    """Scale to unit length, clip at 0.2, scale to 512; write to flat `descriptors` at `start`."""
    energy = np.float32(1e-24)
    for k in range(LENGTH):
        energy += histogram[k] * histogram[k]
    clip, energy = np.float32(0.2) * np.sqrt(energy), np.float32(1e-24)
    for k in range(LENGTH):
        histogram[k] = min(histogram[k], clip)
        energy += histogram[k] * histogram[k]
    scale = np.float32(512) / np.sqrt(energy)
    for k in range(LENGTH):
        descriptors[np.uint64(start + k)] = np.int32(min(histogram[k] * scale, np.float32(255)))
