"""How every hot loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.cpython.unsafe import numbers

Function = TypeVar("Function", bound=Callable[..., Any])

lowest_bit: Any = numbers.trailing_zeros
"""The position of an integer's lowest set bit."""


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk. The loop runs without the GIL."""
    vectorisable = {"reassoc", "contract", "nsz", "arcp", "nnan"}
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=vectorisable)
    return cast(Function, jit(function))
