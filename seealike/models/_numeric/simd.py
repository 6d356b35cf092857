"""Short vectors for compiled loops that must keep their running sums in registers.

Numba vectorises only simple innermost loops. These are LLVM's generic vectors, so the same source
compiles to AVX, SSE or NEON. Arrays are C-contiguous, offsets count elements from their start, and
nothing checks bounds: callers pad their arrays to whole vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# Its own annotations wrongly make callers pass the typing context.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

LANES = 8


class Vector(types.Type):
    """Numba's type for `LANES` float32 values."""


_VECTOR = Vector("float32x8")
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, _FLOATS)  # type: ignore[no-untyped-call]


def whole(count: int, step: int = LANES) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // step) * step


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


def _holds_floats(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return (_VECTOR(array, types.intp), emit) if _holds_floats(array) else None


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, types.intp, _VECTOR), emit) if _holds_floats(array) else None


@intrinsic
def load_number(_: Any, array: Any, offset: Any) -> Any:
    """`load`, from float32 or uint8."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        if _holds_floats(array):
            return builder.load(address, align=4, typ=_FLOATS)
        address = builder.bitcast(address, _BYTES.as_pointer())
        return builder.uitofp(builder.load(address, align=1, typ=_BYTES), _FLOATS)

    return _VECTOR(array, types.intp), emit


@intrinsic
def transpose(_: Any, source: Any, at: Any, step: Any, target: Any, to: Any, stride: Any) -> Any:
    """Copy a square of float32: the vectors at `at + k * step` become the lanes of those at
    `to + k * stride`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def addresses(first: int) -> Any:
            array, start, gap = values[first : first + 3]
            for k in range(LANES):
                offset = builder.add(start, builder.mul(gap, gap.type(k)))
                yield _address(context, builder, types.void(signature.args[first]), [array, offset])

        rows = [builder.load(address, align=4, typ=_FLOATS) for address in addresses(0)]
        for bit in (1, 2, 4):  # Swap this bit of the row's number with that of the lane's.
            lows = [k ^ bit | LANES if k & bit else k for k in range(LANES)]
            masks = [_INTEGERS(lows), _INTEGERS([k | bit for k in lows])]
            rows = [
                builder.shuffle_vector(rows[k & ~bit], rows[k | bit], masks[bool(k & bit)])
                for k in range(LANES)
            ]
        for row, address in zip(rows, addresses(3), strict=True):
            builder.store(row, address, align=4)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start bringing this element into the cache. It may lie beyond the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        arguments = [address, *map(ir.IntType(32), (0, 2, 1))]  # To read, soon, as data.
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, arguments)

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _VECTOR(types.float32), emit


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors, fastmath=("nnan", "nsz"))


def _unary(name: str) -> Any:
    def typer(_: Any, vector: Any) -> Any:
        return _VECTOR(_VECTOR), lambda _, builder, __, values: _call(builder, name, *values)

    return intrinsic(typer)


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typer(_: Any, a: Any, b: Any) -> Any:
        return _VECTOR(_VECTOR, _VECTOR), lambda _, builder, __, values: emit(builder, *values)

    return intrinsic(typer)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    signature = _VECTOR(_VECTOR, _VECTOR, _VECTOR)
    return signature, lambda _, builder, __, values: _call(builder, "fmuladd", *values)


@intrinsic
def add_pair_products(_: Any, a: Any, b: Any, total: Any) -> Any:
    """On the vectors' bits: multiply each lane's two int16 and add both products to an int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        both = builder.mul(*(builder.sext(builder.bitcast(x, halves), wide) for x in values[:2]))
        even, odd = (
            builder.shuffle_vector(both, both, _INTEGERS(list(range(start, 2 * LANES, 2))))
            for start in (0, 1)
        )
        added = builder.add(builder.bitcast(values[2], _INTEGERS), builder.add(even, odd))
        return builder.bitcast(added, _FLOATS)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@intrinsic
def from_integers(_: Any, bits: Any) -> Any:
    """The int32 that `add_pair_products` left in each lane, as a float."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(builder.bitcast(values[0], _INTEGERS), _FLOATS)

    return _VECTOR(_VECTOR), emit


@intrinsic
def where_below(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where a < b, and `no` in the others."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR, _VECTOR), emit


@intrinsic
def lanes_below(_: Any, a: Any, b: Any) -> Any:
    """An integer with a bit set for each lane where a < b."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(LANES))
        return builder.zext(bits, cgutils.intp_t)

    return types.intp(_VECTOR, _VECTOR), emit


@intrinsic
def diagonal_bit(_: Any, corner: Any, beside: Any, other_beside: Any, centre: Any) -> Any:
    """For binary patterns: whether the bilinear sample towards a corner is at least the centre.

    That is so if corner + (sqrt(2) - 1) (beside + other_beside - 2 centre) >= centre, and
    27146 / 2^16 is close enough to decide every case exactly. Numba would widen this to 64 bits.
    """

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        short, wide = ir.IntType(16), ir.IntType(32)
        corner, beside, other, centre = (builder.zext(value, short) for value in values)
        sides = builder.sub(builder.add(beside, other), builder.add(centre, centre))
        part = builder.lshr(builder.mul(builder.sext(sides, wide), wide(27146)), wide(16))
        return builder.icmp_signed(">=", builder.add(corner, builder.trunc(part, short)), centre)

    return types.boolean(*[types.uint8] * 4), emit


def _across(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for bit in (4, 2, 1):
            swap = _INTEGERS([lane ^ bit for lane in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, swap))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return intrinsic(lambda _, vector: (types.float32(_VECTOR), emit))


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    # A compare and select would become a masked store, which is very slow on AMD processors.
    return _call(builder, "minnum", a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "maxnum", a, b)


sum_of_lanes = _across(lambda builder, a, b: builder.fadd(a, b))
least_lane = _across(_smaller)
greatest_lane = _across(_larger)
absolute = _unary("fabs")
root = _unary("sqrt")
minimum = _binary(_smaller)
maximum = _binary(_larger)


def _overload(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(symbol, Vector, Vector)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values)
    )


_overload(operator.add, "fadd")
_overload(operator.sub, "fsub")
_overload(operator.mul, "fmul")
_overload(operator.truediv, "fdiv")
