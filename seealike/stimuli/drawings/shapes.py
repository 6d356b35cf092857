"""Outlines on a page of 100 x 100 units, as arrays of x + iy with y downwards.

Points are written as complex numbers too: 50 + 20j is halfway across and a fifth of the way down.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Shape = NDArray[Any]

_CIRCLE = np.exp(2j * np.pi * np.arange(48) / 48)


def toward(degrees: float) -> complex:
    """A step of one unit, clockwise from straight up."""
    return complex(-1j * np.exp(1j * np.radians(degrees)))


def polygon(*points: complex) -> Shape:
    return np.array(points, complex)


def blob(*points: complex) -> Shape:
    """The polygon with its corners cut until it is smooth. A repeated point stays sharp."""
    shape = polygon(*points)
    for _ in range(3):
        following = np.append(shape[1:], shape[0])
        shape = np.column_stack([3 * shape + following, shape + 3 * following]).ravel() / 4
    return shape


def symmetric(*left: complex) -> Shape:
    """A `blob` given by its left half, from top to bottom."""
    return blob(*left, *flipped(polygon(*left))[::-1])


def oval(centre: complex, across: float, down: float | None = None, tilt: float = 0) -> Shape:
    """An ellipse with these radii, turned clockwise by `tilt` degrees."""
    upright = across * _CIRCLE.real + 1j * (across if down is None else down) * _CIRCLE.imag
    return np.asarray(centre + upright * 1j * toward(tilt))


def box(top_left: complex, bottom_right: complex, corner: float = 1) -> Shape:
    size = bottom_right - top_left - 2 * corner * (1 + 1j)
    inner = np.repeat([size, 1j * size.imag, 0, size.real], 12)
    return np.asarray(top_left + corner * (1 + 1j + _CIRCLE) + inner)


def limb(start: complex, end: complex, radius: float, end_radius: float | None = None) -> Shape:
    """A rod with round ends."""
    rim = _CIRCLE * 1j * np.exp(1j * np.angle(end - start))
    far = radius if end_radius is None else end_radius
    return np.concatenate([start + radius * rim[:24], end + far * rim[24:]])


def arc(start: complex, control: complex, end: complex, radius: float, taper: float = 1) -> Shape:
    """A stroke that bends towards `control`, and ends `taper` times as thick as it starts."""
    t = np.linspace(0, 1, 14)
    middle = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
    heading = np.angle((1 - t) * (control - start) + t * (end - control))
    side = 1j * np.exp(1j * heading) * radius * (1 + (taper - 1) * t)
    return np.concatenate([middle + side, (middle - side)[::-1]])


def ring(centre: complex, across: float, down: float, width: float) -> Shape:
    outer, inner = oval(centre, across, down), oval(centre, across - width, down - width)
    return np.concatenate([outer, outer[:1], inner[:1], inner[::-1]])


def flipped(shape: Shape) -> Shape:
    """The mirror image about the middle of the page."""
    return 100 - shape.conj()


def pair(shape: Shape) -> list[Shape]:
    return [shape, flipped(shape)]


def area(shape: Shape) -> float:
    return float(abs(np.vdot(shape, np.append(shape[1:], shape[0])).imag) / 2)
