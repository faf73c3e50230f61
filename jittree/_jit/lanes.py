"""Lanes: eight floats that compiled code computes on at once.

A formula written for one candidate split scores eight when it is handed lanes, whatever loops it
has. Lanes support `+ - * /`, `abs`, comparisons and the functions here, and mix with plain
numbers. In Python the same functions take floats, so a formula runs there unchanged.
"""

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from jittree._jit.compiler import declare_call
from jittree._jit.span import SpanType, element_pointer, make_span

N_LANES = 8
Lanes = Any  # a float in Python

_INT32 = ir.IntType(32)
_FLOATS, _INTS, _BITS = (
    ir.VectorType(kind, N_LANES) for kind in (ir.DoubleType(), ir.IntType(64), ir.IntType(1))
)


class _LanesType(types.Type):
    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Number) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


class _MaskType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Boolean) else None


_lanes, _mask = _LanesType("lanes"), _MaskType("mask")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
register_model(_MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BITS))


@lower_cast(types.Number, _LanesType)
@lower_cast(types.IntegerLiteral, _LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, types.float64)
    first = builder.insert_element(_FLOATS(ir.Undefined), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, N_LANES)(None))


@lower_cast(types.Boolean, _MaskType)
def _broadcast_truth(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return builder.select(value, _BITS([1] * N_LANES), _BITS(None))


def _define(function: Any, signature: Any, build: Callable[..., Any], own: bool = True) -> Any:
    """Compile `function` with `build`. Python's own operators are taken over for lanes only."""
    declare_call(function, lambda args: signature if own or {_lanes, _mask} & {*args} else None)
    lower_builtin(function, *map(type, signature.args))(
        lambda context, builder, _, args: build(builder, *args)
    )
    return function


def _llvm(name: str, result: Any = _FLOATS) -> Callable[..., Any]:
    def build(builder: Any, *args: Any) -> Any:
        shape = ir.FunctionType(result, [arg.type for arg in args])
        symbol = f"llvm.{name}.v{N_LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, symbol), args)

    return build


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _selection(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


_UNARY, _BINARY = _lanes(_lanes), _lanes(_lanes, _lanes)
for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _BINARY, _arithmetic(_code), own=False)
    _define(getattr(operator, "i" + _name), _BINARY, _arithmetic(_code), own=False)
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _name), _mask(_lanes, _lanes), _comparison(_code), own=False)
_define(operator.and_, _mask(_mask, _mask), lambda builder, a, b: builder.and_(a, b), own=False)
_define(operator.neg, _UNARY, lambda builder, a: builder.fneg(a), own=False)
_define(abs, _UNARY, _llvm("fabs"), own=False)

# Each of these gives the second argument where the first is NaN.
larger = _define(lambda a, b: a if a > b else b, _BINARY, _selection(">"))
smaller = _define(lambda a, b: a if a < b else b, _BINARY, _selection("<"))

where = _define(
    lambda condition, a, b: a if condition else b,
    _lanes(_mask, _lanes, _lanes),
    lambda builder, *args: builder.select(*args),
)
as_lanes = _define(lambda x: x, _UNARY, lambda builder, x: x)
sqrt = _define(lambda x: math.sqrt(x), _UNARY, _llvm("sqrt"))
floor = _define(lambda x: float(math.floor(x)), _UNARY, _llvm("floor"))
largest = _define(lambda x: x, types.float64(_lanes), _llvm("vector.reduce.fmax", ir.DoubleType()))
lane_numbers = _define(
    lambda: 0.0, _lanes(), lambda builder: _FLOATS([*map(float, range(N_LANES))])
)


def _bits_of(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(N_LANES)), ir.IntType(64))


count_true = _define(
    lambda mask: int(mask),
    types.int64(_mask),
    lambda builder, mask: builder.ctpop(_bits_of(builder, mask)),
)
# N_LANES or more where no lane is true.
first_true = _define(
    lambda mask: 0 if mask else N_LANES,
    types.int64(_mask),
    lambda builder, mask: builder.cttz(_bits_of(builder, mask), cgutils.false_bit),
)


def _bit_pattern(x: float) -> int:
    return struct.unpack("q", struct.pack("d", x))[0]


def _biased_exponent(builder: Any, x: Any) -> Any:
    # The offset carries into the exponent where the mantissa is √2 or more.
    offset = _INTS([_bit_pattern(1.0) - _bit_pattern(math.sqrt(0.5))] * N_LANES)
    return builder.lshr(builder.add(builder.bitcast(x, _INTS), offset), _INTS([52] * N_LANES))


def _nearest_exponent(builder: Any, x: Any) -> Any:
    # Without AVX-512 there is no instruction to convert these integers.
    shifted = builder.or_(_biased_exponent(builder, x), _INTS([_bit_pattern(2.0**52)] * N_LANES))
    return builder.fsub(builder.bitcast(shifted, _FLOATS), _FLOATS([2.0**52 + 1023] * N_LANES))


def _without_exponent(builder: Any, x: Any) -> Any:
    n = builder.sub(_biased_exponent(builder, x), _INTS([1023] * N_LANES))
    scaled = builder.sub(builder.bitcast(x, _INTS), builder.shl(n, _INTS([52] * N_LANES)))
    return builder.bitcast(scaled, _FLOATS)


def _power_of_two(builder: Any, n: Any) -> Any:
    # Adding 2**52 leaves a whole number in the low bits.
    biased = builder.bitcast(builder.fadd(n, _FLOATS([2.0**52 + 1023] * N_LANES)), _INTS)
    return builder.bitcast(builder.shl(biased, _INTS([52] * N_LANES)), _FLOATS)


# For normal positive x: the whole n nearest to log2(x), and x / 2**n.
nearest_exponent = _define(lambda x: float(round(math.log2(x))), _UNARY, _nearest_exponent)
without_exponent = _define(lambda x: math.ldexp(x, -round(math.log2(x))), _UNARY, _without_exponent)
# 2**n for whole n from -1022 to 1023.
power_of_two = _define(lambda n: 2.0**n, _UNARY, _power_of_two)


def _lanes_pointer(context: Any, builder: Any, span: Any, index: Any) -> Any:
    element_pointer(context, builder, span, [builder.add(index, index.type(N_LANES - 1))])
    return builder.bitcast(element_pointer(context, builder, span, [index]), _FLOATS.as_pointer())


@intrinsic
def load(typing: Any, floats: Any, index: Any) -> Any:
    """`floats[index:index + N_LANES]` as lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_lanes_pointer(context, builder, *args), align=8)

    return _lanes(floats, types.int64), build


@intrinsic
def store(typing: Any, floats: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _lanes_pointer(context, builder, args[0], args[1]), align=8)
        return context.get_dummy_value()

    return types.void(floats, types.int64, _lanes), build


@intrinsic
def lanes_in(typing: Any, floats: Any) -> Any:
    """A span of floats, seen as a span of lanes."""
    span = SpanType(_lanes, 1)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = builder.extract_value(args[0], [1, 0])
        shape = [builder.udiv(length, length.type(N_LANES))]
        return make_span(context, builder, span, builder.extract_value(args[0], 0), shape)

    return span(floats), build


@intrinsic
def floats_in(typing: Any, lanes: Any) -> Any:
    """A span or a table of lanes, seen as one span of floats."""
    span = SpanType(types.float64, 1)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = ir.IntType(64)(N_LANES)
        for axis in range(lanes.ndim):
            length = builder.mul(length, builder.extract_value(args[0], [1, axis]))
        return make_span(context, builder, span, builder.extract_value(args[0], 0), [length])

    return span(lanes), build


@intrinsic(prefer_literal=True)
def local_lanes(typing: Any, length: Any) -> Any:
    """A short span of lanes on the stack, which LLVM can keep in registers."""
    span = SpanType(_lanes, 1)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = cgutils.alloca_once(builder, ir.ArrayType(_FLOATS, length.literal_value))
        return make_span(context, builder, span, data, [args[0]])

    return span(length), build
