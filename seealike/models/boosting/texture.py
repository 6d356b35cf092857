"""Texture: SIFT descriptors at difference-of-Gaussian points (Lowe 2004)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.stimuli.framing import Framed

_KEYPOINTS = 100
_CONTRAST = 0.01
_WINDOW = 0.7  # Of Lowe's window, so that an eye or a spot is described without its surroundings.
MIRROR = np.arange(128).reshape(4, 4, 8)[:, ::-1, (4 - np.arange(8)) % 8].ravel()
"""Each bin of a descriptor in the mirror image."""


def keypoints(framed: Framed) -> tuple[NDArray[np.uint8], Floats]:
    """Upright descriptors (n x 128), and each one's x, y and width as shares of the frame."""
    grey = cv2.cvtColor(framed.pixels, cv2.COLOR_RGB2GRAY)
    sift = cv2.SIFT.create(0, 3, _CONTRAST, 10, 1.6, cv2.CV_8U, True)
    distinct = {point.pt: point for point in sift.detect(grey)}
    points = sorted(distinct.values(), key=lambda point: -point.response)[:_KEYPOINTS]
    if not points:
        return np.zeros((0, 128), np.uint8), np.zeros((0, 3), np.float32)
    for point in points:
        point.angle, point.size = 0, point.size * _WINDOW
    described, descriptors = sift.compute(grey, points)
    places = np.array([(p.pt[0] + 0.5, p.pt[1] + 0.5, 6 * p.size) for p in described], np.float32)
    return np.asarray(descriptors, np.uint8), places / np.float32(len(grey))
