"""Conditions such as lang=en, on partitions and on rows, and the values of the columns that they name."""

import operator
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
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
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Condition(NamedTuple):
    key: str
    sign: str
    wanted: str

    @classmethod
    def of(cls, text: str) -> "Condition":
        if not (parsed := re.fullmatch(r"\s*([^<>!=]+?)\s*(>=|<=|!=|==?|>|<)\s*(.+?)\s*", text)):
            raise UserError(f"a filter looks like lang=en or date>=2026-01-01, not {text!r}")
        return cls(parsed[1], parsed[2].replace("==", "="), parsed[3])

    def __str__(self) -> str:
        return "".join(self)

    def holds(self, value: str | None) -> bool:
        """Numbers are compared as numbers, and anything else as text. A null meets no condition."""
        compare = _SIGNS[self.sign][0]
        if value is not None and _NUMBER.fullmatch(value) and _NUMBER.fullmatch(self.wanted):
            return bool(compare(Decimal(value), Decimal(self.wanted)))
        return value is not None and bool(compare(value, self.wanted))

    def rows_of(self, table: pa.Table) -> Bools:
        column = _key_column(table, self.key)
        if pa.types.is_timestamp(kind := column.type):
            column, kinds = column.cast(pa.timestamp(kind.unit)), [pa.timestamp(kind.unit, z) for z in (None, "UTC")]
        else:
            kinds = [kind] if pa.types.is_floating(kind) or pa.types.is_integer(kind) or kind == pa.bool_() else []
        for own in kinds:
            with suppress(pa.ArrowException):
                wanted = pa.scalar(self.wanted).cast(own).cast(column.type)
                return numbers(_SIGNS[self.sign][1](column, wanted).fill_null(False))
        values, places = distinct_values(table, self.key)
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
    return encoded.dictionary.to_pylist(), numbers(encoded.indices)
