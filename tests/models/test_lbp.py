import numpy as np
import pytest

from seealike import models
from tests.models.pictures import scene

CHANGES = [sum(code >> k & 1 != code >> (k + 1) % 8 & 1 for k in range(8)) for code in range(256)]
UNIFORM = [code for code in range(256) if CHANGES[code] <= 2]


def plain_histogram(tile):
    if min(tile.shape) < 3:
        return np.zeros(59)

    def rise(dy, dx):
        return (np.roll(tile.astype(float), (-dy, -dx), (0, 1)) - tile)[1:-1, 1:-1]

    codes = 0
    for k in range(8):
        dy, dx = round(-np.sin(k * np.pi / 4)), round(np.cos(k * np.pi / 4))
        sample = rise(dy, dx) + k % 2 * (2**0.5 - 1) * (rise(dy, 0) + rise(0, dx))
        codes += (sample >= 0) << k
    counts = np.bincount(codes.ravel(), minlength=256)[UNIFORM]
    return np.r_[counts, codes.size - counts.sum()] / codes.size


@pytest.mark.parametrize("shape", [(61, 102), (14, 9), (3, 3), (2, 40), (7, 70)])
@pytest.mark.parametrize("levels", [3, 256])
def test_every_tile_matches_the_definition(shape, levels):
    image = np.random.default_rng(0).integers(0, levels, shape, np.uint8)

    def tile(parts, y, x):
        top, bottom, left, right = (
            np.r_[y, y + 1, x, x + 1] * np.repeat(shape, 2) / parts + 0.5
        ).astype(int)
        return image[top:bottom, left:right]

    tiles = [image, *(tile(2, *at) for at in [(0, 0), (0, 1), (1, 1), (1, 0)])]
    tiles += [tile(4, *at) for at in np.ndindex(4, 4)]
    found = models.get("lbp_pyr").transform([image]).reshape(21, 59)
    np.testing.assert_allclose(found, list(map(plain_histogram, tiles)), atol=1e-6)


def test_the_integer_diagonal_is_exact_for_all_bytes():
    sides = np.arange(-510, 511)
    assert (sides * 27146 >> 16 == np.floor(sides * (2**0.5 - 1))).all()


@pytest.mark.parametrize("photo", ["astronaut", "camera"])
def test_only_ties_differ_from_the_authors_code(data, photo):
    found = models.get("lbp").transform([data / f"reference/{photo}_300x250.png"])[0]
    with np.load(data / "reference/vectors.npz") as reference:
        counts = reference[f"{photo}_lbp59"]
    assert abs(found - counts / counts.sum()).sum() / 2 < 0.07


def test_fourier_features_keep_the_counts_but_ignore_a_quarter_turn():
    images = [scene(), np.rot90(scene())]
    patterns, fourier = (models.get(name).transform(images) for name in ("lbp", "lbphf"))
    assert not np.allclose(*patterns, atol=1e-3)
    np.testing.assert_allclose(*fourier, atol=1e-6)
    three = patterns[0, [UNIFORM.index((7 << k | 7 >> 8 - k) & 255) for k in range(8)]]
    np.testing.assert_allclose(fourier[0, 10:15], abs(np.fft.fft(three))[:5], atol=1e-6)
    np.testing.assert_allclose(fourier[0, 35:], patterns[0, [0, 57, 58]])
