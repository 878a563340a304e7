"""Spark DataFrames in and out. Rows go from the executors to storage and back, never through the driver."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeVar, runtime_checkable

import pyarrow as pa

from distcat.errors import StorageError, UserError
from distcat.io.columns import check_keys, column_at, column_warning, text_columns
from distcat.io.copies import store_tables
from distcat.io.formats import describe
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.store.location import Location
from distcat.store.work import Work

_STORED = pa.schema({"url": pa.string()})
LABEL = "the DataFrame"


@runtime_checkable
class DataFrame(Protocol):
    """Spark's. It is known by its members, since pyspark may not be installed."""

    @property
    def sparkSession(self) -> Any: ...

    def mapInArrow(self, func: Any, schema: Any) -> object: ...


Frame = TypeVar("Frame", bound=DataFrame)


def _store(work: Work, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if (first := next(batches, None)) is not None:
        source = store_tables(map(pa.table, chain([first], batches)), LABEL, work)
        yield pa.record_batch([[source.location.url]], schema=_STORED)


def store_dataframe(
    dataframe: DataFrame, work: Work, columns: Sequence[str | None], keys: Sequence[str]
) -> list[Source]:
    """A Parquet file for each partition, named by its content. It has the text's `columns`, and the `keys`."""
    from distcat.engines.spark.connection import check_shared
    from distcat.engines.spark.frames import map_batches, select_paths, text_schema
    from distcat.engines.spark.transport import collect

    if getattr(dataframe, "isStreaming", False):
        raise UserError("a streaming DataFrame has no end; learn from the table that it writes")
    check_keys(schema := text_schema(dataframe), keys, LABEL)
    names = list(dict.fromkeys([*(name for name, _ in text_columns(schema, columns, LABEL)), *keys]))
    check_shared(dataframe.sparkSession, work.folder.parent)
    if not (rows := collect(map_batches(select_paths(dataframe, names), partial(_store, work), _STORED))):
        raise UserError("the corpus is empty: the DataFrame has no rows")
    return list(work.folder.overlap(_stored, [Location(url) for (url,) in rows]))


def _stored(file: Location) -> Source:
    """A task cannot tell the file's stamp, since one with the same rows may write it again."""
    if not (entry := file.stat()):
        raise StorageError(f"{file} was removed while the job ran; run again")
    return replace(describe(file, file.parent.name, entry.size, entry.stamp, InputSettings()), label=LABEL)


def with_columns(
    dataframe: Frame,
    columns: Sequence[str | None],
    learnt: str | None,
    add: Callable[[Sequence[pa.Array], pa.Table], pa.Table],
) -> Frame:
    """`add` takes some rows' `columns` of text and all their columns, and appends its own. Each worker gets it once."""
    from distcat.engines.spark.frames import add_columns, text_schema
    from distcat.engines.spark.transport import sent_once

    schema, shared = text_schema(dataframe), sent_once(dataframe.sparkSession, add)
    try:
        found = text_columns(schema, columns, LABEL, learnt)
    except UserError as error:
        raise UserError(error.args[0].replace("--text-column", "`column`")) from None
    column_warning(learnt)(LABEL, None if columns[0] else found[0][0])

    def add_to_all(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for rows in map(pa.table, batches):
            more = shared()([column_at(rows, name).cast(kind) for name, kind in found], rows)
            # Spark matches these by place, and cannot take two of one name, as a join can leave.
            yield from more.rename_columns(list(map(str, range(more.num_columns)))).to_batches()

    added = list(add([pa.array([], kind) for _, kind in found], schema.empty_table()).schema)[len(schema) :]
    return add_columns(dataframe, add_to_all, pa.schema(added))
