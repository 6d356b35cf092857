import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from seealike.errors import InputError
from seealike.stimuli import conditions, masks, mpb

PICTURE = np.random.default_rng(0).integers(0, 256, (38, 50, 3), dtype=np.uint8)


def disc():
    y, x = np.mgrid[-40:41, -40:41]
    radius = np.hypot(x, y)
    return np.rint(60 + 130 * np.clip(25.5 - radius, 0, 1)).astype(np.uint8), radius


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("", PICTURE),
        ("rotate90", PICTURE[::-1].swapaxes(0, 1)),
        ("Rotate180", PICTURE[::-1, ::-1]),
        ("upside_down + mirror", PICTURE[::-1, ::-1]),
        ("rotate-90+rotate90", PICTURE),
        ("negative", 255 - PICTURE),
    ],
)
def test_exact_conditions(name, expected):
    np.testing.assert_array_equal(conditions.apply(name, PICTURE), expected)


def test_any_angle_turns_the_same_way_as_right_angles():
    square = disc()[0]
    square[:, 40:] //= 2
    near, right = (conditions.apply(name, square).astype(int) for name in ("rotate89", "rotate90"))
    assert np.abs(near - right).mean() < 3


def test_grey_is_luma_and_scaling_does_not_alias():
    luma = PICTURE @ [0.299, 0.587, 0.114]
    assert np.abs(conditions.apply("gray", PICTURE) - luma).max() <= 0.51
    stripes = np.tile(np.array([0, 255], np.uint8), (40, 30))
    small = conditions.apply("scale0.25", stripes)
    assert small.shape == (10, 15)
    assert np.ptp(small[:, 2:-2]) <= 1
    assert conditions.magnification("scale0.5+grey+scale.5") == 0.25


def test_jumbling_moves_whole_blocks_by_picture_and_seed():
    def blocks(pixels):
        return [tile.tobytes() for row in np.split(pixels, 6) for tile in np.split(row, 6, axis=1)]

    def order(pixels, seed):
        whole = blocks(pixels[1:-1, 1:-1])
        return [whole.index(tile) for tile in blocks(conditions.apply("jumble6", pixels, seed))]

    assert sorted(order(PICTURE, 0)) == list(range(36)) != order(PICTURE, 0)
    assert order(PICTURE, 0) == order(PICTURE.copy(), 0) != order(PICTURE, 1)
    assert order(PICTURE, 0) != order(~PICTURE, 0)


@pytest.mark.parametrize("name", conditions.EDGE_MAPS)
def test_edge_maps_trace_an_outline_thinly_and_leave_blank_pictures_blank(name):
    picture, radius = disc()
    ink = conditions.apply(name, picture) < 160
    assert np.abs(radius[ink] - 25).max() < 2.5
    assert 0.8 < ink.sum() / (2 * np.pi * 25) < 1.5
    for shape in [(1, 1), (9, 7, 3), (40, 40)]:
        assert (conditions.apply(name, np.full(shape, 90, np.uint8)) == 255).all()


def test_mpb_sees_a_border_between_colours_of_one_lightness():
    picture = np.full((48, 48, 3), (200, 100, 100), np.uint8)
    picture[:, 24:] = (60, 160, 130)
    assert np.ptp(conditions.apply("grey", picture)) <= 3
    columns = np.nonzero(conditions.apply("mpb", picture) < 128)[1]
    assert len(columns) >= 48
    assert set(columns) <= {23, 24}


def test_half_disc_distances_match_their_definition():
    planes = np.random.default_rng(1).dirichlet(np.ones(4), (12, 12)).T.astype(np.float32).copy()
    y, x = np.mgrid[-3:4, -3:4]
    inside = (x * x + y * y <= 10) & (x * x + y * y > 0)
    for index, distance in enumerate(mpb.half_disc_distances(planes)):
        angle = (index - 0.5) * np.pi / 8
        half = inside & (x * np.cos(angle) + y * np.sin(angle) > 0)
        g, h = (
            ndimage.correlate(planes, side[None] / side.sum(), mode="nearest")
            for side in (half, inside & ~half)
        )
        np.testing.assert_allclose(distance, ((g - h) ** 2 / (g + h)).sum(axis=0) / 2, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("invert", "upside_down.*negative"),
        ("grey+sobol", "Did you mean 'sobel'"),
        ("scale0", "0.01 to 8"),
        ("jumble1", "2 to 64"),
        ("jumble64", "too small"),
    ],
)
def test_bad_conditions_are_explained(name, message):
    with pytest.raises(InputError, match=message):
        conditions.apply(name, PICTURE)


def test_own_folders_match_whatever_the_suffix_or_case(tmp_path):
    (tmp_path / "Coast").mkdir()
    for name in ("a.png", "b.png", "b.gif"):
        Image.fromarray(PICTURE).save(tmp_path / "Coast" / name)
    found = conditions.counterparts(["coast/A.jpg", "Coast/b.gif"], tmp_path)
    assert [path.name for path in found.values()] == ["a.png", "b.gif"]
    with pytest.raises(
        InputError, match=r"(?s)no version of coast/c\.jpg.*no single version of coast/b"
    ):
        conditions.counterparts(["coast/b.jpg", "coast/c.jpg"], tmp_path)


def test_noise_masks_fall_as_one_over_f():
    amplitude = np.abs(np.fft.fft2(masks.pink_noise(128, 128, seed=0)))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128)] * 2))
    slope = np.polyfit(np.log(frequency.flat[1:]), np.log(amplitude.flat[1:]), 1)[0]
    assert slope == pytest.approx(-1, abs=0.05)


def test_scrambled_masks_keep_the_spectrum_but_not_the_picture():
    picture = PICTURE // 4 + 96
    mask = masks.phase_scrambled(picture, seed=0)
    before, after = (np.abs(np.fft.fft2(pixels, axes=(0, 1))) for pixels in (picture, mask))
    assert np.abs(before - after).mean() < 0.03 * before[1:].mean()
    assert abs(np.corrcoef(picture.ravel(), mask.ravel())[0, 1]) < 0.1
