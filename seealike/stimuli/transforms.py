"""Changes of a picture's geometry and colour. None alters its input."""

import numpy as np
from PIL import Image

from seealike.errors import InputError
from seealike.stimuli.decoding import Pixels

MID_GREY = 128


def grey(pixels: Pixels) -> Pixels:
    """Luma, by the weights of ITU-R 601."""
    return pixels if pixels.ndim == 2 else np.array(Image.fromarray(pixels).convert("L"))


def rotate(pixels: Pixels, degrees: float) -> Pixels:
    """Turn clockwise. Right angles are exact; others keep the frame and leave grey corners."""
    if degrees % 90 == 0:
        return np.rot90(pixels, -int(degrees // 90))
    corners = MID_GREY if pixels.ndim == 2 else (MID_GREY,) * 3
    turned = Image.fromarray(pixels).rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=corners)
    return np.array(turned)


def scale(pixels: Pixels, factor: float) -> Pixels:
    """Resize both sides by `factor`: bicubic, and free of aliasing when shrinking."""
    height, width = (max(1, round(side * factor)) for side in pixels.shape[:2])
    return np.array(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))


def shrink(pixels: Pixels, longest: int) -> Pixels:
    """Scale down, if need be, until no side exceeds `longest`."""
    factor = longest / max(pixels.shape[:2])
    return scale(pixels, factor) if factor < 1 else pixels


def jumble(pixels: Pixels, blocks: int, random: np.random.Generator) -> Pixels:
    """Shuffle a `blocks` x `blocks` grid, after cropping the few pixels that fill no block."""
    height, width = pixels.shape[0] // blocks, pixels.shape[1] // blocks
    if not height or not width:
        raise InputError(
            f"A picture of {pixels.shape[1]} x {pixels.shape[0]} pixels is too small to cut "
            f"into {blocks} x {blocks} blocks."
        )
    top, left = pixels.shape[0] % blocks // 2, pixels.shape[1] % blocks // 2
    kept = pixels[top : top + blocks * height, left : left + blocks * width]
    grid = kept.reshape(blocks, height, blocks, width, -1).swapaxes(1, 2)
    order = random.permutation(blocks**2)
    while (np.diff(order) > 0).all():  # One 2 x 2 picture in 24 would otherwise stay whole.
        order = random.permutation(blocks**2)
    shuffled = grid[np.divmod(order.reshape(blocks, blocks), blocks)]
    return shuffled.swapaxes(1, 2).reshape(kept.shape)
