"""The multiscale boundary detector mPb, untrained (after Arbelaez, Maire, Fowlkes and Malik 2011).

1. Four cues: lightness, two colour axes, and textons clustered from the picture itself.
2. At each pixel, cut a disc in two along each of 8 orientations, and take the chi-square distance
   between the halves' histograms. Radii are about 3, 6 and 12 px for lightness and twice that for
   the other cues; a wider disc is the same small disc on histograms pooled over 2 x 2 pixels.
3. Average the distances with equal weights, keep the strongest orientation, and thin.

The published weights, the final sigmoid and gPb's spectral stage are absent.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from seealike.stimuli.decoding import Pixels
from seealike.stimuli.edges import BORDER, Plane, ridges

ORIENTATIONS = 8
RADIUS = 3
SCALES = 3
BINS = 12
TEXTONS = 32


def boundary_strength(pixels: Pixels) -> Plane:
    """Thinned boundaries from 0 to 1, where the picture's clearest ones are 1."""
    rgb = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    lightness, *colour = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab))
    half_size = [_texton_planes(lightness)]
    for axis in colour:
        if axis.min() < axis.max():
            half_size.append(np.stack([_halved(plane) for plane in _bin_planes(axis, 56, 200)]))
    contrast = _contrast(np.stack(list(_bin_planes(lightness, 0, 255))))
    contrast += _enlarged(_contrast(np.concatenate(half_size)), lightness.shape)
    strength: Plane = contrast.max(axis=0)
    # The pairs of orientations that share a compass direction lie 11.25 degrees either side of it.
    direction = contrast.reshape(4, 2, *strength.shape).sum(axis=1).argmax(axis=0)
    peaks = ridges(strength, direction) & (strength > 0.01)
    if not peaks.any():
        return np.zeros_like(strength)
    faint, clear = np.quantile(strength[peaks], [0.5, 0.99])
    faint = min(faint, clear / 2)
    return np.where(peaks, np.clip((strength - faint) / (clear - faint), 0, 1), 0)


def half_disc_distances(planes: Plane) -> Plane:
    """For histograms of shape bins x height x width, the distance at each orientation."""
    disc, splits = _kernels()
    distances = np.zeros((ORIENTATIONS, *planes.shape[1:]), np.float32)
    for plane in planes:
        # With halves g and h, (g - h)^2 / (g + h) needs g + h only once for all orientations.
        weight = 1 / (cv2.filter2D(plane, -1, disc, borderType=BORDER) + np.float32(1e-6))
        for distance, split in zip(distances, splits, strict=True):
            difference = cv2.filter2D(plane, -1, split, borderType=BORDER)
            cv2.accumulateProduct(cv2.multiply(difference, difference), weight, distance)
    return distances


def _contrast(planes: Plane, scales: int = SCALES) -> Plane:
    distances = half_disc_distances(planes)
    if scales > 1:
        wider = _contrast(np.stack([_halved(plane) for plane in planes]), scales - 1)
        distances += _enlarged(wider, planes.shape[1:])
    return distances


@cache
def _kernels() -> tuple[Plane, Plane]:
    y, x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]
    inside = (x * x + y * y <= RADIUS**2 + 1) & ((x != 0) | (y != 0))
    disc = (inside / inside.sum()).astype(np.float32)
    normals = (np.arange(ORIENTATIONS)[:, None, None] - 0.5) * np.pi / ORIENTATIONS
    sides = np.sign(x * np.cos(normals) + y * np.sin(normals)).astype(np.float32)
    return disc, disc * sides


def _bin_planes(channel: Plane, low: int, high: int) -> Iterator[Plane]:
    """Each occupied bin's share of every pixel. Sharing between two bins avoids false contours."""
    place = np.clip((np.arange(256, dtype=np.float32) - low) / (high - low), 0, 1) * (BINS - 1)
    for index in range(int(place[channel.min()]), int(np.ceil(place[channel.max()])) + 1):
        yield cv2.LUT(channel, np.maximum(1 - np.abs(place - index), 0))


def _texton_planes(lightness: Plane) -> Plane:
    """Half-size planes that mark each pixel's nearest texton."""
    plane = lightness.astype(np.float32)
    height, width = _halved(plane).shape
    responses = np.stack(
        [cv2.filter2D(plane, -1, kernel, borderType=BORDER)[::2, ::2] for kernel in _filter_bank()],
        axis=-1,
    ).reshape(height * width, -1)
    responses = np.rint(responses * 8)  # Flat regions must be one texton, not rounding noise.
    random = np.random.default_rng(0)
    sample = responses[random.integers(len(responses), size=1024)]
    centres = sample[:TEXTONS].copy()
    for _ in range(5):
        members = _nearest(sample, centres) == np.arange(TEXTONS)[:, None]
        counts = members.sum(axis=1, keepdims=True)
        np.divide(members.astype(np.float32) @ sample, counts, out=centres, where=counts > 0)
    labels = _nearest(responses, centres).reshape(height, width)
    planes: Plane = (labels == np.unique(labels)[:, None, None]).astype(np.float32)
    return planes


def _nearest(points: Plane, centres: Plane) -> Plane:
    labels: Plane = (points @ centres.T - (centres * centres).sum(axis=1) / 2).argmax(axis=1)
    return labels


@cache
def _filter_bank() -> Plane:
    """Odd and even Gaussian derivatives at 8 orientations, and a centre-surround filter."""
    y, x = np.mgrid[-4:5, -4:5]
    filters = [(x * x + y * y - 4) * np.exp(-(x * x + y * y) / 4)]
    for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        envelope = np.exp(-(across**2) / 2 - along**2 / 8)
        filters += [across * envelope, (across**2 - 1) * envelope]
    bank = np.array(filters) - np.mean(filters, axis=(1, 2), keepdims=True)
    unit: Plane = (bank / np.abs(bank).sum(axis=(1, 2), keepdims=True)).astype(np.float32)
    return unit


def _halved(plane: Plane) -> Plane:
    height, width = plane.shape
    return cv2.resize(plane, ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_LINEAR)


def _enlarged(planes: Plane, shape: tuple[int, ...]) -> Plane:
    return np.stack([cv2.resize(plane, shape[::-1]) for plane in planes])
