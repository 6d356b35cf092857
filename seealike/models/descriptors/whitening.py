"""The prefilter of Oliva and Torralba: remove slow changes of light, then even out the contrast."""

from functools import lru_cache

import cv2
import numpy as np

from seealike.models._numeric.arrays import Floats

_PADDING = 5


def whiten(grey: Floats, cutoff: int, floor: float) -> Floats:
    """`grey` runs from 0 to 1. The low-pass halves `cutoff` cycles per image, and `floor` is
    added to the local contrast before dividing by it."""
    sides = (_PADDING,) * 4
    detail = np.asarray(cv2.copyMakeBorder(grey, *sides, cv2.BORDER_REFLECT), np.float32)
    cv2.log(np.add(detail, 1, out=detail), detail)
    detail -= detail[0, 0]  # A blank image then gives exact zeros.
    down, across = (_low_pass(size, cutoff) for size in detail.shape)
    detail -= down.T @ (down @ detail @ across.T) @ across
    inner = slice(_PADDING, -_PADDING)
    contrast: Floats = down.T[inner] @ (down @ np.square(detail) @ across.T) @ across[:, inner]
    np.sqrt(np.abs(contrast, out=contrast), out=contrast)
    contrast += np.float32(floor)
    return np.divide(detail[inner, inner], contrast, out=contrast)


@lru_cache(maxsize=512)
def _low_pass(size: int, cutoff: int) -> Floats:
    """The few waves that a circular Gaussian filter passes, scaled so that it is `W.T @ W`."""
    cycles = np.fft.fftfreq(size, 1 / size)[:, None]
    cycles = cycles[np.abs(cycles[:, 0]) <= 3.5 * cutoff]
    phases = 2 * np.pi * cycles * np.arange(size) / size
    gains = 0.5 ** (cycles / cutoff) ** 2
    waves: Floats = (np.sqrt(gains / size) * (np.cos(phases) + np.sin(phases))).astype(np.float32)
    return waves
