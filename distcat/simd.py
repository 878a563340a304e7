"""Sixteen float32 numbers as one value inside a kernel.

The compiler vectorises long loops by itself, but not rows of a few dozen numbers, and it keeps none in registers.
These operations work on contiguous arrays by flat index, and check no bounds. LLVM maps them to any processor.
"""

import operator
from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic, models, overload, register_model

VECTOR_SIZE = 16
_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), VECTOR_SIZE), ir.IntType(32)
_FUSE = ("contract",)
# An intrinsic is called with the types of its arguments, and returns its signature and what emits its code.
_Definition = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, Sequence[ir.Value]], ir.Value]]


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("vector")


_vector_type = _Vector()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: object, kind: _Vector) -> None:
        super().__init__(manager, kind, _VECTOR)


def _element(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> ir.Value:
    """The address that an intrinsic's first two arguments, an array and an index, name."""
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


def _vector(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> ir.Value:
    return builder.bitcast(_element(context, builder, signature, values), _VECTOR.as_pointer())


def _shuffled(builder: ir.IRBuilder, vector: ir.Value, order: list[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, VECTOR_SIZE), order))


def _spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    return _shuffled(builder, builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0)), [0] * VECTOR_SIZE)


def _total(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    for half in (8, 4, 2, 1):
        vector = builder.fadd(vector, _shuffled(builder, vector, [place ^ half for place in range(VECTOR_SIZE)]))
    return builder.extract_element(vector, _INDEX(0))


def _emitting(signature: Signature, build: Callable[..., ir.Value]) -> _Definition:
    """For an intrinsic that needs only the builder and its arguments."""
    return signature, lambda _context, builder, _signature, values: build(builder, *values)


@intrinsic
def load(_: object, array: types.Array, index: types.Integer) -> _Definition:
    return _vector_type(array, types.intp), lambda *call: call[1].load(_vector(*call), align=4)


@intrinsic
def load_one(_: object, array: types.Array, index: types.Integer) -> _Definition:
    """One element in every place."""
    return _vector_type(array, types.intp), lambda *call: _spread(call[1], call[1].load(_element(*call)))


@intrinsic
def store(_: object, array: types.Array, index: types.Integer, value: _Vector) -> _Definition:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> None:
        builder.store(values[2], _vector(context, builder, signature, values), align=4)

    return types.void(array, types.intp, value), emit


@intrinsic
def spread(_: object, number: types.Float) -> _Definition:
    return _emitting(_vector_type(types.float32), _spread)


@intrinsic
def total(_: object, value: _Vector) -> _Definition:
    return _emitting(types.float32(value), _total)


def _elementwise(operation: Callable[..., object], build: Callable[..., ir.Value]) -> None:
    @intrinsic
    def combined(_: object, first: _Vector, second: _Vector) -> _Definition:
        return _emitting(_vector_type(first, second), build)

    @overload(operation, strict=False)  # strictly, the lambda would need the same annotations
    def choose(first: types.Type, second: types.Type) -> Callable[..., object] | None:
        return (lambda first, second: combined(first, second)) if first == second == _vector_type else None


def larger(first: _Vector, second: _Vector) -> _Vector:
    return max(first, second)


_elementwise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_elementwise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_elementwise(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
