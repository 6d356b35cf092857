"""The two detectors of sparse SIFT: Hessian-affine blobs and maximally stable extremal regions.

A region is a row `x, y, a, b, c`. The point (u, v) of the unit disc lies at
(x + a u, y + b u + c v) in the image, so that what is upright stays upright.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled

FIRST_SIGMA = 1.6
LEVELS = 3  # In an octave.
LEAST_RESPONSE = (16 / 3) ** 2  # As in Perdoch, Chum & Matas 2009.
MOST_ELONGATED = 6.0
_BORDER = 5


def patch_points(side: int, spacing: float) -> Floats:
    """The u and the v of a square grid about the origin, row by row."""
    steps = (np.arange(side) - (side - 1) / 2) * spacing
    return np.stack(np.meshgrid(steps, steps)).reshape(2, -1).astype(np.float32)


# Shapes are measured through a Gaussian window, in units of the blob's scale.
_SIDE = 13
_POINTS = patch_points(_SIDE, 1.0)
_WINDOW = np.exp(-(_POINTS**2).sum(axis=0) / 7) * (np.abs(_POINTS).max(axis=0) < _SIDE // 2)


def hessian_affine(image: Floats) -> Floats:
    """Extrema of the Hessian's determinant over place and scale, each stretched until the
    gradients in it are isotropic (Mikolajczyk & Schmid 2004). A region's radius is its scale."""
    sigmas = FIRST_SIGMA * 2 ** (np.arange(LEVELS + 2) / LEVELS)
    found = [np.empty((0, 5), np.float32)]
    level, spacing = _blurred(image, np.sqrt(FIRST_SIGMA**2 - 0.25)), 1
    while min(level.shape) > 2 * _BORDER + 2:
        levels = [level]
        for step in np.sqrt(np.diff(sigmas**2)):
            levels.append(_blurred(levels[-1], step))
        responses = np.zeros((len(levels), *level.shape), np.float32)
        for blurred, sigma, response in zip(levels, sigmas, responses, strict=True):
            _determinant(blurred, np.float32(sigma**4), response)
        for index in range(1, LEVELS + 1):
            regions = _peaks(responses[index - 1 : index + 2], sigmas[index])
            _adapt(levels[index - 1], regions, _POINTS)
            found.append(regions[regions[:, 2] > 0] * np.float32(spacing))
        level, spacing = np.ascontiguousarray(levels[LEVELS][::2, ::2]), 2 * spacing
    return np.concatenate(found)


def stable_regions(image: Floats) -> Floats:
    """Ellipses with the second moments of the dark and bright MSERs (Matas et al. 2002)."""
    found: Any = []
    if min(image.shape) >= 3:
        detector = cv2.MSER.create(delta=5, min_area=60, max_area=image.size // 10, max_variation=1)
        found = detector.detectRegions(cv2.convertScaleAbs(image))[0]
    regions = np.empty((len(found), 5), np.float32)
    if len(found):
        _fit_ellipses(np.concatenate(found), np.cumsum([0, *map(len, found)]), regions)
    return regions


@compiled
def sample_patch(image: Floats, region: Floats, points: Floats, patch: Floats) -> None:
    """Bilinear samples at the region's `points`. Beyond its edges, the image repeats them."""
    x, y, a, b, c = region[0], region[1], region[2], region[3], region[4]
    right, bottom = np.float32(image.shape[1] - 1.001), np.float32(len(image) - 1.001)
    for k in range(len(patch)):
        at_x = min(max(x + a * points[0, k], np.float32(0)), right)
        at_y = min(max(y + b * points[0, k] + c * points[1, k], np.float32(0)), bottom)
        left, top = np.uint32(np.int32(at_x)), np.uint32(np.int32(at_y))
        part_x, part_y = at_x - np.floor(at_x), at_y - np.floor(at_y)
        after, below = left + np.uint32(1), top + np.uint32(1)
        upper = image[top, left] + part_x * (image[top, after] - image[top, left])
        lower = image[below, left] + part_x * (image[below, after] - image[below, left])
        patch[k] = upper + part_y * (lower - upper)


def _blurred(image: NDArray[Any], sigma: float) -> NDArray[Any]:
    side = 2 * round(3 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)


@compiled
def _determinant(image: Floats, scale: np.float32, response: Floats) -> None:
    for y in range(len(image) - 2):
        for x in range(image.shape[1] - 2):
            twice = image[y + 1, x + 1] + image[y + 1, x + 1]
            xx = image[y + 1, x] + image[y + 1, x + 2] - twice
            yy = image[y, x + 1] + image[y + 2, x + 1] - twice
            xy = image[y, x] + image[y + 2, x + 2] - image[y, x + 2] - image[y + 2, x]
            response[y + 1, x + 1] = abs(xx * yy - np.float32(1 / 16) * xy * xy) * scale


def _peaks(responses: Floats, sigma: float) -> Floats:
    """Circles at the peaks of the middle of three levels, refined by a parabola on each axis."""
    below, middle, above = responses
    inner = (slice(_BORDER, -_BORDER),) * 2
    highest = cv2.dilate(np.maximum(np.maximum(below, above), middle), np.ones((3, 3), np.uint8))
    is_peak = middle[inner] >= np.maximum(highest[inner], LEAST_RESPONSE)
    y, x = np.array(np.divmod(np.flatnonzero(is_peak), is_peak.shape[1])) + _BORDER
    before = np.array([middle[y, x - 1], middle[y - 1, x], below[y, x]])
    after = np.array([middle[y, x + 1], middle[y + 1, x], above[y, x]])
    shift = (after - before) / np.maximum(4 * middle[y, x] - 2 * (before + after), 1e-3)
    radius = sigma * 2 ** (shift[2] / LEVELS)
    circles = [x + shift[0], y + shift[1], radius, np.zeros(len(x)), radius]
    return np.column_stack(circles).astype(np.float32)


@compiled
def _adapt(image: Floats, regions: Floats, points: Floats) -> None:
    """Baumberg's iteration, in place. A region that does not converge gets `a` = 0."""
    patch = np.empty(_SIDE * _SIDE, np.float32)
    for index in range(len(regions)):
        region, converged = regions[index], False
        for _ in range(16):
            sample_patch(image, region, points, patch)
            xx = xy = yy = np.float32(1e-9)
            for k in range(_SIDE, _SIDE * (_SIDE - 1)):
                dx, dy = patch[k + 1] - patch[k - 1], patch[k + _SIDE] - patch[k - _SIDE]
                xx += _WINDOW[k] * dx * dx
                xy += _WINDOW[k] * dx * dy
                yy += _WINDOW[k] * dy * dy
            root = np.sqrt(max(float(xx * yy - xy * xy), 1e-20))
            # Multiply by the triangular root of the moments' inverse, keeping the area.
            a, b = np.sqrt(yy / root), -xy / np.sqrt(yy * root)
            region[2], region[3], region[4] = (
                region[2] * a,
                region[3] * a + region[4] * b,
                region[4] / a,
            )
            spread = (region[2] ** 2 + region[3] ** 2 + region[4] ** 2) / (region[2] * region[4])
            if spread > MOST_ELONGATED + 1 / MOST_ELONGATED:
                break
            # The window's moments have axes within 5% of each other.
            converged = (xx + yy) / root < 1.05**2 + 1.05**-2
            if converged:
                break
        if not converged:
            region[2] = 0


@compiled
def _fit_ellipses(pixels: NDArray[np.int32], starts: NDArray[np.int64], regions: Floats) -> None:
    for index in range(len(regions)):
        x = y = xx = xy = yy = 0
        for k in range(np.uint64(starts[index]), np.uint64(starts[index + 1])):
            across, down = pixels[k, 0], pixels[k, 1]
            x, y = x + across, y + down
            xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
        region, count = regions[index], starts[index + 1] - starts[index]
        region[0], region[1] = x / count, y / count
        # A pixel is a square, with a variance of 1/12. A disc's radius is twice its deviation.
        a = np.sqrt(xx / count - (x / count) ** 2 + 1 / 12)
        b = (xy / count - x * y / count**2) / a
        c = np.sqrt(yy / count - (y / count) ** 2 + 1 / 12 - b * b)
        region[2], region[3], region[4] = 2 * a, 2 * b, 2 * c
