import cv2
import numpy as np
import pytest

from seealike.stimuli.drawings import plush
from seealike.stimuli.drawings.canvas import Canvas
from seealike.stimuli.framing import frame_object


@pytest.fixture(scope="module")
def bear():
    canvas = Canvas(np.random.default_rng(2))
    canvas.place(size=0.75)
    plush.teddy(canvas)
    return canvas.pixels


def on(backdrop, pixels):
    return np.where(pixels.min(axis=2, keepdims=True) == 255, backdrop, pixels).astype(np.uint8)


def cropped(pixels):
    rows, columns = np.nonzero(pixels.min(axis=2) < 240)
    return pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def shadowed(pixels):
    blot = cv2.ellipse(np.zeros((256, 256)), ((140, 215), (190, 30), 0), 1, -1)
    return on(255 - 80 * cv2.GaussianBlur(blot, (0, 0), 7)[..., None], pixels)


CHANGES = {
    "wide margins": lambda p: np.pad(p, ((30, 700), (500, 90), (0, 0)), constant_values=255),
    "no margin": cropped,
    "large": lambda p: cv2.resize(p, None, fx=5, fy=5),
    "small": lambda p: cv2.resize(p, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA),
    "transparent": lambda p: np.dstack([on(0, p), 255 * (p.min(axis=2) < 255).astype(np.uint8)]),
    "cream light": lambda p: (p * [0.96, 0.93, 0.86]).astype(np.uint8),
    "cream light and no margin": lambda p: (cropped(p) * [0.96, 0.93, 0.86]).astype(np.uint8),
    "uneven light": lambda p: (p * np.linspace(1, 0.82, 256)[:, None, None]).astype(np.uint8),
    "blue backdrop": lambda p: on([40, 90, 200], p),
    "shadow": shadowed,
    "caption": lambda p: cv2.putText(p.copy(), "shop", (4, 250), 0, 0.5, (0, 0, 0)),
    "ruled border": lambda p: cv2.rectangle(p.copy(), (0, 0), (255, 255), (60, 60, 60), 3),
    "off-white on white": lambda p: np.pad(
        (p * 0.93).astype(np.uint8), ((40, 40), (20, 90), (0, 0)), constant_values=255
    ),
    "recompressed": lambda p: cv2.imdecode(cv2.imencode(".jpg", p, [1, 35])[1], 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_only_the_object_decides_the_frame(bear, change):
    plain, changed = frame_object(bear, 96), frame_object(CHANGES[change](bear), 96)
    assert (plain.mask & changed.mask).sum() / (plain.mask | changed.mask).sum() > 0.92
    assert np.abs(plain.pixels.astype(int) - changed.pixels).mean() < 6


def test_the_object_is_centred_on_white_with_its_proportions():
    picture = np.full((300, 500), 240, np.uint8)
    picture[20:60, 300:380] = 90
    framed = frame_object(picture, 100)
    np.testing.assert_allclose(
        cv2.boundingRect(framed.mask.view(np.uint8)), (5, 27, 90, 45), atol=2
    )
    assert framed.pixels.shape == (100, 100, 3)
    assert (framed.pixels[:20] == 255).all()


@pytest.mark.parametrize("level", [255, 235])
def test_a_blank_picture_has_no_object(level):
    assert not frame_object(np.full((50, 70), level, np.uint8)).mask.any()


def test_a_picture_without_a_backdrop_is_kept_whole():
    noise = np.random.default_rng(0).integers(0, 200, (80, 80, 3), dtype=np.uint8)
    assert frame_object(noise, 100).mask.sum() == 90 * 90


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (2000, 2), (3, 3, 3), (7, 5, 4)])
def test_any_size_is_framed(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    assert frame_object(pixels, 32).pixels.shape == (32, 32, 3)
