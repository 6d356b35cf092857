"""3 x 3 convolutions with a quarter of the multiplications: F(4 x 4, 3 x 3) of Lavin & Gray 2016.

Each 6 x 6 tile of the input is transformed, multiplied by the transformed weights as 36 matrix
products over the channels, and transformed back to 4 x 4 outputs. Maps have their channels last, in
whole vectors.
"""

from typing import Any

import numpy as np

from seealike.models._numeric.arrays import Floats
from seealike.models._numeric.compiled import compiled
from seealike.models._numeric.simd import LANES, load, splat, store

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24


def transformed_weights(weights: Floats) -> Floats:
    """From outputs x inputs x 3 x 3 to 36 x outputs x inputs."""
    products = np.kron(_G, _G) @ weights.reshape(-1, 9).T
    return np.asarray(products, np.float32).reshape(36, *weights.shape[:2])


@compiled
def to_tiles(maps: Floats) -> Floats:
    """From pictures x height x width x channels, padded with zeros, to tiles x 36 x channels."""
    count, height, width, channels = maps.shape
    down, across = (height + 3) // 4, (width + 3) // 4
    tiles = np.empty((count * down * across, 36, channels), np.float32)
    square = np.empty((36, LANES), np.float32)
    for tile in range(len(tiles)):
        picture, top, left = tile // (down * across), tile // across % down * 4, tile % across * 4
        for channel in range(0, channels, LANES):
            for row in range(6):
                for column in range(6):
                    y, x = top + row - 1, left + column - 1
                    value = splat(0.0)
                    if 0 <= y < height and 0 <= x < width:
                        value = load(
                            maps, ((picture * height + y) * width + x) * channels + channel
                        )
                    store(square, (6 * row + column) * LANES, value)
            for column in range(6):
                _spread(square, column * LANES, 6 * LANES, square, column * LANES, 6 * LANES)
            for row in range(6):
                place = (36 * tile + 6 * row) * channels + channel
                _spread(square, 6 * row * LANES, LANES, tiles, place, channels)
    return tiles


@compiled
def from_tiles(tiles: Floats, bias: Floats, count: int, height: int, width: int) -> Floats:
    """From tiles x 36 x channels to pictures x height x width x channels."""
    channels = len(bias)
    down, across = (height + 3) // 4, (width + 3) // 4
    maps = np.empty((count, height, width, channels), np.float32)
    square = np.empty((24, LANES), np.float32)
    for tile in range(len(tiles)):
        picture, top, left = tile // (down * across), tile // across % down * 4, tile % across * 4
        for channel in range(0, channels, LANES):
            for column in range(6):
                place = (36 * tile + column) * channels + channel
                _gather(tiles, place, 6 * channels, square, column * LANES, 6 * LANES)
            for row in range(min(4, height - top)):
                _gather(square, 6 * row * LANES, LANES, square, 6 * row * LANES, LANES)
                place = ((picture * height + top + row) * width + left) * channels + channel
                for column in range(min(4, width - left)):
                    value = load(square, (6 * row + column) * LANES) + load(bias, channel)
                    store(maps, place + column * channels, value)
    return maps


@compiled
def _six(source: Floats, start: int, step: int) -> tuple[Any, Any, Any, Any, Any, Any]:
    return (
        load(source, start),
        load(source, start + step),
        load(source, start + 2 * step),
        load(source, start + 3 * step),
        load(source, start + 4 * step),
        load(source, start + 5 * step),
    )


@compiled
def _spread(source: Floats, start: int, step: int, target: Floats, first: int, stride: int) -> None:
    a, b, c, d, e, f = _six(source, start, step)
    two, four, five = splat(2.0), splat(4.0), splat(5.0)
    store(target, first, four * a - five * c + e)
    store(target, first + stride, (e - four * c) + (d - four * b))
    store(target, first + 2 * stride, (e - four * c) - (d - four * b))
    store(target, first + 3 * stride, (e - c) + two * (d - b))
    store(target, first + 4 * stride, (e - c) - two * (d - b))
    store(target, first + 5 * stride, four * b - five * d + f)


@compiled
def _gather(source: Floats, start: int, step: int, target: Floats, first: int, stride: int) -> None:
    a, b, c, d, e, f = _six(source, start, step)
    store(target, first, a + (b + c) + (d + e))
    store(target, first + stride, (b - c) + splat(2.0) * (d - e))
    store(target, first + 2 * stride, (b + c) + splat(4.0) * (d + e))
    store(target, first + 3 * stride, (b - c) + splat(8.0) * (d - e) + f)
