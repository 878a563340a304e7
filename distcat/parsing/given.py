"""Whether a corpus comes with tags. If it does not, `parse` induces its own."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from distcat.errors import UserError
from distcat.io.archives import parts
from distcat.io.formats import formats, has_columns
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import read_conllu, read_records
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.job.corpora import ArrowTable, Corpus
from distcat.job.dataframes import DataFrame
from distcat.job.datasets import Dataset, tables_of
from distcat.parsing.reading import NO_TAG, tags_in
from distcat.progress import warn

_FILES_OPENED = 4


def in_python(corpus: Corpus, column: str) -> tuple[Corpus, bool | None]:
    """The corpus again, since a look may use some of it up, and whether it has tags. None stands for files."""
    if isinstance(corpus, DataFrame | ArrowTable | pa.Array):
        names = getattr(getattr(corpus, "schema", None), "names", None)
        return corpus, column in (names if isinstance(names, list) else getattr(corpus, "columns", ()))
    if isinstance(corpus, Dataset):  # a stream may not know its columns
        return corpus, any(column in rows.column_names for rows in islice(tables_of(corpus), 1))
    if isinstance(corpus, str | bytes) or not isinstance(corpus, Iterable):
        return corpus, None
    remaining: Iterator[object] = iter(corpus)
    first = list(islice(remaining, 20))
    tokens = [token for one in first if isinstance(one, list | tuple) for token in one]
    has_pairs = any(isinstance(token, list | tuple) for token in tokens)
    return chain(first, remaining), has_pairs if tokens else None  # type: ignore[return-value]


def in_files(sources: list[Source], settings: InputSettings, column: str) -> bool:
    """By the formats of all, and the starts of a few."""
    files = sorted((source for source in sources if source.size), key=lambda source: (source.name, source.size))
    able = [source for source in files if formats()[source.format].read_conllu or has_columns(source.format)]
    found = {one.label: _starts_tagged(one, settings, column) for one in able[:: -(-len(able) // _FILES_OPENED) or 1]}
    tagged = [label for label, verdict in found.items() if verdict]
    others = [label for label, verdict in found.items() if verdict is False]
    others += sorted({source.label for source in files} - {source.label for source in able})
    if tagged and others:
        warn(f"{others[0]} has no {column.upper()} tags, so those of {tagged[0]} are not read either.")
    return bool(tagged) and not others


def _starts_tagged(source: Source, settings: InputSettings, column: str) -> bool | None:
    """None if it has no rows to tell by."""
    with suppress(UserError):  # the table has no such column; whatever else is wrong, reading it will say
        for reading in parts(_lenient(source, settings)):
            if not formats()[reading.piece.source.format].read_conllu:
                return next(read_records(reading, [settings.column, column]), None) is not None or None
            for tags in (tags_in(conllu, column) for conllu in read_conllu(reading) if len(conllu.cells)):
                return bool(np.mean((np.array(tags.words.to_pylist()) == NO_TAG)[tags.ids]) < 0.5)
        return None
    return False


def as_it_reads(copy: Source, settings: InputSettings) -> Source:
    """The stored copy of a pipe, which had no name to tell CoNLL-U by."""
    if settings.format == "auto" and copy.format == "text":
        first = next(read_conllu(_lenient(conllu := replace(copy, format="conllu"), settings)), None)
        return conllu if first and len(first.cells) else copy
    return copy


def _lenient(source: Source, settings: InputSettings) -> Reading:
    return Reading(Piece(source), settings.model_copy(update={"skip_bad_rows": True}))
