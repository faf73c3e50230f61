"""The few machine operations that Numba has no spelling for. They work in compiled code only."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from jittree._jit.span import SpanType, element_pointer, make_span

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_BYTES = ir.IntType(8).as_pointer()


@intrinsic
def address_of(typing: Any, thing: Any) -> Any:
    """The address of a kernel, a bundle or a span's first element."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(thing, types.Function):
            return builder.ptrtoint(thing.typing_key.declare(context, builder), _INT64)
        is_span = isinstance(thing, SpanType)
        return builder.ptrtoint(builder.extract_value(args[0], 0) if is_span else args[0], _INT64)

    return types.int64(thing), build


@intrinsic
def call(typing: Any, address: Any, *arguments: Any) -> Any:
    """Call the kernel at an address. It returns nothing, and nothing checks its parameters."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = cgutils.unpack_tuple(builder, args[1])
        shape = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(args[0], shape.as_pointer()), values)
        return context.get_dummy_value()

    return types.void(types.int64, types.StarArgTuple(arguments)), build


@intrinsic
def read(typing: Any, address: Any, number_class: Any, index: Any) -> Any:
    """One of the numbers of a NumPy scalar type that lie from an address on, aligned or not."""
    number = number_class.instance_type

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = builder.inttoptr(args[0], context.get_data_type(number).as_pointer())
        return builder.load(builder.gep(pointer, [args[2]], inbounds=True), align=1)

    return number(types.int64, number_class, types.int64), build


@intrinsic
def size_of(typing: Any, number_class: Any) -> Any:
    n_bytes = _INT64(number_class.instance_type.bitwidth // 8)
    return types.int64(number_class), lambda *_: n_bytes


@intrinsic
def floats_at(typing: Any, address: Any, length: Any) -> Any:
    span = SpanType(types.float64, 1)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return make_span(context, builder, span, builder.inttoptr(args[0], _BYTES), [args[1]])

    return span(types.int64, types.int64), build


@intrinsic
def as_table(typing: Any, flat: Any, n_rows: Any, width: Any) -> Any:
    """The start of a span, seen as a table."""
    table = SpanType(flat.element, 2)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return make_span(context, builder, table, builder.extract_value(args[0], 0), list(args[1:]))

    return table(flat, types.int64, types.int64), build


@intrinsic
def as_array(typing: Any, span: Any) -> Any:
    """A span of floats as an ordinary array, for users' code."""
    kind = types.Array(types.float64, span.ndim, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        shape = cgutils.unpack_tuple(builder, builder.extract_value(args[0], 1))
        strides = [*(builder.mul(length, _INT64(8)) for length in shape[1:]), _INT64(8)]
        data = builder.extract_value(args[0], 0)
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=_INT64(8), meminfo=None
        )
        return array._getvalue()

    return kind(span), build


@intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    """Start to fetch memory that will soon be read."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(ir.VoidType(), [_BYTES, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(args[0], _BYTES), _INT32(0), _INT32(3), _INT32(1)])
        return context.get_dummy_value()

    return types.void(types.int64), build


@intrinsic
def pick(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression with no jump, for conditions that the processor cannot guess."""
    result = typing.unify_types(types.unliteral(if_true), types.unliteral(if_false))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.select(*args)
        value.set_metadata("unpredictable", builder.module.add_metadata([]))
        return value

    return result(types.boolean, result, result), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), build


@intrinsic
def add_atomically(typing: Any, counter: Any, amount: Any) -> Any:
    """Add to `counter[0]`, and return its old value. Other threads see all earlier writes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", builder.extract_value(args[0], 0), args[1], "seq_cst")

    return types.int64(counter, types.int64), build


@intrinsic
def read_atomically(typing: Any, counter: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(builder.extract_value(args[0], 0), "seq_cst", 8)

    return types.int64(counter), build


@intrinsic
def add_four(typing: Any, sums: Any, index: Any, values: Any) -> Any:
    """`sums[index:index + 4] += values`, in one instruction."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 4)
        addend = vector(ir.Undefined)
        for lane, value in enumerate(cgutils.unpack_tuple(builder, args[2])):
            addend = builder.insert_element(addend, value, _INT32(lane))
        pointer = element_pointer(context, builder, args[0], [args[1]])
        pointer = builder.bitcast(pointer, vector.as_pointer())
        builder.store(builder.fadd(builder.load(pointer, align=8), addend), pointer, align=8)
        return context.get_dummy_value()

    return types.void(sums, types.int64, types.UniTuple(types.float64, 4)), build
