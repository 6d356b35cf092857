"""Shape: one log-polar histogram of the outline, about its centre (after Belongie et al. 2002)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from seealike.stimuli.framing import Framed

RINGS, SECTORS = 6, 16
_INNER, _OUTER = 0.35, 1.8  # The rings' range, in mean radii of the outline.
_TILTS = np.radians([0, -12, 12, -24, 24])
_POINTS = 300
_WHISKER = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def shape_contexts(framed: Framed) -> NDArray[np.float32]:
    """A histogram that sums to 1 for each view: as it stands first, then tilted and mirrored."""
    if not framed.mask.any():
        return np.zeros((1, RINGS * SECTORS), np.float32)
    points = outline(framed)
    radius = np.maximum(np.abs(points) / max(np.abs(points).mean(), 1e-9), _INNER)
    ring = np.clip(RINGS * np.log(radius / _INNER) / np.log(_OUTER / _INNER) - 0.5, 0, RINGS - 1)
    in_ring = np.maximum(0, 1 - np.abs(ring - np.arange(RINGS)[:, None]))

    turn = (np.angle(points) + _TILTS[:, None]) * SECTORS / (2 * np.pi)
    apart = np.abs(turn[..., None] % SECTORS - np.arange(SECTORS))
    in_sector = np.maximum(0, 1 - np.minimum(apart, SECTORS - apart))
    views = in_ring @ in_sector / len(points)
    mirrored = views[..., (SECTORS // 2 - np.arange(SECTORS)) % SECTORS]
    return np.concatenate([views, mirrored], dtype=np.float32).reshape(-1, RINGS * SECTORS)


def outline(framed: Framed) -> NDArray[np.complex128]:
    """Evenly spaced points on the outline, as x + iy from the centre of the object's area."""
    mask = framed.mask.view(np.uint8)
    # Antennae, threads and fur make an outline long, and one collection trims what another keeps.
    body = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _WHISKER)
    solid = body if body.sum() > 0.8 * mask.sum() else mask
    contours = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    loops = [contour[:, 0] @ np.array([1, 1j]) for contour in contours]
    along = np.concatenate([np.abs(loop - np.roll(loop, 1)) for loop in loops]).cumsum()
    picks = np.searchsorted(along, (np.arange(_POINTS) + 0.5) / _POINTS * along[-1])
    rows, columns = np.nonzero(solid)
    return np.asarray(np.concatenate(loops)[picks] - complex(columns.mean(), rows.mean()))
