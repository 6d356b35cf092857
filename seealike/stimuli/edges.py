"""Classic edge detectors. Each chooses its threshold from the picture and marks thin edges."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.stimuli.decoding import Pixels
from seealike.stimuli.transforms import grey

Plane = NDArray[Any]
Marks = NDArray[np.bool_]

BORDER = cv2.BORDER_REPLICATE
_ACROSS = ((0, 1), (1, 1), (1, 0), (1, -1))


def ridges(strength: Plane, direction: Plane) -> Marks:
    """Where `strength` peaks along `direction`, given in steps of 45 degrees from +x towards +y."""
    height, width = strength.shape
    padded = np.pad(strength, 1)
    peaks = np.zeros(strength.shape, bool)
    for step, (down, right) in enumerate(_ACROSS):
        ahead = padded[1 + down : 1 + down + height, 1 + right : 1 + right + width]
        behind = padded[1 - down : 1 - down + height, 1 - right : 1 - right + width]
        peaks |= (direction == step) & (strength >= ahead) & (strength > behind)
    return peaks


def _gradient_edges(pixels: Pixels, kernel: list[list[int]], times_mean: float) -> Marks:
    """Ridges of the squared gradient that exceed its mean `times_mean` over."""
    plane, weights = grey(pixels), np.array(kernel, np.float32)
    first, second = (
        cv2.filter2D(plane, cv2.CV_32F, turned, borderType=BORDER)
        for turned in (weights, np.rot90(weights, -1).copy())
    )
    energy = first * first + second * second
    diagonal = len(kernel) == 2
    direction = np.rint(np.arctan2(second, first) * np.float32(4 / np.pi)).astype(np.int8)
    edges: Marks = ridges(energy, (direction + diagonal) & 3) & (
        energy > times_mean * energy.mean()
    )
    return edges


def laplacian_of_gaussian(pixels: Pixels) -> Marks:
    """Marr and Hildreth: zero crossings at sigma 2 that jump by 3/4 of the mean response."""
    smooth = cv2.GaussianBlur(grey(pixels).astype(np.float32), (17, 17), 2, borderType=BORDER)
    response = cv2.Laplacian(smooth, cv2.CV_32F, borderType=BORDER)
    jump = max(0.75 * float(np.abs(response).mean()), 0.01)  # The floor is above rounding noise.
    neighbours = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    highest = cv2.dilate(response, neighbours)
    edges: Marks = (response < 0) & (highest >= 0) & (highest - response > jump)
    return edges


def canny(pixels: Pixels) -> Marks:
    """Canny at sigma sqrt 2: strong edges exceed 70% of the gradients, weak ones 0.4 of that."""
    smooth = cv2.GaussianBlur(grey(pixels).astype(np.float32), (0, 0), 2**0.5, borderType=BORDER)
    gain = 16  # OpenCV takes whole-number gradients, so keep four bits of their fractions.
    dx, dy = (
        cv2.Sobel(smooth, cv2.CV_32F, *order, scale=gain, borderType=BORDER)
        for order in ((1, 0), (0, 1))
    )
    strong = max(float(np.quantile(cv2.magnitude(dx, dy), 0.7)), 8 * gain)
    whole_dx, whole_dy = np.rint(dx).astype(np.int16), np.rint(dy).astype(np.int16)
    return cv2.Canny(whole_dx, whole_dy, 0.4 * strong, strong, L2gradient=True) > 0


DETECTORS: dict[str, Callable[[Pixels], Marks]] = {
    "sobel": partial(_gradient_edges, kernel=[[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], times_mean=4),
    "prewitt": partial(_gradient_edges, kernel=[[-1, 0, 1]] * 3, times_mean=4),
    "roberts": partial(_gradient_edges, kernel=[[-1, 0], [0, 1]], times_mean=6),
    "log": laplacian_of_gaussian,
    "canny": canny,
}
