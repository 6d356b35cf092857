"""How every hot loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba.extending

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk. The loop runs without the GIL."""
    vectorisable = {"reassoc", "contract", "nsz", "arcp", "nnan"}
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=vectorisable)
    return cast(Function, jit(function))


def intrinsic(typer: Callable[..., Any]) -> Any:
    """Numba's `intrinsic`, whose own annotations wrongly make callers pass the typing context."""
    return numba.extending.intrinsic(typer)
