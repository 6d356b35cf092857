"""Colour: a histogram of the object's hues (after Swain & Ballard 1991)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.stimuli.framing import Framed

BINS = 11
_LEAST_SATURATION = 0.15


def hue_histogram(framed: Framed) -> NDArray[np.float32]:
    """1 x `BINS`, of unit length; zeros for a colourless object. Bin 0 is centred on red."""
    hue, saturation, _ = cv2.split(
        cv2.cvtColor(framed.pixels.astype(np.float32), cv2.COLOR_RGB2HSV)
    )
    place = hue[framed.mask & (saturation >= _LEAST_SATURATION)] * (BINS / 360)
    below = place.astype(np.intp)
    share = place - below
    bins, shares = np.append(below, below + 1) % BINS, np.append(1 - share, share)
    counts = np.bincount(bins, shares, BINS)
    return np.array([counts / (np.linalg.norm(counts) or 1)], np.float32)
