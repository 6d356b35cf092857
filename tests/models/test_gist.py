import numpy as np
import pytest
from scipy.fft import fft2, fftfreq, ifft2

from seealike import models
from seealike.models.descriptors.whitening import whiten
from tests.models.pictures import relative_error, scene


def plain_whiten(grey, cutoff, floor):
    padded = np.pad(np.log1p(grey), 5, "symmetric")
    fy, fx = (fftfreq(size, 1 / size) for size in padded.shape)
    gain = np.exp(-np.log(2) * (fy[:, None] ** 2 + fx**2) / cutoff**2)
    detail = padded - ifft2(fft2(padded) * gain).real
    return (detail / (floor + np.sqrt(abs(ifft2(fft2(detail**2) * gain)))))[5:-5, 5:-5]


def plain_gist(pixels, padding):
    image = plain_whiten(pixels / 255, 4, 0.2)
    image = np.pad(np.pad(image, (padding, 0), "symmetric"), (0, padding), "reflect")
    spectrum, f, inner = fft2(image), fftfreq(len(image)), slice(padding, padding + 256)
    radius, angle = np.hypot(f[:, None], f), np.arctan2(f[:, None], f)
    for scale, turn in np.ndindex(4, 8):
        apart = (angle + turn * np.pi / 8 + np.pi) % (2 * np.pi) - np.pi
        gain = np.exp(-3.5 * (radius * 1.85**scale / 0.3 - 1) ** 2 - 2 * np.pi * apart**2)
        yield abs(ifft2(spectrum * gain))[inner, inner].reshape(4, 64, 4, 64).mean(axis=(1, 3)).T


@pytest.mark.parametrize("shape", [(90, 141), (3, 8)])
def test_whitening_matches_the_fourier_definition(shape):
    grey = scene(*shape) / np.float32(255)
    assert relative_error(whiten(grey, 2, 0.1), plain_whiten(grey.astype(float), 2, 0.1)) < 1e-3


@pytest.mark.parametrize(("name", "padding"), [("gist", 0), ("gist_padding", 38)])
def test_gist_is_within_a_percent_of_full_transforms(name, padding):
    checkerboard = (255 * ((np.indices((256, 256)) // 8).sum(axis=0) % 2)).astype(np.uint8)
    images = [scene(256, 256), checkerboard]
    for image, found in zip(images, models.get(name).transform(images), strict=True):
        assert relative_error(found, list(plain_gist(image, padding))) < 0.01


@pytest.mark.parametrize("photo", ["astronaut", "camera"])
@pytest.mark.parametrize(("name", "key"), [("gist", "gist"), ("gist_padding", "gistPadding")])
def test_gist_is_within_a_percent_of_the_authors_code(data, photo, name, key):
    found = models.get(name).transform([data / f"reference/{photo}_256.png"])
    with np.load(data / "reference/vectors.npz") as reference:
        assert relative_error(found, reference[f"{photo}_{key}"]) < 0.01
