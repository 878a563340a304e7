"""Input that is not a file is stored as one, named by its content, so that any worker can read it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import UserError
from distcat.io.decoding import CHUNK, opened
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source, describe
from distcat.store.location import Location
from distcat.store.work import Work
from distcat.text.sentences import STRING

_TOKEN_LISTS = pa.schema({"tokens": pa.large_list(STRING)})


def _keep(scratch: Path, name: str, work: Work, settings: InputSettings) -> Source:
    location = work.stream(Location.of(scratch).checksum()) / name
    if not (entry := location.stat()) or entry.size != scratch.stat().st_size:
        location.write(scratch)
        entry = location.stat()
    assert entry is not None
    return describe(location, name, entry.size, entry.stamp, settings)


def store_pipe(source: Source, work: Work, settings: InputSettings) -> Source:
    with Location.scratch() as scratch:
        with scratch.open("wb") as file, opened(Reading(Piece(source), settings)) as read:
            file.writelines(iter(lambda: read(CHUNK), b""))
        return replace(_keep(scratch, "input", work, settings), format=source.format, label=source.label)


def store_tables(tables: Iterable[pa.Table], schema: pa.Schema, label: str, work: Work) -> Source:
    with Location.scratch() as scratch:
        with pq.ParquetWriter(scratch, schema) as writer:
            for table in tables:
                writer.write_table(table)
        return replace(_keep(scratch, "input.parquet", work, InputSettings()), label=label)


def token_arrays(sentences: Iterable[Sequence[str]]) -> Iterator[pa.Array]:
    """The token lists, some thousands to an array."""
    remaining = iter(sentences)
    while batch := list(islice(remaining, 20_000)):
        if str in set(map(type, batch)):
            raise UserError("a sentence must be a list of tokens, not a string")
        try:
            yield pa.array(batch, _TOKEN_LISTS.field(0).type)
        except (pa.ArrowException, UnicodeError) as error:
            raise UserError(f"a sentence must be a list of strings: {error}") from None


def store_sentences(sentences: Iterable[Sequence[str]], work: Work) -> Source:
    tables = (pa.table([lists], schema=_TOKEN_LISTS) for lists in token_arrays(sentences))
    return store_tables(tables, _TOKEN_LISTS, "the given sentences", work)
