"""OpenCV's Canny edges with a 5 x 5 Sobel, pixel for pixel, in loops with no branches to guess."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models._numeric.compiled import compiled
from seealike.stimuli.decoding import Pixels

_WEAK, _STRONG = 1, 2
_TAN_22 = round(np.tan(np.pi / 8) * 2**15)


def canny(grey: Pixels, low: int, high: int) -> NDArray[np.bool_]:
    """Ridges of |gx| + |gy| above `low` that are connected to one above `high`."""
    gx, gy = (
        cv2.Sobel(grey, cv2.CV_16S, x, 1 - x, ksize=5, borderType=cv2.BORDER_REPLICATE)
        for x in (1, 0)
    )
    ridges = _ridges(gx, gy, low, high)
    _follow(ridges.ravel(), ridges.shape[1])
    return np.asarray(ridges[1:-1, 1:-1] == _STRONG)


@compiled
def _ridges(gx: NDArray[Any], gy: NDArray[Any], low: int, high: int) -> NDArray[np.uint8]:
    """Weak and strong maxima along the gradient, with an empty pixel all round."""
    height, width = gx.shape
    strength = np.zeros((height + 2, width + 2), np.int16)
    for y in range(height):
        for x in range(width):
            strength[y + 1, x + 1] = abs(gx[y, x]) + abs(gy[y, x])
    ridges = np.zeros(strength.shape, np.uint8)
    for y in range(height):
        above, row, below = strength[y], strength[y + 1], strength[y + 2]
        for x in range(width):
            across, down = np.int32(abs(gx[y, x])), np.int32(abs(gy[y, x]) << 15)
            level = down < np.int32(across * _TAN_22)
            steep = down > np.int32(across * (_TAN_22 + 2**16))
            rising = (gx[y, x] < 0) != (gy[y, x] < 0)
            here = row[x + 1]
            on_falling = (here > above[x]) & (here > below[x + 2])
            on_rising = (here > above[x + 2]) & (here > below[x])
            peak = level & (here > row[x]) & (here >= row[x + 2])
            peak |= steep & (here > above[x + 1]) & (here >= below[x + 1])
            peak |= ~level & ~steep & (rising & on_rising | ~rising & on_falling)
            weak, strong = peak & (here > np.int16(low)), peak & (here > np.int16(high))
            ridges[y + 1, x + 1] = np.uint8(weak) + np.uint8(strong)
    return ridges


@compiled
def _follow(ridges: NDArray[np.uint8], width: int) -> None:
    """Make every weak pixel strong that a chain of neighbours joins to a strong one."""
    around = np.array([-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1])
    queue, count, done = np.empty(len(ridges), np.uint32), 0, 0
    for here in range(len(ridges)):
        queue[np.uint64(count)] = here
        count += ridges[here] == _STRONG
    while done < count:
        centre = queue[np.uint64(done)]
        done += 1
        for k in range(8):
            neighbour = np.uint64(centre + around[k])
            weak = ridges[neighbour] & _WEAK
            queue[np.uint64(count)] = neighbour
            ridges[neighbour] += weak
            count += weak
