import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from seealike.models.descriptors.pyramid import SKIP, count_tiles, pyramid
from seealike.models.descriptors.vocabulary import Vocabulary, learn_words


@pytest.mark.parametrize(
    ("rows", "words", "length"), [(70, 300, 124), (1, 1, 1), (33, 17, 383), (0, 5, 4)]
)
def test_byte_assignment_is_exact(rows, words, length):
    rng = np.random.default_rng(0)
    descriptors, centres = (rng.integers(0, 256, (n, length), np.uint8) for n in (rows, words))
    descriptors[:1], centres[-1], centres[words // 2] = 255, 255, centres[0]
    expected = cdist(descriptors, centres, "sqeuclidean").argmin(axis=1)
    assert Vocabulary(centres).nearest(descriptors).tolist() == expected.tolist()


def test_short_byte_descriptors_count_as_padded_with_zeros():
    rng = np.random.default_rng(0)
    short, words = (
        rng.integers(0, 256, (50, 127), np.uint8),
        rng.integers(0, 99, (40, 384), np.uint8),
    )
    expected = cdist(np.pad(short, [(0, 0), (0, 257)]), words).argmin(axis=1)
    assert (Vocabulary(words).nearest(short) == expected).all()


def test_float_assignment_keeps_the_grids_shape():
    rng = np.random.default_rng(0)
    grid, words = rng.random((19, 23, 30), np.float32), rng.random((300, 30), np.float32)
    expected = cdist(grid.reshape(-1, 30), words).argmin(axis=1).reshape(19, 23)
    assert (Vocabulary(words).nearest(grid) == expected).all()


@pytest.mark.parametrize(("kind", "most"), [(np.uint8, 10), (np.float32, None)])
def test_soft_assignment_matches_the_definition(kind, most):
    rng = np.random.default_rng(0)
    rows, words = (rng.integers(0, 256, (count, 16)).astype(kind) for count in (200, 90))
    squared = cdist(rows, words, "sqeuclidean")
    if most:
        squared[squared > np.sort(squared)[:, [most - 1]]] = np.inf
    expected = softmax(-squared / (2 * 65**2), axis=1).mean(axis=0)
    np.testing.assert_allclose(
        Vocabulary(words).soft_histogram(rows, 65, most), expected, atol=1e-6
    )
    assert not Vocabulary(words).soft_histogram(rows[:0], 65, most).any()


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_learning_finds_clusters_though_most_samples_are_one_point(kind):
    rng = np.random.default_rng(0)
    centres = rng.integers(30, 220, (5, 8))
    clustered = np.repeat(centres, 100, axis=0) + rng.integers(-5, 6, (500, 8))
    samples = np.vstack([clustered, np.zeros((500, 8))]).astype(kind)
    words = learn_words(samples, 30, rng)
    assert cdist(centres, words).min(axis=1).max() < 10
    assert len(np.unique(words, axis=0)) >= 28


def test_the_pyramid_tiles_the_true_image_and_each_level_sums_to_one():
    words = np.random.default_rng(0).integers(0, 7, (2, 8, 20)).astype(np.uint16)
    words[0, :3, :9] = SKIP
    found = pyramid(count_tiles(words, 7, np.arange(8) / 8, np.arange(20) / 20))
    tiles = [
        tile for n in (1, 2, 4) for band in np.split(words, n, 1) for tile in np.split(band, n, 2)
    ]
    expected = np.array([np.bincount(tile[tile != SKIP], minlength=7) for tile in tiles])
    np.testing.assert_allclose(found, expected / (words != SKIP).sum(), atol=1e-6)
