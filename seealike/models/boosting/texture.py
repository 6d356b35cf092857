"""Texture: SIFT descriptors at difference-of-Gaussian points (Lowe 2004), and their distances."""

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.stimuli.framing import Framed

Floats = NDArray[np.float32]

FAR = 2.0
"""The distance to an object without any keypoint; no two descriptors are further apart."""
WIDTH = 130
_KEYPOINTS = 100
_CONTRAST = 0.01
_WINDOW = 0.7  # Of Lowe's window, so that an eye or a spot is described without its surroundings.
_PLACE = 0.5  # The distance that a shift across the whole frame adds.
_BLOCK = 1024

_BINS = np.arange(128).reshape(4, 4, 8)
_LEFT = _BINS[:, :2].ravel()
_RIGHT = _BINS[:, :1:-1][..., (4 - np.arange(8)) % 8].ravel()  # Each left bin's mirror image.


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
    return np.asarray(descriptors, np.uint8), places / len(grey)


def embed(descriptors: NDArray[np.uint8], places: Floats) -> Floats:
    """RootSIFT with its place, in a basis where mirroring negates the second half of a row."""
    roots = np.sqrt(
        descriptors / (2 * descriptors.sum(axis=1, keepdims=True, dtype=np.float32) + 1e-9)
    )
    left, right, place = roots[:, _LEFT], roots[:, _RIGHT], _PLACE * (places - 0.5)
    return np.column_stack([left + right, place[:, 1], left - right, place[:, 0]])


class NearestKeypoint:
    """Euclidean distances from candidates to the nearest keypoint of an object or its mirror image.

    A mirror image flips the sign of half of each dot product, so it costs no second product.
    """

    def __init__(self, candidates: Floats) -> None:
        self.squares = np.square(candidates).sum(axis=1)
        self.blocks = [
            np.ascontiguousarray(-2 * candidates[start : start + _BLOCK].T)
            for start in range(0, len(candidates), _BLOCK)
        ]

    def __call__(self, points: Floats) -> Floats:
        if not len(points) or not self.blocks:
            return np.full_like(self.squares, FAR)
        half, squares = WIDTH // 2, np.square(points).sum(axis=1, keepdims=True)
        nearest = []
        for block in self.blocks:
            same, flipped = points[:, :half] @ block[:half], points[:, half:] @ block[half:]
            same -= np.abs(flipped, out=flipped)
            same += squares
            nearest.append(same.min(axis=0))
        return np.asarray(np.sqrt(np.maximum(np.concatenate(nearest) + self.squares, 0)))
