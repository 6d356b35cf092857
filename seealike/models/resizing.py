"""Bicubic resizing as MATLAB's `imresize` does it, which the original models all used."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models.compiled import compiled

Floats = NDArray[np.float32]


def resize(image: NDArray[Any], height: int, width: int) -> Floats:
    """Resize a uint8 or float32 image, with or without channels. Values are not clipped."""
    if image.shape[0] != height:
        image = _resize_rows(image, height)
    if image.shape[1] != width:
        image = cv2.transpose(_resize_rows(cv2.transpose(image), width))
    return image.astype(np.float32, copy=False)


def fitted_size(height: int, width: int, limit: int) -> tuple[int, int]:
    """The size with the same aspect ratio whose longer side is `limit`."""
    longer = max(height, width)
    return -(-height * limit // longer), -(-width * limit // longer)


def _resize_rows(image: NDArray[Any], height: int) -> Floats:
    rows = np.ascontiguousarray(image).reshape(len(image), -1).view()
    rows.flags.writeable = False  # One compiled signature, whoever owns the pixels.
    resized = np.empty((height, *image.shape[1:]), np.float32)
    _mix_rows(rows, *_taps(len(image), height), resized.reshape(height, -1))
    return resized


@lru_cache(maxsize=256)
def _taps(before: int, after: int) -> tuple[NDArray[np.int32], Floats]:
    """For each new row, the old rows that it mixes and their weights, in groups of four."""
    stretch = max(before / after, 1)  # Shrinking widens the kernel, against aliasing.
    centres = (np.arange(after)[:, None] + 0.5) * before / after - 0.5
    sources = np.floor(centres - 2 * stretch) + 1 + np.arange(4 * np.ceil(stretch))
    x = np.abs(sources - centres) / stretch
    weights = np.select([x <= 1, x < 2], [(1.5 * x - 2.5) * x * x + 1, (x - 2) ** 2 * (1 - x) / 2])
    weights /= weights.sum(axis=1, keepdims=True)
    sources %= 2 * before
    mirrored = np.minimum(sources, 2 * before - 1 - sources)
    return mirrored.astype(np.int32), weights.astype(np.float32)


@compiled
def _mix_rows(rows: NDArray[Any], sources: NDArray[np.int32], weights: Floats, out: Floats) -> None:
    for y in range(len(out)):
        # Mixing differences from one row keeps flat regions exactly flat.
        mixed, base = out[y], rows[sources[y, sources.shape[1] // 2]]
        for x in range(len(mixed)):
            mixed[x] = base[x]
        for k in range(0, sources.shape[1], 4):
            a, b = rows[sources[y, k]], rows[sources[y, k + 1]]
            c, d = rows[sources[y, k + 2]], rows[sources[y, k + 3]]
            wa, wb, wc, wd = weights[y, k], weights[y, k + 1], weights[y, k + 2], weights[y, k + 3]
            for x in range(len(mixed)):
                level = np.float32(base[x])
                near = wa * (a[x] - level) + wb * (b[x] - level)
                mixed[x] += near + wc * (c[x] - level) + wd * (d[x] - level)
