"""Small image sets for the tests of models as observers."""

import numpy as np
from PIL import Image


def blotches(seed, side=48, tint=(0, 0, 0)):
    """A smooth random picture, unlike that of any other seed."""
    coarse = np.random.default_rng(seed).integers(40, 180, (12, 12, 3)) + tint
    return np.array(Image.fromarray(coarse.astype(np.uint8)).resize((side, side), Image.BICUBIC))


def tinted_set(folder, per_class=12, strength=40, first_seed=0):
    """Three classes that differ only in their mean colour."""
    for channel, name in enumerate(["red", "green", "blue"]):
        (folder / name).mkdir(parents=True)
        for index in range(per_class):
            seed = first_seed + channel * per_class + index
            pixels = blotches(seed, tint=np.eye(3)[channel] * strength)
            Image.fromarray(pixels).save(folder / name / f"{index:02}.png")
    return folder


def mean_colour(pixels):
    return pixels.mean(axis=(0, 1))
