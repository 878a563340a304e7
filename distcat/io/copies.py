"""Input that is not a file is stored as one, named by its content, so that any worker can read it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import UserError
from distcat.io.decoding import CHUNK, opened
from distcat.io.formats import describe
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.store.location import Location
from distcat.store.work import Work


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
        copy = _keep(scratch, "input", work, settings)
        copy = replace(copy, format=source.format, is_divisible=source.is_divisible)
        return replace(copy, label=source.label, conditions=source.conditions)


def store_tables(tables: Iterable[pa.Table], label: str, work: Work) -> Source:
    if (first := next(remaining := iter(tables), None)) is None:
        raise UserError(f"the corpus is empty: no words in {label}")
    with Location.scratch() as scratch:
        with pq.ParquetWriter(scratch, first.schema) as writer:
            for table in chain([first], remaining):
                writer.write_table(table)
        return replace(_keep(scratch, "input.parquet", work, InputSettings()), label=label)
