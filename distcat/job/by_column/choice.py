"""Which model a file or a row gets."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa

from distcat.arrays import Ints, offsets_of
from distcat.errors import UserError, several
from distcat.io.blocks import Records
from distcat.io.conditions import distinct_values
from distcat.io.formats import has_columns
from distcat.io.source import Source
from distcat.job.by_column.folders import Value, shortened, shown
from distcat.job.by_column.models import Model, Models
from distcat.progress import warn

Option = TypeVar("Option")
MOST_VALUES = 1000


def goes_by_row(source: Source, column: str) -> bool:
    """Otherwise a partition folder gives the value of the whole file."""
    if column not in dict(source.partitions) and not has_columns(source.format):
        raise UserError(f"{source.label} has no columns, and lies in no partition folder named {column}=...")
    return column not in dict(source.partitions)


def rows_by_value(table: pa.Table, column: str) -> Iterator[tuple[Value, Ints]]:
    values, places = distinct_values(table, column)
    rows = np.split(np.argsort(places, kind="stable"), offsets_of(np.bincount(places))[1:-1])
    return zip(map(shortened, values), rows, strict=False)


def any_of(models: Model | Models[Model]) -> Model:
    if isinstance(models, Models) and not models:
        raise UserError("there is no model to apply")
    return next(iter(models.values())) if isinstance(models, Models) else models


@dataclass(frozen=True)
class Choice(Generic[Option]):
    """Something made of each model that the input may need. A single model is that of a null, in no column."""

    column: str | None
    options: dict[Value, Option]

    @classmethod
    def of(
        cls, models: Model | Models[Model], sources: list[Source], make: Callable[[Model], Option]
    ) -> "Choice[Option]":
        if not isinstance(models, Models):
            return cls(None, {None: make(models)})
        any_of(models)  # refuses an empty dictionary
        wanted, choice = set(models), cls(models.column, {})
        if not [source for source in sources if choice.keys(source)]:
            wanted = wanted & set(map(choice.value_of, sources)) or {next(iter(models))}
        return cls(models.column, {value: make(models[value]) for value in models if value in wanted})

    @property
    def first(self) -> Option:
        return next(iter(self.options.values()))

    def keys(self, source: Source) -> list[str]:
        """The column that its rows must come with, if they choose."""
        return [self.column] if self.column and goes_by_row(source, self.column) else []

    def value_of(self, source: Source) -> Value:
        return shortened(dict(source.partitions).get(self.column)) if self.column else None

    def split(self, records: Records, source: Source) -> Iterator[tuple[Value, Records]]:
        if not (keys := self.keys(source)):
            return iter([(self.value_of(source), records)])
        return ((value, records.take(rows)) for value, rows in rows_by_value(records.table, keys[0]))

    def warn_of_missing(self, rows: Counter[Value], unit: str, outcome: str) -> None:
        """`rows` counts those of each value."""
        if list(rows := +rows) == [None] and None in self.options and len(self.options) > 1:
            warn(f"No row has a value in a column named {self.column!r}, so all got the model for a null.")
        if self.column and (rows := Counter({value: n for value, n in rows.items() if value not in self.options})):
            named = [shown(self.column, value) for value, _ in rows.most_common(5)] + ["others"] * (len(rows) > 5)
            warn(f"There is no model for {', '.join(named)}, so {several(rows.total(), unit)} got {outcome}.")
