"""A tagger for each value of a column."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.categories.tagger import Tagger
from distcat.io.columns import check_keys
from distcat.job.applying.columns import beside
from distcat.job.by_column.choice import any_of, rows_by_value
from distcat.job.by_column.folders import Value
from distcat.job.by_column.models import Models
from distcat.job.dataframes import LABEL, Frame, with_columns
from distcat.text.settings import TokenFunction, Tokenizer


class Taggers(Models[Tagger]):
    """The `Models` of `induce`. `tag_corpus` and `tag_files` take them in place of one tagger."""

    @checked
    def tag_dataframe(
        self, dataframe: Frame, column: str | None = None, *, tokenizer: Tokenizer | TokenFunction = "auto"
    ) -> Frame:
        """As a tagger's, with each row tagged by the model of its value. A row that has no model gets nulls."""
        fixed = {value: tagger.with_answers() for value, tagger in self.items()}
        names = {value: tagger.names for value, tagger in fixed.items()}
        if any(names.values()):  # then every row needs the column of names
            names = {value: own or {0: "0"} for value, own in names.items()}
        return with_columns(
            dataframe, [column], any_of(self).learnt_column, partial(_tag_rows, self.column, fixed, names, tokenizer)
        )


def _tag_rows(
    column: str,
    taggers: dict[Value, Tagger],
    names: dict[Value, dict[int, str]],
    tokenizer: Tokenizer | TokenFunction,
    texts: Sequence[pa.Array],
    rows: pa.Table,
) -> pa.Table:
    check_keys(rows.schema, [column], LABEL)
    groups = [group for group in rows_by_value(rows, column) if group[0] in names]
    places, parts = np.full(len(rows), -1), list[pa.Table]()
    for value, own in groups or [(next(iter(taggers)), np.arange(0))]:
        places[own] = np.arange(len(own)) + sum(map(len, parts))
        parts.append(pa.table(taggers[value].columns_for(texts[0].take(own), names[value], tokenizer)))
    added = pa.concat_tables(parts).take(pa.array(places, mask=places < 0))
    return beside(rows, dict(zip(added.column_names, added.columns, strict=True)))
