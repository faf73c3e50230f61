"""Bundles: named scalars and spans that Python builds and kernels share by address.

A bundle is declared like a dataclass. It lies in memory as 8-byte words: one for a scalar or a
nested bundle, and an address followed by the shape for a span. Kernels may assign scalars; only
Python may point a span elsewhere.
"""

import ctypes
import struct
from math import prod
from typing import Annotated, Any, ClassVar, TypeVar, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.numpy_support import as_dtype

from jittree._jit.span import SpanType, make_span

_Member = TypeVar("_Member")
Many = list[_Member]

_WORD = ir.IntType(64)
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, None: types.void}
_CACHE_LINE = 64


class BundleType(types.Type):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any]]) -> None:
        self.fields = fields  # name -> (first word, type)
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, tuple(self.fields.items())


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, bundle: BundleType) -> None:
        super().__init__(manager, bundle, _WORD.as_pointer())


def numba_type(annotation: Any) -> Any:
    """The type that a field or a kernel's parameter has in compiled code."""
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[1]
    if get_origin(annotation) is list:
        return SpanType(numba_type(get_args(annotation)[0]), 1)
    return _SCALARS.get(annotation) or annotation.compiled


def _data_address(array: np.ndarray) -> int:
    """`array.ctypes.data`, several times sooner. NumPy's ABI puts it first in the object."""
    return ctypes.c_ssize_t.from_address(id(array) + object.__basicsize__).value


class _Scalar:
    """Reads and writes a scalar in place, so that Python sees what kernels assign."""

    def __init__(self, word: int, code: str) -> None:
        self.offset, self.layout = _CACHE_LINE + 8 * word, struct.Struct(code)

    def __get__(self, bundle: Any, owner: Any = None) -> Any:
        return self.layout.unpack_from(bundle._words, self.offset)[0]

    def __set__(self, bundle: Any, value: Any) -> None:
        self.layout.pack_into(bundle._words, self.offset, value)


class Bundle:
    """Omitted fields are zero or empty.

    A shape given in place of an array stands for uninitialised memory that only kernels use.
    """

    compiled: ClassVar[BundleType]
    _fields: ClassVar[dict[str, tuple[int, Any]]]  # name -> (first word, dtype of a span)
    _layout: ClassVar[struct.Struct]
    _memory: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        codes: list[str] = []
        fields, cls._fields = {}, {}
        for name, annotation in cls.__annotations__.items():
            word, kind, dtype = len(codes), numba_type(annotation), None
            if isinstance(kind, SpanType):
                holds_bundles = isinstance(kind.element, BundleType)
                dtype = np.dtype(np.int64) if holds_bundles else as_dtype(kind.element)
                codes += ["q"] * (1 + kind.ndim)
            else:
                codes.append({float: "d", bool: "?7x"}.get(annotation, "q"))
                if annotation in _SCALARS:
                    setattr(cls, name, _Scalar(word, codes[-1]))
            fields[name], cls._fields[name] = (word, kind), (word, dtype)
        cls.compiled = BundleType(cls.__name__, fields)
        cls._layout = struct.Struct("".join(codes))
        # The padding keeps the bundles of different threads off each other's cache lines.
        cls._memory = ctypes.c_char * (cls._layout.size + 2 * _CACHE_LINE)

    def __init__(self, **values: Any) -> None:
        self._words = self._memory()
        self.address: int = ctypes.addressof(self._words) + _CACHE_LINE
        self._blocks: list[np.ndarray] = []
        self._store([0] * (self._layout.size // 8), values)

    def replace(self, **values: Any) -> None:
        self._store(list(self._layout.unpack_from(self._words, _CACHE_LINE)), values)

    def _store(self, words: list[Any], values: dict[str, Any]) -> None:
        """A small fit spends a quarter of its time here."""
        fields, held = self._fields, self.__dict__
        carved, n_bytes = [], 0
        for name, value in values.items():
            word, dtype = fields[name]
            if dtype is None:
                if isinstance(value, Bundle):
                    held[name], value = value, value.address
                words[word] = value
                continue
            if type(value) is tuple:
                words[word], shape = n_bytes, value
                carved.append(word)
                n_bytes += (prod(shape) * dtype.itemsize | _CACHE_LINE - 1) + 1
            else:
                held[name] = value
                if type(value) is list:
                    value = held["_" + name] = np.array([item.address for item in value], dtype)
                if value.dtype != dtype or not value.flags.c_contiguous:
                    raise TypeError(f"{name} must be a contiguous array of {dtype}")
                words[word], shape = _data_address(value), value.shape
            for length in shape:
                word += 1
                words[word] = length
        if carved:
            self._blocks.append(np.empty(n_bytes + _CACHE_LINE, np.uint8))
            start = (_data_address(self._blocks[-1]) | _CACHE_LINE - 1) + 1
            for word in carved:
                words[word] += start
        self._layout.pack_into(self._words, _CACHE_LINE, *words)


@infer_getattr
class _Fields(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, bundle: BundleType, name: str) -> Any:
        return bundle.fields[name][1] if name in bundle.fields else None


@lower_getattr_generic(BundleType)
def _get_field(context: Any, builder: Any, bundle: BundleType, words: Any, name: str) -> Any:
    first, kind = bundle.fields[name]

    def load(word: int, as_type: Any, fixed: bool) -> Any:
        value = builder.load(
            builder.bitcast(builder.gep(words, [_WORD(word)]), as_type.as_pointer())
        )
        if fixed:  # lets LLVM lift the load out of loops that write to memory
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(kind, SpanType):
        shape = [load(first + 1 + axis, _WORD, True) for axis in range(kind.ndim)]
        return make_span(context, builder, kind, load(first, _WORD.as_pointer(), True), shape)
    if kind == types.boolean:
        return builder.icmp_signed("!=", load(first, _WORD, False), _WORD(0))
    return load(first, context.get_value_type(kind), isinstance(kind, BundleType))


@lower_setattr_generic(BundleType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    word, kind = signature.args[0].fields[name]
    value = context.cast(builder, args[1], signature.args[1], kind)
    if kind == types.boolean:
        value = builder.zext(value, _WORD)
    pointer = builder.gep(args[0], [_WORD(word)])
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()))
