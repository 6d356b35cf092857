import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from seealike import models
from seealike.models._numeric.resizing import resize
from seealike.models.descriptors import hmax
from seealike.models.descriptors.picture import Picture
from tests.models.pictures import scene


@pytest.fixture(scope="module")
def model():
    return models.get("hmax").fit([scene(140, 140), scene(100, 140, seed=1)])


def inhibited(layer):
    return layer * (layer >= (layer.min(axis=0) + layer.max(axis=0)) / 2)


def centred(count, spacing):
    return (np.arange(count) - (count - 1) / 2) * spacing


def plain_s1(base, scale):
    image = resize(base, *(round(side / 2 ** (scale / 4)) for side in base.shape))
    patches = sliding_window_view(image.astype(float), (11, 11))
    products = np.tensordot(hmax.gabors(), patches, ((1, 2), (2, 3)))
    return inhibited(abs(products) / np.linalg.norm(patches, axis=(2, 3)))


def test_gabors_are_round_with_zero_mean_and_unit_length():
    gabors = np.array(hmax.gabors())
    np.testing.assert_allclose(gabors.sum(axis=(1, 2)), 0, atol=1e-12)
    np.testing.assert_allclose((gabors**2).sum(axis=(1, 2)), 1)
    assert np.count_nonzero(gabors, axis=(1, 2)).tolist() == [97] * 12


@pytest.mark.parametrize("band", [0, 2, 7])
def test_c1_takes_maxima_over_position_and_two_scales(band):
    picture = Picture(scene(111, 140))
    c1, cells, starts = hmax.c1_layer(picture)
    spacing = 2 ** (band / 4)
    expected = np.zeros((12, *cells[band]))
    for scale in (band, band + 1):
        s1 = plain_s1(picture.grey(), scale)
        ys, xs = (centred(side, 2 ** (scale / 4)) for side in s1.shape[1:])
        if scale == band:
            assert cells[band].tolist() == [(side - 10) // 5 + 1 for side in s1.shape[1:]]
        for cell in np.ndindex(*cells[band]):
            y, x = starts[band] + 5 * spacing * np.array(cell)
            near = s1[:, abs(ys - y) <= 5 * spacing][:, :, abs(xs - x) <= 5 * spacing]
            expected[:, *cell] = np.maximum(expected[:, *cell], near.max(axis=(1, 2)))
    found = c1[band, :, : cells[band, 0], : cells[band, 1]]
    assert (abs(found - inhibited(expected)) > 1e-5).mean() < 0.001  # Rounding can tip inhibition.


def test_c2_is_the_best_match_near_the_prototypes_place(model):
    state, picture = model.state_, Picture(scene(140, 140, seed=2))
    c1, cells, starts = hmax.c1_layer(picture)
    found = model.describe(picture)
    ends = np.cumsum(state["sides"] ** 2)
    for unit in range(0, 4096, 29):
        side, home = state["sides"][unit], state["bands"][unit]
        points = slice(ends[unit] - side**2, ends[unit])
        dy, dx = np.divmod(np.arange(side**2), side)
        distances = []
        for band in {home - 1, home, home + 1} & set(range(8)):
            steps = np.arange(cells[band, 0] - side + 1)[:, None] + (side - 1) / 2
            gaps = abs(starts[band] + 5 * 2 ** (band / 4) * steps - 140 * state["centres"][unit])
            near = gaps <= (np.maximum(8.05, gaps.min(axis=0)) if band == home else 8.05)
            for y, x in np.argwhere(near[:, :1] & near[:, 1]):
                values = c1[band, state["orientations"][points], y + dy, x + dx]
                distances.append(((values - state["strengths"][points]) ** 2).sum())
        expected = np.exp(-min(distances) / (2 * (side / 4) ** 2))
        assert found[unit] == pytest.approx(expected, rel=1e-5)


def test_prototypes_match_the_image_that_they_came_from():
    image = scene(90, 200)
    np.testing.assert_allclose(models.get("hmax").fit([image]).transform([image]), 1)


def test_small_prototypes_are_commoner(model):
    sides, counts = np.unique(model.state_["sides"], return_counts=True)
    assert sides.tolist() == [4, 8, 12, 16]
    assert (np.diff(counts) < 0).all()


def test_an_image_too_thin_for_any_prototype_gives_zeros(model):
    thin = scene(20, 300)
    assert not model.transform([thin]).any()
    assert not models.get("hmax").fit([thin]).transform([thin]).any()
