"""Spark DataFrames in and out. Rows go from executors to storage and back, never through the driver."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from distcat.arrays import offsets_of
from distcat.categories.lexicon.names import labels_if_named
from distcat.categories.tagger import Tagger
from distcat.categories.tagging.files import column_warning, learnt_column
from distcat.categories.tagging.parts import with_tags
from distcat.engines.spark import add_columns, text_schema
from distcat.io.columns import column_at, text_columns
from distcat.io.readers import tokenise
from distcat.job.dataframes import _LABEL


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
