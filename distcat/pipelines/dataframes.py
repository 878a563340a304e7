"""Spark DataFrames in and out. Rows go from executors to storage and back, never through the driver."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from distcat.arrays import offsets_of
from distcat.corpus.columns import column_at, text_columns
from distcat.corpus.readers import tokenise
from distcat.corpus.sources import Source, describe
from distcat.corpus.streams import store_tables
from distcat.engines.spark import add_columns, check_shared, map_batches, select_path, text_schema
from distcat.errors import UserError
from distcat.lexicon.names import labels_if_named
from distcat.pipelines.tag import column_warning, learnt_column
from distcat.pipelines.tag_parts import with_tags
from distcat.pipelines.tagger import Tagger
from distcat.settings.text import InputSettings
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


def tag_dataframe(tagger: Tagger, dataframe: Any, column: str | None) -> Any:
    schema = text_schema(dataframe)
    ((name, kind),) = text_columns(schema, [column], _LABEL, learnt_column(tagger))
    labels = labels_if_named(tagger.version)
    column_warning(tagger)(_LABEL, None if column else name)

    def tag(table: pa.Table) -> pa.Table:
        sentences, counts = tokenise(column_at(table, name).cast(kind), tagger.text)
        return with_tags(tagger, labels, sentences, offsets_of(counts)[:-1], table)

    def tag_all(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            tagged = tag(pa.table(batch))
            # Spark matches these by place, and cannot take two of one name, as a join can leave.
            yield from tagged.rename_columns(list(map(str, range(tagged.num_columns)))).to_batches()

    added = list(tag(schema.empty_table()).schema)[len(schema) :]
    return add_columns(dataframe, tag_all, pa.schema(added))
