"""Histograms of the angles and lengths of an image's straight edges."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.models.compiled import compiled
from seealike.models.descriptors.base import Descriptor
from seealike.models.picture import Picture
from seealike.stimuli.decoding import Pixels

ANGLES = 200
LENGTHS = 30
DIRECTIONS = 8
STRAIGHT = 200
"""The least ratio of a line's variance along itself to its variance across."""

_BORDER = 2
_TANGENTS = np.tan(np.radians(np.arange(11.25, 90, 22.5))).astype(np.float32)


def _smoothing(bins: int, taps: int, sigma: float, circular: bool) -> NDArray[Any]:
    kernel = cv2.getGaussianKernel(taps, sigma).ravel()
    shifts = np.arange(taps) - taps // 2
    rows = (np.roll(np.eye(bins), k, axis=1) if circular else np.eye(bins, k=k) for k in shifts)
    return np.asarray(sum(weight * row for weight, row in zip(kernel, rows, strict=True)))


_SMOOTH_ANGLES = _smoothing(ANGLES, 15, 3, circular=True)
_SMOOTH_LENGTHS = _smoothing(LENGTHS, 7, 1.5, circular=False)


class LineHist(Descriptor):
    """200 angle bins, with horizontal in the middle, then 30 bins of the root of the length."""

    name = "line_hist"
    dimension = ANGLES + LENGTHS
    kernel = "intersection"
    citation = "Kosecka & Zhang 2002"
    departures = ("Only outer contours are traced, not those of holes.",)

    def describe(self, picture: Picture) -> NDArray[Any]:
        grey = picture.grey8()
        degrees, pixels, straightness = find_lines(grey).T
        lengths = pixels * 800 / max(grey.shape)
        weights = lengths * np.sqrt(np.minimum(straightness, 800)) / grey.size**0.25
        # Rounding first keeps exactly vertical, diagonal and horizontal lines in their own bins.
        angle_bins = np.round((degrees + 90) * ANGLES / 180, 6).astype(int) % ANGLES
        length_bins = np.minimum((np.sqrt(lengths) + 0.5).astype(int), LENGTHS) - 1
        return np.concatenate(
            [
                _SMOOTH_ANGLES @ np.bincount(angle_bins, weights, ANGLES),
                _SMOOTH_LENGTHS @ np.bincount(length_bins, weights, LENGTHS),
            ]
        )


def find_lines(grey: Pixels) -> NDArray[np.float64]:
    """Lines x (degrees anticlockwise from horizontal, -90 to 90; length in px; straightness)."""
    blurred = cv2.GaussianBlur(grey, (5, 5), 1, borderType=cv2.BORDER_CONSTANT)
    edges = cv2.Canny(blurred, 200, 500, apertureSize=5)
    edges[:_BORDER] = edges[-_BORDER:] = edges[:, :_BORDER] = edges[:, -_BORDER:] = 0
    taps = cv2.getGaussianKernel(5, 1.5, cv2.CV_32F)
    smooth = cv2.sepFilter2D(grey, cv2.CV_32F, taps, taps, borderType=cv2.BORDER_CONSTANT)
    places = np.flatnonzero(edges.view(np.bool_))
    directions = _directions(smooth.ravel(), grey.shape[1], places)
    fewest = 0.02 * np.hypot(*grey.shape) / 0.52
    return _trace(places, directions, grey.shape[0], grey.shape[1], fewest)


@compiled
def _directions(smooth: NDArray[Any], width: int, places: NDArray[np.intp]) -> NDArray[np.uint8]:
    """The Sobel gradient's direction at each place: k for 22.5 (k + 1) degrees, modulo 180."""
    directions = np.empty(len(places), np.uint8)
    for index in range(len(places)):
        here = places[index]
        up, down = here - width, here + width
        falling, rising = smooth[down + 1] - smooth[up - 1], smooth[up + 1] - smooth[down - 1]
        gx = falling + rising + 2 * (smooth[here + 1] - smooth[here - 1])
        gy = falling - rising + 2 * (smooth[down] - smooth[up])
        steps = 0
        for k in range(len(_TANGENTS)):
            steps += abs(gy) > _TANGENTS[k] * abs(gx)
        directions[index] = ((steps if gx * gy >= 0 else -steps) - 1) % DIRECTIONS
    return directions


@compiled
def _trace(
    places: NDArray[np.intp], directions: NDArray[np.uint8], height: int, width: int, fewest: float
) -> NDArray[np.float64]:
    """For each direction, outline each connected run of unused edge pixels that nearly have it."""
    around = np.array([1, width + 1, width, width - 1, -1, -width - 1, -width, -width + 1])
    # A pixel's bits say in which directions' turns it has yet to be visited.
    waiting = np.zeros(height * width, np.uint8)
    for index in range(len(places)):
        three = 0b111 << (directions[index] + DIRECTIONS - 1) % DIRECTIONS
        waiting[places[index]] = (three | three >> DIRECTIONS) & 0xFF
    contour = np.empty(4 * len(places) + 1, np.intp)
    stack = np.empty(len(places) + 1, np.intp)
    lines = np.empty((len(places) + 1, 3))
    found = 0

    for direction in range(DIRECTIONS):
        bit = 1 << direction
        for start in places:
            if not waiting[start] & bit:
                continue
            # Walk clockwise round the run, until the first step comes up again.
            here, heading, points = start, 7, 0
            while True:
                turns = 0
                while turns < 8 and not waiting[here + around[heading]] & bit:
                    heading, turns = (heading + 1) & 7, turns + 1
                if points > 1 and here == start and here + around[heading] == contour[1]:
                    break
                contour[points] = here
                points += 1
                if turns == 8:
                    break
                here, heading = here + around[heading], (heading + 6) & 7

            stack[0], pending = start, 1
            waiting[start] ^= bit
            while pending:
                pending -= 1
                here = stack[pending]
                for k in range(8):
                    neighbour = here + around[k]
                    stack[pending] = neighbour
                    pending += waiting[neighbour] >> direction & 1
                    waiting[neighbour] &= ~bit

            if points > fewest:
                lines[found, 0], lines[found, 1], lines[found, 2] = _fit(contour[:points], width)
                if lines[found, 2] >= STRAIGHT:
                    found += 1
                    for index in range(points):
                        waiting[contour[index]] = 0
    return lines[:found]


@compiled
def _fit(contour: NDArray[np.intp], width: int) -> tuple[float, float, float]:
    top, left = bottom, right = divmod(contour[0], width)
    sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0
    for place in contour:
        y, x = divmod(place, width)
        bottom, left, right = max(bottom, y), min(left, x), max(right, x)
        sum_x, sum_y = sum_x + x, sum_y + y
        sum_xx, sum_xy, sum_yy = sum_xx + x * x, sum_xy + x * y, sum_yy + y * y
    # In integers, so that a perfectly straight line has exactly no width.
    xx = float(len(contour) * sum_xx - sum_x * sum_x)
    xy = float(len(contour) * sum_xy - sum_x * sum_y)
    yy = float(len(contour) * sum_yy - sum_y * sum_y)
    major = (xx + yy + np.hypot(xx - yy, 2 * xy)) / 2
    flat = xx == 0 or yy == 0 or xx == yy == abs(xy)
    straightness = 1600.0 if flat else major * major / (xx * yy - xy * xy)
    degrees = np.degrees(np.arctan2(-2 * xy, xx - yy)) / 2
    return degrees, np.hypot(right - left + 1, bottom - top + 1), straightness
