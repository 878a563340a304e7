"""Sixteen float32 numbers as one value inside a kernel.

The compiler vectorises long loops by itself, but not rows of a few dozen numbers, and it keeps none in registers.
These operations work on contiguous arrays by flat index, and check no bounds. LLVM maps them to any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

VECTOR_SIZE = 16
_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), VECTOR_SIZE), ir.IntType(32)
_FUSE = ("contract",)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("vector")


_vector_type = _Vector()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, VECTOR_SIZE), order))


def _spread(builder: Any, number: Any) -> Any:
    return _shuffled(builder, builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0)), [0] * VECTOR_SIZE)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer()), align=4
        )

    return _vector_type(array, types.intp), emit


@intrinsic
def load_one(_: Any, array: Any, index: Any) -> Any:
    """One element in every lane."""
    return _vector_type(array, types.intp), lambda *call: _spread(call[1], call[1].load(_address(*call)))


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())
        builder.store(arguments[2], address, align=4)

    return types.void(array, types.intp, value), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return _vector_type(types.float32), lambda _context, builder, _signature, arguments: _spread(builder, arguments[0])


@intrinsic
def total(_: Any, value: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        for half in (8, 4, 2, 1):
            vector = builder.fadd(vector, _shuffled(builder, vector, [lane ^ half for lane in range(VECTOR_SIZE)]))
        return builder.extract_element(vector, _INDEX(0))

    return types.float32(value), emit


def _lanewise(operation: Callable[[Any, Any], Any], combine: Callable[[Any, Any, Any], Any]) -> None:
    @intrinsic
    def combined(_: Any, first: Any, second: Any) -> Any:
        return _vector_type(first, second), lambda _context, builder, _signature, arguments: combine(
            builder, *arguments
        )

    @overload(operation)
    def choose(first: Any, second: Any) -> Any:
        def apply(first: Any, second: Any) -> Any:
            return combined(first, second)

        return apply if first == second == _vector_type else None


def larger(first: Any, second: Any) -> Any:
    return max(first, second)


_lanewise(operator.add, lambda builder, first, second: builder.fadd(first, second, flags=_FUSE))
_lanewise(operator.mul, lambda builder, first, second: builder.fmul(first, second, flags=_FUSE))
_lanewise(
    larger, lambda builder, first, second: builder.select(builder.fcmp_ordered("<", first, second), second, first)
)
