"""Any image file or array, as 8-bit pixels."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from seealike.errors import InputError
from seealike.files import StrPath

Pixels = NDArray[np.uint8]
"""Height x width for grey, or height x width x 3 for RGB."""

ImageLike = StrPath | Pixels

MAX_PIXELS = 150_000_000
Image.MAX_IMAGE_PIXELS = None  # `opened` applies MAX_PIXELS, with a message that names the file.
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

_HUGE_PIXELS = 25_000_000
_one_huge_picture = threading.RLock()  # So that memory does not grow with the number of cores.
_STRIP_PIXELS = 2_000_000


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
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or str(error).strip()
        raise InputError(f"{path} cannot be read: {reason}.") from None


def decode(image: ImageLike) -> Pixels:
    """The picture as a viewer would show it on white: upright, opaque, grey or RGB."""
    if not isinstance(image, str | os.PathLike):
        return _checked(np.asarray(image))
    with opened(image) as file, _alone(file), closing(file):
        ImageOps.exif_transpose(file, in_place=True)
        return _flatten(file)


def alone_if_huge(path: StrPath) -> AbstractContextManager[object]:
    """Lets one thread at a time work on a huge picture. `decode` may be called within it."""
    with opened(path) as file:
        return _alone(file)


def _alone(file: Image.Image) -> AbstractContextManager[object]:
    return _one_huge_picture if file.width * file.height > _HUGE_PIXELS else nullcontext()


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
    """Converts strip by strip, since each step of a conversion copies what it is given."""
    white = 65535 if image.mode != "F" else 1 if _brightest(image) <= 1 else 255
    if image.width * image.height <= _STRIP_PIXELS:
        return _eight_bits(image, white)
    channels = _eight_bits(image.crop((0, 0, 1, 1)), white).shape[2:]
    pixels = np.empty((image.height, image.width, *channels), np.uint8)
    for top, strip in _strips(image):
        pixels[top : top + strip.height] = _eight_bits(strip, white)
    return pixels


def _strips(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    height = max(_STRIP_PIXELS // image.width, 1)
    for top in range(0, image.height, height):
        yield top, image.crop((0, top, image.width, min(top + height, image.height)))


def _brightest(image: Image.Image) -> float:
    return max(float(np.nan_to_num(np.asarray(strip)).max()) for _, strip in _strips(image))


def _eight_bits(image: Image.Image, white: int) -> Pixels:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow would clip these deep formats instead of scaling them.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        return np.asarray(np.rint(values * (255 / white)).clip(0, 255), np.uint8)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image if image.mode == mode else image.convert(mode))
