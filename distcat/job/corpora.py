"""The ways to give any learner its input from Python: paths, iterables, and Arrow, pandas or Spark tables."""

import os
import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa

from distcat.errors import UserError
from distcat.io.columns import check_keys, column_at, text_columns
from distcat.io.conditions import left_for_rows
from distcat.io.copies import store_tables
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.io.sources import Inputs, find_inputs
from distcat.job.dataframes import DataFrame, store_dataframe
from distcat.job.datasets import LABEL, Dataset, tables_of
from distcat.store.location import Location
from distcat.store.run import RunPath
from distcat.store.work import Work

_KINDS = "paths, lists of tokens, or an Arrow, pandas or Spark table"
_LONGEST_NAME = 255


@runtime_checkable
class ArrowTable(Protocol):
    """Whatever can give its rows to Arrow, as a table of pyarrow, pandas or Polars can."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Corpus = PathLike | Iterable[PathLike] | Iterable[Sequence[object]] | ArrowTable | DataFrame | Dataset


def open_corpus(
    corpus: Corpus,
    out: RunPath | None,
    settings: InputSettings,
    columns: Callable[[], Sequence[str | None]],
    as_tables: Callable[[Iterable[Any]], Iterable[pa.Table]],
    are_items: Callable[[list[str]], bool] = lambda _: False,
    by: str | None = None,
) -> Inputs:
    """Paths are checked now, before any folder is made. Other input is stored as files once there is a job.

    A table gives the learner its `columns`, and `as_tables` makes such tables of an iterable's items. A string in an
    iterable is a path unless `are_items` says otherwise of the first few. The column `by` is kept too.
    """
    where = left_for_rows(settings.where, ())
    keys = list(dict.fromkeys([*(condition.key for condition in where), *filter(None, [by])]))

    def filtered(sources: list[Source]) -> list[Source]:
        return [replace(source, conditions=where) for source in sources]

    if isinstance(corpus, DataFrame):
        spark = corpus.sparkSession
        return Inputs(store=lambda work: filtered(store_dataframe(corpus, work, columns(), keys)), spark=spark)
    if isinstance(corpus, Dataset):
        batches = tables_of(corpus)

        def store(work: Work) -> list[Source]:
            wanted = columns()
            return filtered([store_tables((t for rows in batches for t in _selected(rows, keys, wanted)), LABEL, work)])

        return Inputs(store=store)
    if isinstance(corpus, ArrowTable | pa.Array):
        tables = partial(_selected, corpus, keys)
        return Inputs(store=lambda work: filtered([store_tables(tables(columns()), "the table", work)]))
    if isinstance(corpus, bytes) or not isinstance(corpus, os.PathLike | Iterable):
        raise UserError(f"a corpus is {_KINDS}, not {type(corpus).__name__}")
    remaining: Iterator[object] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    if not (first := list(islice(remaining, 20))):
        raise UserError("the corpus is empty")
    items, is_named = chain(first, remaining), isinstance(corpus, str) or isinstance(first[0], os.PathLike)
    if is_named or (isinstance(first[0], str) and not are_items(list(map(str, first)))):
        return find_inputs(map(_as_path, items), settings, without=None if out is None else Location.of(out))
    if keys:
        raise UserError(f"the given sentences have no column {keys[0]!r}; give a table or paths")
    return Inputs(store=lambda work: [store_tables(as_tables(items), "the given sentences", work)])


def _as_path(item: object) -> PathLike:
    """The lines of an open file, or a whole text, are easily given by mistake."""
    if isinstance(item, os.PathLike):
        return item
    if (
        isinstance(item, str)
        and "\n" not in item
        and max(map(len, item.split("/"))) <= _LONGEST_NAME
        and (item.count(" ") < 3 or re.search(r"[/*?]|\.\w", item) or os.path.lexists(item))
    ):
        return item
    advice = 'give raw texts as pyarrow.table({"text": texts}), or split each sentence into a list of tokens'
    raise UserError(f"a corpus is {_KINDS}, and {reprlib.repr(item)} is no path; {advice}")


def _selected(table: ArrowTable, keys: Sequence[str], wanted: Sequence[str | None]) -> Iterator[pa.Table]:
    try:
        if getattr(table, "ndim", 2) == 1 or isinstance(table, pa.ChunkedArray | pa.Array):
            table = pa.table({wanted[0] or "text": table if isinstance(table, pa.Array) else pa.chunked_array(table)})
        reader = pa.RecordBatchReader.from_stream(table)
        chosen = dict(text_columns(reader.schema, wanted, "the table"))
        check_keys(reader.schema, keys, "the table")
        for rows in map(pa.table, reader):
            texts = {name: column_at(rows, name).cast(kind) for name, kind in chosen.items()}
            yield pa.table({key: column_at(rows, key) for key in keys} | texts)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise UserError(f"Arrow cannot read the table ({error}); pass only its columns of text") from None
