"""Dense SIFT, sparse SIFT and the sketch descriptor, against plain definitions."""

import cv2
import numpy as np
import pytest
from matplotlib.colors import rgb_to_hsv
from scipy import ndimage

from seealike.models.descriptors import shog
from seealike.models.descriptors.dense_sift import DenseSift
from seealike.models.descriptors.picture import Picture
from seealike.models.descriptors.regions import hessian_affine, stable_regions
from seealike.models.descriptors.sparse_sift import describe_regions
from tests.models.pictures import scene


def shared_between(bins, place, magnitude):
    apart = abs((place[..., None] - np.arange(bins) + bins / 2) % bins - bins / 2)
    return np.maximum(1 - apart, 0) * magnitude[..., None]


def directions(plane):
    dy, dx = np.gradient(plane.astype(float))
    return shared_between(8, np.arctan2(dy, dx) * 4 / np.pi, np.hypot(dx, dy))


def as_bytes(histogram):
    clipped = np.minimum(histogram.ravel() / np.linalg.norm(histogram), 0.2)
    return np.minimum(512 * clipped / np.linalg.norm(clipped), 255).astype(int)


def plain_dense(plane, size):
    maps, offsets = directions(plane), np.arange(1 - size, size)
    for axis in (0, 1):
        maps = ndimage.correlate1d(maps, 1 - abs(offsets) / size, axis, mode="nearest")
    window = [np.exp(-((offsets - size * (k - 1.5)) ** 2) / (2 * size**2)).mean() for k in range(4)]
    for top in range(12 - 3 * size // 2, len(plane) - 3 * size, 5):
        for left in range(12 - 3 * size // 2, plane.shape[1] - 3 * size, 5):
            histogram = maps[top::size, left::size][:4, :4] * np.outer(window, window)[..., None]
            flat = histogram.sum() / (3 * size + 1) ** 2 < 0.002
            yield np.zeros(128) if flat else as_bytes(histogram)


@pytest.mark.parametrize("colour", [False, True])
def test_dense_sift_matches_the_definition(colour):
    image = scene(70, 57, colour)
    image[:30, :30] = (200, 90, 40) if colour else 90
    grid = DenseSift.grid(Picture(image))
    for layer, size in enumerate((4, 8)):
        blurred = ndimage.gaussian_filter(image / 255, size / 6, mode="nearest", axes=(0, 1))
        planes = np.moveaxis(rgb_to_hsv(blurred), 2, 0)[[2, 0, 1]] if colour else [blurred]
        expected = np.hstack([list(plain_dense(plane, size)) for plane in planes])
        difference = abs(grid.descriptors[layer][grid.usable[layer]] - expected)
        assert difference.max() <= 1
        assert difference.mean() < 0.05
    assert not grid.descriptors[0, 0, 0].any()


def test_a_region_is_described_by_sift_of_its_upright_patch():
    image = scene().astype(np.float32)
    x, y, a, b, c = region = np.array([70.3, 55.6, 12, 4, 9], np.float32)
    v, u = np.mgrid[-10.5:11, -10.5:11] / 10
    maps = directions(ndimage.map_coordinates(image, [y + b * u + c * v, x + a * u], order=1))
    place = 2 * u[0, 1:-1, None]
    shares = np.maximum(1 - abs(place - [-1.5, -0.5, 0.5, 1.5]), 0) * np.exp(-(place**2) / 8)
    expected = as_bytes(np.einsum("yxd,yi,xj->ijd", maps[1:-1, 1:-1], shares, shares))
    assert abs(describe_regions(image, region[None], 1)[0] - expected).max() <= 1


def test_a_region_looks_the_same_in_an_enlarged_image():
    image = cv2.GaussianBlur(scene().astype(np.float32), (0, 0), 1.5)
    regions = np.array([[40, 50, 11, 2, 9], [100, 70, 9, -3, 12]], np.float32)
    larger = describe_regions(cv2.pyrUp(cv2.pyrUp(image)), 4 * regions, 1).astype(float)
    distances = np.linalg.norm(describe_regions(image, regions, 1)[:, None] - larger, axis=2)
    assert distances.diagonal().max() < 80 < 250 < distances[[0, 1], [1, 0]].min()


@pytest.mark.parametrize("detect", [hessian_affine, stable_regions])
@pytest.mark.parametrize("sign", [1, -1])
def test_detectors_recover_the_place_and_shape_of_a_tilted_blob(detect, sign):
    centre, shape = np.array([70.4, 58.7]), np.array([[7.0, 0], [3, 4]])
    offsets = np.dstack(np.mgrid[:120, :150][::-1]) - centre
    blob = np.exp(-((offsets @ np.linalg.inv(shape).T) ** 2).sum(axis=2) / 2)
    regions = detect((128 + sign * 120 * blob).astype(np.float32))
    regions = regions[np.hypot(*(regions[:, :2] - centre).T) < 5]  # Saddles lie around the blob.
    assert len(regions)
    assert abs(regions[:, :2] - centre).max() < 0.5
    found = regions[:, 2:] / np.sqrt(regions[:, 2:3] * regions[:, 4:])
    assert abs(found - np.array([7, 3, 4]) / 28**0.5).max() < 0.2


def test_sketch_patches_match_the_definition():
    sketch = np.full((256, 256), 255, np.uint8)
    cv2.polylines(sketch, [np.array([[20, 30], [120, 60], [90, 130], [25, 100]])], True, 0, 2)
    blurred = cv2.GaussianBlur(255.0 - sketch, (7, 7), 2)
    dx, dy = cv2.Sobel(blurred, -1, 1, 0), cv2.Sobel(blurred, -1, 0, 1)
    maps = shared_between(4, np.arctan2(dx, dy) * 4 / np.pi - 0.5, np.hypot(dx, dy))
    maps = np.pad(maps, [(46, 46), (46, 46), (0, 0)])
    maps = ndimage.gaussian_filter(maps, 23 / 3, mode="constant", radius=23, axes=(0, 1))
    ink, expected = np.pad(sketch < 255, 46), []
    for y, x in (np.array(list(np.ndindex(28, 28))) + 1) * 256 // 29:
        if ink[y : y + 92, x : x + 92].any():
            tiles = maps[y + 11 :: 23, x + 11 :: 23][:4, :4].transpose(0, 2, 1).ravel()
            expected.append(tiles / np.linalg.norm(tiles))
    assert 100 < len(expected) < 500
    np.testing.assert_allclose(shog.patches(Picture(sketch)), expected, atol=2e-3)
