"""Seeded pictures with edges, blobs and texture at several scales."""

import cv2
import numpy as np


def scene(height=120, width=150, colour=False, seed=0):
    rng = np.random.default_rng(seed)
    image = np.zeros((height, width, 3), np.float32)
    for side in (3, 9, 30, 90):
        image += cv2.resize(rng.random((side, side, 3), np.float32), (width, height)) * 64
    for _ in range(12):
        corner = rng.integers(0, (width, height))
        far = corner + rng.integers(4, 30, 2)
        cv2.rectangle(image, corner.tolist(), far.tolist(), rng.integers(0, 256, 3).tolist(), -1)
    return (image if colour else image[..., 0]).astype(np.uint8)


def relative_error(found, expected):
    return np.linalg.norm(np.ravel(found) - np.ravel(expected)) / np.linalg.norm(expected)
