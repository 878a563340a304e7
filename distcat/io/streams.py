"""Input that is not a file is stored as one, named by its content, so that any worker can read it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from distcat.errors import UserError
from distcat.io.decoding import CHUNK, opened
from distcat.io.formats import describe
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.store.location import Location
from distcat.store.work import Work
from distcat.text.sentences import STRING

Item = TypeVar("Item")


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


def items_of(items: Iterable[Item]) -> Iterator[Item]:
    """Left to themselves, a table would give its columns, and Arrow its own scalars."""
    if hasattr(items, "columns"):
        raise UserError("give one column of the table, not all of it")
    return (item.as_py() if isinstance(item, pa.Scalar) else item for item in items)


def batched(items: Iterable[Item], size: int = 20_000) -> Iterator[list[Item]]:
    if size < 1:
        raise UserError(f"`batch_size` must be 1 or more, not {size}")
    remaining = items_of(items)
    while batch := list(islice(remaining, size)):
        yield batch


def text_array(texts: Sequence[object]) -> pa.Array:
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise UserError(f"a text must be a string, not {wrong[0]!r:.60}")
    try:
        return pa.array(texts, STRING)
    except UnicodeError as error:
        raise UserError(f"a text must be valid Unicode: {error}") from None


def token_array(sentences: Sequence[object], is_whole: bool = True) -> pa.Array:
    """`is_whole` is for a caller who expects an answer for each token, so that none may be left out."""
    if set(map(type, sentences)) & {str, bytes, dict}:
        raise UserError("a sentence must be a list of tokens, not a string or a dictionary")
    try:
        # Arrow would read a pandas Series by its labels.
        plain = [one.tolist() if hasattr(one, "tolist") else one for one in sentences]
        lists = pa.array(plain, pa.large_list(STRING))
    except (pa.ArrowException, UnicodeError, TypeError) as error:
        raise UserError(f"a sentence must be a list of strings: {error}") from None
    if is_whole and pc.min(pc.binary_length(lists.flatten()).fill_null(0)).as_py() == 0:
        raise UserError("a token or a tag must not be empty or None")
    return lists


def sentence_array(tokens: object) -> pa.Array:
    """The tokens of one sentence. Only what is not plainly right takes the time of `token_array`."""
    if isinstance(tokens, list | tuple) and set(map(type, tokens)) == {str} and all(tokens):
        with suppress(UnicodeError):
            return pa.array(tokens, STRING)
    return token_array(list(items_of([tokens]))).flatten()


def token_tables(sentences: Iterable[object]) -> Iterator[pa.Table]:
    return (pa.table({"tokens": token_array(batch, is_whole=False)}) for batch in batched(sentences))
