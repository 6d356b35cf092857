"""Conditions by name: what is done to a picture before a person or a model sees it.

A name is one step (`rotate90`), or steps joined by `+` and applied in order (`grey+jumble6`).
The result depends only on the name, the picture's pixels and the seed.
"""

import math
import re
import zlib
from collections.abc import Callable, Container, Iterable
from pathlib import Path

import numpy as np

from seealike.errors import InputError, suggestion
from seealike.files import StrPath
from seealike.stimuli import transforms
from seealike.stimuli.decoding import MAX_PIXELS, ImageLike, Pixels, decode
from seealike.stimuli.matching import match
from seealike.stimuli.sets import find_images

ORIGINAL = "original"
EDGE_MAPS = ("sobel", "prewitt", "roberts", "log", "canny", "mpb")
EDGE_MAP_SIZE = 800
"""Larger pictures shrink to this first, since one-pixel lines would fade when shrunk later."""

_PLAIN: dict[str, Callable[[Pixels], Pixels]] = {
    ORIGINAL: lambda pixels: pixels,
    "grey": transforms.grey,
    "negative": lambda pixels: ~pixels,
    "upside_down": lambda pixels: pixels[::-1],
    "mirror": lambda pixels: pixels[:, ::-1],
}
_RANGES = {"rotate": (-360, 360), "scale": (0.01, 8), "jumble": (2, 64)}
_SPELLINGS = {"": ORIGINAL, "gray": "grey"}
_EXAMPLES = (*_PLAIN, "rotate90", "scale0.5", "jumble6", *EDGE_MAPS)


def apply(name: str, image: ImageLike, seed: int = 0) -> Pixels:
    """The picture under the named condition. Edge maps are dark lines on white, like drawings.

    Parameters
    ----------
    name : steps joined by `+`.
    image : a path or a uint8 array.
    seed : for steps that are random, such as `jumble6`.

    Examples
    --------
    >>> pixels = apply("grey+rotate90", "scenes/coast/1.jpg")
    """
    pixels = decode(image)
    for step, amount in steps(name):
        if step == "rotate":
            pixels = transforms.rotate(pixels, amount)
        elif step == "scale":
            if pixels.shape[0] * pixels.shape[1] * amount**2 > MAX_PIXELS:
                raise InputError(f"'{name}' would make more than {MAX_PIXELS // 10**6} megapixels.")
            pixels = transforms.scale(pixels, amount)
        elif step == "jumble":
            random = np.random.default_rng([seed, zlib.crc32(pixels.tobytes())])
            pixels = transforms.jumble(pixels, int(amount), random)
        elif step in EDGE_MAPS:
            pixels = _edge_map(step, transforms.shrink(pixels, EDGE_MAP_SIZE))
        else:
            pixels = _PLAIN[step](pixels)
        pixels = np.ascontiguousarray(pixels)
    return pixels


def steps(name: str) -> list[tuple[str, float]]:
    """A condition's steps and their amounts. An unknown name raises an InputError."""
    return [_step(part.strip().lower()) for part in name.split("+")]


def spelling(name: str) -> str:
    """One spelling for all the names of a condition, and "" for no change."""
    changes = [(step, amount) for step, amount in steps(name) if step != ORIGINAL]
    return "+".join(f"{step}{amount:.12g}" if step in _RANGES else step for step, amount in changes)


def magnification(name: str) -> float:
    """How large the condition's picture is on a screen, where the original's size is 1."""
    return math.prod(amount for step, amount in steps(name) if step == "scale")


def source_and_steps(name: str, folders: Container[str]) -> tuple[str, str]:
    """Split off a first step that names one of the user's own `folders`; else that part is ""."""
    first, _, rest = name.partition("+")
    return (first.strip(), rest) if first.strip() in folders else ("", name)


def counterparts(stimuli: Iterable[str], folder: StrPath) -> dict[str, Path]:
    """Each stimulus's version in a user's own folder: the same path, with any suffix or case."""
    images = find_images(folder)
    found = match(stimuli, images, any_suffix=True).require(folder, "version of")
    return {name: images[file] for name, file in found.items()}


def _step(text: str) -> tuple[str, float]:
    text = _SPELLINGS.get(text, text)
    if text in _PLAIN or text in EDGE_MAPS:
        return text, 0
    if found := re.fullmatch(r"(rotate|scale)(-?\d*\.?\d+)|(jumble)(\d+)", text):
        step, amount = found[1] or found[3], float(found[2] or found[4])
        low, high = _RANGES[step]
        if not low <= amount <= high:
            raise InputError(f"In the condition '{text}', {step} takes {low} to {high}.")
        return step, amount
    if text.startswith("inver"):
        raise InputError(
            f"The condition '{text}' has two meanings: write 'upside_down' to swap top and "
            "bottom, or 'negative' to swap light and dark."
        )
    hint = suggestion(text, _EXAMPLES) or f" Some that exist: {', '.join(_EXAMPLES)}."
    raise InputError(f"There is no condition '{text}'.{hint}")


def _edge_map(detector: str, pixels: Pixels) -> Pixels:
    from seealike.stimuli import edges, mpb  # OpenCV is slow to load, and most studies need none.

    ink = mpb.boundary_strength(pixels) if detector == "mpb" else edges.DETECTORS[detector](pixels)
    paper: Pixels = ~np.rint(ink * np.float32(255)).astype(np.uint8)
    return paper
