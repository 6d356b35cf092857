import tracemalloc

import numpy as np
import pytest
from PIL import Image

from seealike.errors import InputError
from seealike.stimuli import decoding
from seealike.stimuli.decoding import decode


@pytest.mark.parametrize("suffix", [".heic", ".heif"])
def test_a_phone_picture_is_read_upright(tmp_path, suffix):
    pixels = np.zeros((64, 128, 3), np.uint8)
    pixels[:, :64] = 250, 10, 10
    exif = Image.Exif()
    exif[0x0112] = 6  # Taken with the phone turned: its left edge is the top.
    path = tmp_path / f"phone{suffix}"
    Image.fromarray(pixels).save(path, exif=exif.tobytes(), quality=95)
    found = decode(path)
    assert found.shape == (128, 64, 3)
    assert found[20, 32, 0] > 240 and found[100, 32, 0] < 15
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="phone"):
        decode(path)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16", "F"])
def test_strips_give_the_same_pixels_as_the_whole(tmp_path, monkeypatch, mode):
    noise = np.random.default_rng(0).integers(0, 256, (37, 20, 4), np.uint8)
    noise[:10] = 0  # A dark strip must not be scaled by its own brightest value.
    image = Image.fromarray(noise)
    image = image.convert("L").convert(mode) if mode in ("I;16", "F") else image.convert(mode)
    path = tmp_path / ("a.png" if mode == "P" else "a.tif")
    image.save(path)
    whole = decode(path)
    monkeypatch.setattr(decoding, "_STRIP_PIXELS", 100)
    np.testing.assert_array_equal(decode(path), whole)


def test_a_large_picture_is_not_copied_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_STRIP_PIXELS", 20_000)
    Image.new("I;16", (1000, 1000), 65535).save(tmp_path / "a.png")
    tracemalloc.start()
    pixels = decode(tmp_path / "a.png")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pixels.min() == 255 and peak < 2 * pixels.nbytes
