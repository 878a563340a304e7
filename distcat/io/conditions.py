"""Conditions such as lang=en, on partitions and on rows, and the values of the columns that they name."""

import operator
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints
from distcat.errors import UserError
from distcat.text.sentences import numbers

_SIGNS = {
    "=": (operator.eq, pc.equal),
    "!=": (operator.ne, pc.not_equal),
    ">=": (operator.ge, pc.greater_equal),
    "<=": (operator.le, pc.less_equal),
    ">": (operator.gt, pc.greater),
    "<": (operator.lt, pc.less),
}
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,4})?")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")  # for equality, since codes such as 0e12 and 0e34 differ


class Condition(NamedTuple):
    key: str
    sign: str
    wanted: str

    @classmethod
    def of(cls, text: str) -> "Condition":
        if not (parsed := re.fullmatch(r"\s*([^<>!=]+?)\s*(>=|<=|!=|==?|>|<(?!>))\s*(.+?)\s*", text)):
            raise UserError(f"a filter looks like lang=en or date>=2026-01-01, not {text!r}")
        return cls(parsed[1], parsed[2].replace("==", "="), parsed[3])

    def __str__(self) -> str:
        return "".join(self)

    @property
    def is_ordering(self) -> bool:
        return self.sign not in ("=", "!=")

    def holds(self, value: str | None) -> bool:
        """Numbers are compared as numbers, and anything else as text. An empty cell has no place in either order."""
        if value is None or (self.is_ordering and not value):
            return False
        compare, number = _SIGNS[self.sign][0], _NUMBER if self.is_ordering else _PLAIN_NUMBER
        if number.fullmatch(value) and number.fullmatch(self.wanted):
            return bool(compare(Decimal(value), Decimal(self.wanted)))
        return bool(compare(value, self.wanted))

    def rows_of(self, table: pa.Table) -> Bools:
        kind = (column := _key_column(table, self.key)).type
        is_time = pa.types.is_timestamp(kind) or pa.types.is_date(kind)
        is_number = pa.types.is_floating(kind) or pa.types.is_integer(kind)
        kinds = [[kind]] if is_number or kind == pa.bool_() else []
        if is_time:
            column = column.cast(pa.timestamp(unit := getattr(kind, "unit", "ms")))  # in UTC
            kinds = [[pa.timestamp(own, zone), pa.timestamp(own)] for own in (unit, "ns") for zone in (None, "UTC")]
        for casts in kinds:
            with suppress(pa.ArrowException):
                wanted = reduce(pa.Scalar.cast, casts, pa.scalar(self.wanted))
                return numbers(_SIGNS[self.sign][1](column, wanted).fill_null(False))
        if is_time and not re.fullmatch(r"\d{4}(-\d\d)?", self.wanted):  # a year or a month sorts rightly as text
            raise UserError(f"the filter {self} needs a time such as 2026-01-31 or 2026-01-31T09:30")
        if (is_number or pa.types.is_decimal(kind)) and self.is_ordering and not _NUMBER.fullmatch(self.wanted):
            raise UserError(f"the filter {self} needs a number, since its column holds {kind}")
        values, places = distinct_values(pa.table({self.key: column}), self.key)
        return np.array(list(map(self.holds, values)), bool)[places]


def left_for_rows(conditions: Iterable[str], partitions: Iterable[tuple[str, str | None]]) -> tuple[Condition, ...]:
    """Those that a file's partition folders do not settle."""
    return tuple(sorted({own for own in map(Condition.of, conditions) if own.key not in dict(partitions)}))


def meeting(table: pa.Table, conditions: Iterable[Condition]) -> Bools:
    kept = np.ones(len(table), bool)
    for condition in conditions:
        kept &= condition.rows_of(table)
    return kept


def _key_column(table: pa.Table, path: str) -> pa.Array:
    """A column that a file lacks is null, as it is in a table that gained the column later."""
    while path not in table.column_names and any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    if (count := table.column_names.count(path)) > 1:
        raise UserError(f"more than one column is named {path!r}")
    column = table[path] if count else pa.chunked_array([pa.nulls(len(table))])
    return column.cast(column.type.value_type if pa.types.is_dictionary(column.type) else column.type).combine_chunks()


def distinct_values(table: pa.Table, path: str) -> tuple[list[str | None], Ints]:
    """A column's values as text, and each row's place among them."""
    column = _key_column(table, path)
    try:
        encoded = column.cast(pa.large_string()).dictionary_encode(null_encoding="encode")
    except pa.ArrowException:
        raise UserError(f"the column {path!r} holds {column.type}, but this needs text, numbers or dates") from None
    values = encoded.dictionary.to_pylist()
    if pa.types.is_floating(column.type):  # a whole number is one value, whether or not a file stores it as a float
        values = [format(Decimal(value), "f") if value and "e+" in value else value for value in values]
    return values, numbers(encoded.indices)
