"""Any image file or array, as 8-bit pixels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from seealike.errors import InputError
from seealike.files import StrPath

Pixels = NDArray[np.uint8]
"""Height x width for grey, or height x width x 3 for RGB."""

ImageLike = StrPath | Pixels

MAX_PIXELS = 150_000_000
Image.MAX_IMAGE_PIXELS = None  # `opened` applies MAX_PIXELS, with a message that names the file.


@contextmanager
def opened(path: StrPath) -> Iterator[Image.Image]:
    """Open an image by its content, whatever its suffix; any failure names the file."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS // 10**6} megapixels")
            yield image
    except UnidentifiedImageError:
        raise InputError(f"{path} cannot be read: it is not an image.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {reason}.") from None


def decode(image: ImageLike) -> Pixels:
    """The picture as a viewer would show it on white: upright, opaque, grey or RGB."""
    if not isinstance(image, str | os.PathLike):
        return _checked(np.asarray(image))
    with opened(image) as file:
        ImageOps.exif_transpose(file, in_place=True)
        return _flatten(file)


def _checked(pixels: Pixels) -> Pixels:
    if pixels.dtype != np.uint8 or not pixels.size or pixels.ndim not in (2, 3):
        raise InputError(
            f"An image must be a path or a uint8 array, not {pixels.dtype} of shape {pixels.shape}."
        )
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return np.ascontiguousarray(pixels)
    if pixels.shape[2] > 4:
        raise InputError(f"An image's channels come last, but its shape is {pixels.shape}.")
    return _flatten(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels))


def _flatten(image: Image.Image) -> Pixels:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow would clip these deep formats instead of scaling them.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
        return np.asarray(np.rint(values * (255 / white)).clip(0, 255), np.uint8)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image if image.mode == mode else image.convert(mode))
