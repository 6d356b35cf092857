import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from seealike.models.descriptors.ssim import self_similarity
from seealike.stimuli.decoding import decode
from tests.models.pictures import scene


def plain_descriptor(grey, y, x):
    patches = sliding_window_view(grey[y - 42 : y + 43, x - 42 : x + 43].astype(int), (5, 5))
    differences = ((patches - patches[40, 40]) ** 2).sum(axis=(2, 3))
    dy, dx = np.mgrid[-40:41, -40:41]
    radius = np.hypot(dy, dx)
    bins = 3 * (np.degrees(np.arctan2(dx, dy)) % 360 // 36) + (radius < 10.89) + (radius < 2.448)
    bins[(radius == 0) | (radius > 40)] = -1
    least = np.array([differences[bins == index].min() for index in range(30)])
    return np.exp((least.min() - least) / max(50, *differences[radius == 1]))


@pytest.mark.parametrize("name", ["astronaut", "camera"])
def test_descriptors_are_the_authors(data, name):
    reference = np.load(data / "reference" / "vectors.npz")
    descriptors, usable = self_similarity(decode(data / "reference" / f"{name}_300x250.png"))
    columns, rows = (reference[f"{name}_ssim_xy"] - 43) // 4
    assert usable[rows, columns].all()
    assert usable.sum() == len(rows)
    np.testing.assert_allclose(descriptors[rows, columns], reference[f"{name}_ssim"].T, atol=1e-6)


@pytest.mark.parametrize("shape", [(85, 85), (88, 130), (130, 86), (101, 110), (118, 92)], ids=str)
def test_descriptors_match_the_definition(shape):
    extremes = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), shape)
    for grey in [scene(*shape), extremes]:
        rows, columns = (range(42, side - 42, 4) for side in shape)
        expected = [[plain_descriptor(grey, y, x) for x in columns] for y in rows]
        np.testing.assert_allclose(self_similarity(grey)[0], expected, atol=1e-6)


def test_blank_regions_and_small_images_have_no_descriptors():
    grey = np.full((85, 120), 200, np.uint8)
    grey[42, 50] = 0
    assert self_similarity(grey)[1].tolist() == [[False, False, True] + [False] * 6]
    assert self_similarity(scene(84, 300))[0].size == 0
