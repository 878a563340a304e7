"""Reading any format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from distcat.arrays import rows_of
from distcat.errors import UserError, several
from distcat.io.archives import parts
from distcat.io.blocks import LONGEST_TOKEN, TOKEN_TOO_LONG, Block, Records, block_of, chosen_records
from distcat.io.conllu import Conllu
from distcat.io.formats import formats
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.progress import notice, warn
from distcat.text.sentences import numbers
from distcat.text.settings import TextSettings


def read_blocks(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    return (block for own in parts(reading) for block in _checked(unchecked_blocks(own, settings), own))


def unchecked_blocks(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    """With tokens of any length, of a file that is no archive."""
    read = formats()[reading.piece.source.format].read_blocks
    assert read is not None
    return read(reading, settings)


def read_conllu(reading: Reading) -> Iterator[Conllu]:
    for part in parts(reading):
        if not (read := formats()[(source := part.piece.source).format].read_conllu):
            raise UserError(f"{source.label} is read as {source.format}, but this needs CoNLL-U")
        yield from read(part)


def read_records(
    reading: Reading, columns: Sequence[str | None], keep_all: bool = False, keys: Sequence[str] = ()
) -> Iterator[Records]:
    """Each comes with a table of all its columns, or of at least the `keys`, if either is asked for."""
    for part in parts(reading):
        if not (read := formats()[(source := part.piece.source).format].read_records):
            raise UserError(f"{source.label} is read as {source.format}, but this needs a table, such as Parquet")
        yield from chosen_records(read, part, columns, keep_all, keys)


def checked_block(records: Records, reading: Reading, settings: TextSettings) -> Block:
    """What `read_blocks` would make of some records of a file that is no archive."""
    return next(_checked(iter([unchecked_block(records, reading, settings)]), reading))


def unchecked_block(records: Records, reading: Reading, settings: TextSettings) -> Block:
    format = formats()[reading.piece.source.format]
    return block_of(records, reading, settings, format.read_records, format.is_by_sentence)


def _checked(blocks: Iterator[Block], reading: Reading) -> Iterator[Block]:
    goes_on = False  # the line that was last refused
    for block in blocks:
        sentences = block.sentences
        if (is_long := numbers(pc.utf8_length(sentences.words)) > LONGEST_TOKEN).any() or goes_on:
            sentence, is_bad = rows_of(sentences.offsets), np.zeros(len(sentences), bool)
            is_bad[sentence[is_long[sentences.ids]]] = True
            for line in block.lines[goes_on:][is_bad[goes_on:]]:
                reading.reject(line, TOKEN_TOO_LONG)
            is_bad[0] |= goes_on
            goes_on = block.is_open and bool(is_bad[-1])
            block = replace(block, sentences=sentences.keep_tokens(~is_bad[sentence]))
        yield block


def readings_of(sources: Iterable[Source], settings: InputSettings) -> Iterator[Reading]:
    """The rows that each one skipped are reported when the next is asked for."""
    has_rows = False
    for source in sources:
        yield (reading := Reading(Piece(source), settings))
        report_skipped(reading)
        has_rows |= bool(reading.chosen) or not source.conditions
    if settings.where and not has_rows:
        warn(f"No row meets {' and '.join(settings.where)}.")


def workers_for(sources: Iterable[Source], workers: int | None) -> int | None:
    """One for a pipe: reading ahead would keep a program that feeds it line by line waiting for its answer."""
    return 1 if any(source.is_pipe for source in sources) else workers


def report_skipped(reading: Reading) -> None:
    for line, reason in reading.bad_rows:
        notice(f"Skipped {reading.piece.source.label}, line {line}: {reason}")
    if reading.bad_rows:
        warn(f"Skipped {several(len(reading.bad_rows), 'bad row')} of {reading.piece.source.label} in all.")
