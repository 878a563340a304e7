"""A Spark DataFrame as input. Its rows go from the executors to storage, never through the driver."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from distcat.engines.spark import check_shared, map_batches, select_path, text_schema
from distcat.errors import UserError
from distcat.io.columns import text_columns
from distcat.io.settings import InputSettings
from distcat.io.sources import Source, describe
from distcat.io.streams import store_tables
from distcat.store.location import Location
from distcat.store.work import Work

_STORED = pa.schema({"url": pa.string(), "size": pa.int64(), "stamp": pa.string()})
_LABEL = "the DataFrame"


def _store(work: Work, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if (first := next(batches, None)) is not None:
        source = store_tables(map(pa.table, chain([first], batches)), first.schema, _LABEL, work)
        yield pa.record_batch([[source.location.url], [source.size], [source.stamp]], schema=_STORED)


def store_dataframe(dataframe: Any, work: Work, settings: InputSettings) -> list[Source]:
    """A Parquet file for each partition, named by its content."""
    ((name, _),) = text_columns(text_schema(dataframe), [settings.column], _LABEL)
    check_shared(dataframe.sparkSession, work.folder.parent)
    if not (rows := map_batches(select_path(dataframe, name), partial(_store, work), _STORED).collect()):
        raise UserError("the corpus is empty: the DataFrame has no rows")
    sources = (describe(Location(url), url.split("/")[-2], size, stamp, InputSettings()) for url, size, stamp in rows)
    return [replace(source, label=_LABEL) for source in sources]
