import numpy as np
import pytest
from scipy import ndimage, signal
from scipy.spatial.distance import cdist

from seealike import models
from seealike.models._numeric.filter_bank import FilterBank
from seealike.models._numeric.float_words import FloatWords
from seealike.models.descriptors import texton
from seealike.models.descriptors.picture import Picture
from tests.models.pictures import scene


def test_filters_and_responses_are_the_authors(data):
    reference = np.load(data / "reference" / "vectors.npz")
    for scale, filters in enumerate([texton.filters()[:16], texton.filters()[16:]], 1):
        expected = reference[f"texton_bank_scale{scale}"]
        np.testing.assert_allclose(np.stack(filters, axis=-1), expected, atol=1e-12)
    for name in ["astronaut", "camera"]:
        found = texton.responses(Picture(data / "reference" / f"{name}_300x250.png").grey())
        expected = reference[f"{name}_texton_responses_step16"]
        np.testing.assert_allclose(found[::16, ::16], expected, atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (2, 30), (30, 3), (21, 25)], ids=str)
def test_responses_are_convolutions_of_the_mirrored_image(shape):
    grey = np.random.default_rng(0).random(shape, np.float32)
    expected = [
        signal.convolve2d(np.pad(grey, len(each) // 2, "symmetric"), each, "valid")
        for each in texton.filters()
    ]
    np.testing.assert_allclose(texton.responses(grey), np.stack(expected, axis=-1), atol=1e-6)


def test_a_bank_takes_any_even_and_odd_filters():
    rng = np.random.default_rng(0)
    halves = [rng.normal(size=(side, side)) for side in (3, 3, 5, 9, 11)]
    filters = [half + sign * half[::-1, ::-1] for half in halves for sign in (1, -1)]
    bank, image = FilterBank(filters), rng.random((20, 45), np.float32)
    expected = np.stack([ndimage.correlate(image, each, mode="constant") for each in filters], 1)
    np.testing.assert_allclose(bank.correlate(np.pad(image, bank.radius)), expected, atol=1e-4)


def test_the_pyramid_counts_each_pixels_nearest_word():
    model = models.get("texton_pyr").fit([scene(40, 50)])
    image = scene(36, 44, seed=1)
    rows = texton.responses(Picture(image).grey()).reshape(-1, 32)
    words = cdist(rows, model.state_["words"]).argmin(axis=1).reshape(image.shape)
    tiles = model.transform([image]).reshape(21, 512) * image.size
    np.testing.assert_allclose(tiles[0], np.bincount(words.ravel(), minlength=512), atol=1e-3)
    np.testing.assert_allclose(tiles[8], np.bincount(words[:9, 33:].ravel(), None, 512), atol=1e-3)


@pytest.mark.parametrize("seed", range(24))
def test_the_search_finds_the_nearest_word(seed):
    rng = np.random.default_rng(seed)
    size, count = rng.choice([1, 7, 8, 30, 64]), rng.choice([1, 3, 50, 301])
    # Lengths over four decades, with anything from equally spread to a few main axes.
    spread = rng.choice([1, 0.9, 0.5]) ** np.arange(size)
    words, rows = (
        (rng.normal(size=(n, size)) * spread * 10 ** rng.uniform(-3, 1, (n, 1))).astype(np.float32)
        for n in (count, 499)
    )
    rows = np.vstack([rows, 0 * rows[:9], 1000 * rows[:9], words])
    distances = cdist(rows, words)
    found = FloatWords(words).nearest(rows)
    np.testing.assert_allclose(distances[range(len(rows)), found], distances.min(axis=1), 1e-6)


def test_the_search_prefers_the_first_of_equal_words():
    words = np.array([[1, 1], [0, 0], [1, 1], [0, 0]], np.float32)
    assert FloatWords(words).nearest(words).tolist() == [0, 1, 0, 1]
    assert FloatWords(0 * words).nearest(words).tolist() == [0, 0, 0, 0]
    assert FloatWords(words).nearest(words[:0]).shape == (0,)
