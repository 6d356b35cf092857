"""Tests against chance that hold however few or lopsided the data are."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from seealike.analysis.statistics.results import Floats

_ROUNDING = 1e-6  # Statistics are sums of answers. A constant model's differ only by rounding.
_VALUES_AT_ONCE = 2_000_000


def draws_for(models: int) -> int:
    """Enough that a p value can pass the correction for so many models with room to spare."""
    return max(999, 160 * models)


def null_draws(draw: Callable[[int], Floats], count: int, width: int) -> Floats:
    """`count` rows from `draw(rows)`, in blocks, as each row takes `width` values to make."""
    block = max(_VALUES_AT_ONCE // max(width, 1), 1)
    return np.concatenate([draw(min(block, count - done)) for done in range(0, count, block)])


def p_value(observed: float, null: Floats) -> float:
    """The share of the draws, and of the observation itself, that are at least as high as it.

    Beyond every draw, a gamma tail with their first three moments says how much smaller p is.
    """
    reached = np.count_nonzero(null >= observed - _ROUNDING)
    p = (reached + 1) / (len(null) + 1)
    if reached or not (spread := null.std()):
        return float(p)
    shape = 4 / max(np.mean(((null - null.mean()) / spread) ** 3), 0.05) ** 2
    z = (observed - null.mean()) / spread
    return float(min(p, special.gammaincc(shape, shape + z * math.sqrt(shape))))
