"""Names for array types, and the NumPy idioms for ragged arrays."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]  # only where any dtype will really do
Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Int8s: TypeAlias = NDArray[np.int8]
Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
UInt8s: TypeAlias = NDArray[np.uint8]
UInt64s: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.floating[Any]]
Float32s: TypeAlias = NDArray[np.float32]
Float64s: TypeAlias = NDArray[np.float64]

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Mapper(Protocol):
    """`map`, or one that uses several threads."""

    def __call__(self, task: Callable[[_Item], _Result], items: Iterable[_Item], /) -> Iterable[_Result]: ...


def offsets_of(lengths: ArrayLike) -> Int64s:
    """Where each row of a ragged array starts, and the last one ends."""
    offsets = np.zeros((lengths := np.asarray(lengths)).size + 1, np.int64)
    lengths.cumsum(dtype=np.int64, out=offsets[1:])
    return offsets


def lengths_of(offsets: Ints) -> Ints:
    """Of the rows of a ragged array. On a few, `np.diff` takes three times as long."""
    return offsets[1:] - offsets[:-1]


def rows_of(offsets: Ints) -> Int64s:
    """The row of each element of a ragged array."""
    return np.arange(len(offsets) - 1).repeat(lengths_of(offsets))


def take_rows(offsets: Ints, rows: Ints) -> tuple[Int64s, Int64s]:
    """The offsets of a ragged array made of some rows of another, and the old position of each element."""
    lengths = offsets[rows + 1] - (starts := offsets[rows])
    taken = offsets_of(lengths)
    return taken, np.arange(taken[-1]) + (starts - taken[:-1]).repeat(lengths)
