import numpy as np
import pytest

from seealike import models
from seealike.models._numeric.resizing import resize, resize_bytes
from seealike.models.descriptors.picture import Picture
from tests.models.pictures import scene


def plain_matrix(before, after):
    """Keys's kernel with a = -0.5, widened when shrinking, on a mirrored image."""
    margin = 3 * before
    centres = (np.arange(after)[:, None] + 0.5) * before / after - 0.5
    x = abs(np.arange(-margin, before + margin) - centres) / max(before / after, 1)
    inner, outer = 1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2
    weights = np.where(x <= 1, inner, outer) * (x < 2)
    mirror = np.eye(before)[np.pad(np.arange(before), margin, "symmetric")]
    return weights / weights.sum(axis=1, keepdims=True) @ mirror


def plain_resize(image, height, width):
    down, across = plain_matrix(len(image), height), plain_matrix(image.shape[1], width)
    return np.einsum("ay,yx...,bx->ab...", down, image, across, optimize=True)


@pytest.mark.parametrize("shape", [(1, 1), (2, 5, 3), (45, 33), (101, 77, 3)])
@pytest.mark.parametrize("size", [(1, 1), (9, 33), (64, 50), (45, 200)])
def test_resizing_matches_the_definition(shape, size):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    expected = plain_resize(image, *size)
    np.testing.assert_allclose(resize(image, *size), expected, atol=0.03)
    np.testing.assert_allclose(resize(image.astype(np.float32), *size), expected, atol=0.03)
    np.testing.assert_allclose(resize_bytes(image, *size), np.clip(expected, 0, 255), atol=0.53)


def test_limits_keep_the_aspect_ratio_and_never_enlarge():
    large = Picture(scene(600, 800, colour=True))
    assert large.colour8().shape == (480, 640, 3)
    assert large.grey(400).shape == (300, 400)
    assert Picture(scene(1, 5000)).grey8().shape == (1, 640)
    assert (Picture(scene()).grey8(400) == scene()).all()


def test_one_coloured_pixel_makes_an_image_coloured():
    image = np.dstack([scene()] * 3)
    assert Picture(image).colour8().ndim == 2
    image[5, 5] = 1, 1, 2
    assert Picture(image).colour8().ndim == 3


def test_the_tiny_image_runs_down_columns_first():
    image = scene(colour=True)
    expected = np.clip(plain_resize(image, 32, 32) / 255, 0, 1).ravel(order="F")
    np.testing.assert_allclose(models.get("tiny_image").transform([image])[0], expected, atol=1e-4)
