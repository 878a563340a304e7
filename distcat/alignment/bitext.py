"""Sentence pairs from `source ||| target` lines, from two parallel files, or from two columns of a table.

Every input line gives one pair. A blank or skipped line, or a pair with an empty side, is empty on both sides.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints, offsets_of, rows_of
from distcat.errors import UserError
from distcat.io.archives import parts
from distcat.io.blocks import LONGEST_TOKEN, TOKEN_TOO_LONG, Records
from distcat.io.decoding import Chunk, through_last_line
from distcat.io.formats import tsv
from distcat.io.formats.text import plain_text
from distcat.io.pieces import Reading
from distcat.io.readers import read_conllu, read_records
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.io.sources import find_sources
from distcat.io.streams import batched, token_array
from distcat.text.forms import normalise, without_byte_order_marks
from distcat.text.sentences import STRING, Sentences, numbers, split_on_spaces, text
from distcat.text.settings import TextSettings

SIDES = ("source", "target")
SEPARATOR = "|||"
LONGEST_SENTENCE = 2000  # tokens on one side
_LONG_LINE = 1 << 20  # bytes
_PARALLEL_FORMATS = ("text", "sgml", "conllu")

Bitext = tuple[Sentences, Sentences]
TokenPair = Sequence[Sequence[str]]  # the source's tokens, and the target's
Reject = Callable[[int, str], None]  # takes a line number and the reason


def read_bitext(reading: Reading) -> Iterator[Bitext]:
    for part in parts(reading):
        yield from _text_pairs(part) if part.piece.source.format == "text" else _two_columns(part)


def find_parallel(source: PathLike, target: PathLike, settings: InputSettings) -> list[Source]:
    found = [find_sources([path], settings) for path in (source, target)]
    for path, files in zip((source, target), found, strict=True):
        if len(files) > 1 or files[0].format not in _PARALLEL_FORMATS:
            raise UserError(f"{path}: each of two parallel inputs must be one file of plain text, SGML or CoNLL-U")
    if found[0][0].is_pipe and found[0][0].location == found[1][0].location:
        raise UserError(f"{found[0][0].label} cannot be both the source and the target")
    return found[0] + found[1]


def read_parallel(readings: Sequence[Reading]) -> Iterator[Bitext]:
    """Both must start at the same line."""
    files, done = [reading.piece.source for reading in readings], readings[0].lines
    blocks = [_plain_lines(reading) for reading in readings]
    waiting = [Sentences.of([])] * 2
    while True:
        waiting = [side if len(side) else next(more, side) for side, more in zip(waiting, blocks, strict=True)]
        if not (count := min(map(len, waiting))):
            break
        if not done and all(len(side.ids) and _separators(side)[side.lengths > 0].all() for side in waiting):
            raise UserError(
                f"two inputs are read as parallel files, but both hold {SEPARATOR} lines; "
                "to join bitexts, name their folder or a quoted glob"
            )
        yield paired(*(side.take(np.arange(count)) for side in waiting))
        waiting, done = [side.take(np.arange(count, len(side))) for side in waiting], done + count
    for longer, shorter, side, more in zip(files, files[::-1], waiting, blocks, strict=True):
        # Blank lines at the very end of one file shift nothing.
        if len(side.ids) or any(len(block.ids) for block in more):
            raise UserError(
                f"{longer.label}, line {done + 1}: the files differ in length, as {shorter.label} ends at line {done}"
            )


def read_token_pairs(
    pairs: Iterable[TokenPair], batch_size: int = 20_000, expected: str = "two lists of tokens"
) -> Iterator[Bitext]:
    def reject(number: int, reason: str) -> None:
        raise UserError(f"sentence pair {number}: {reason}")

    for batch in batched(enumerate(pairs, 1), batch_size):
        for number, pair in batch:
            if (
                isinstance(pair, str | Mapping)
                or not isinstance(pair, Sized)
                or len(pair) != 2
                or str in map(type, pair)
            ):
                reject(number, f"expected {expected}")
        lines, sides = np.array([number for number, _ in batch]), zip(*(pair for _, pair in batch), strict=True)
        yield paired(*(_column(token_array(side, is_whole=False), lines, reject) for side in sides))


def side_columns(settings: InputSettings) -> Sequence[str]:
    names = [name.strip() for name in settings.column.split(",")] if settings.column else SIDES
    if len(names) != 2:
        raise UserError("a bitext has two text columns; name both, as in --text-column en,fr")
    return names


def normalised(block: Bitext, fold_case: bool) -> Bitext:
    settings = TextSettings(fold_case=fold_case)
    return normalise(block[0], settings), normalise(block[1], settings)


def _emptied(sentences: Sentences, rows: Bools) -> Sentences:
    return sentences.keep_tokens(~np.repeat(rows, sentences.lengths)) if np.count_nonzero(rows) else sentences


def paired(source: Sentences, target: Sentences) -> Bitext:
    return _emptied(source, target.lengths == 0).compacted(), _emptied(target, source.lengths == 0).compacted()


def within_limits(sentences: Sentences, lines: Ints, reject: Reject) -> Sentences:
    lengths = sentences.lengths
    is_bad = lengths > LONGEST_SENTENCE
    for row in is_bad.nonzero()[0]:
        reject(lines[row], f"a sentence has {lengths[row]:,} tokens, and the limit is {LONGEST_SENTENCE:,}")
    if np.count_nonzero(is_long := numbers(pc.utf8_length(sentences.words)) > LONGEST_TOKEN):
        for row in np.unique(rows_of(sentences.offsets)[is_long[sentences.ids]]):
            reject(lines[row], TOKEN_TOO_LONG)
            is_bad[row] = True
    return _emptied(sentences, is_bad)


def _split(texts: pa.Array, lines: Ints, reject: Reject) -> Sentences:
    """A line far over the limit is refused first, since all its tokens would take gigabytes."""
    is_bad, most = numbers(pc.binary_length(texts).fill_null(0)) > _LONG_LINE, 2 * LONGEST_SENTENCE + 1
    for row in np.flatnonzero(is_bad):
        is_bad[row] = len(texts[row].as_py().split(maxsplit=most)) > most
        if is_bad[row]:
            reject(lines[row], f"a sentence is longer than the limit of {LONGEST_SENTENCE:,} tokens")
    return split_on_spaces(pc.if_else(is_bad, text(""), texts))


def _numbered_lines(chunks: Iterable[Chunk], reading: Reading) -> Iterator[tuple[Sentences, Ints]]:
    for chunk in chunks:
        line_numbers = np.arange(len(texts := chunk.lines())) + chunk.first_line
        yield _split(texts, line_numbers, reading.reject), line_numbers


def _plain_lines(reading: Reading) -> Iterator[Sentences]:
    if reading.piece.source.format == "conllu":
        return (within_limits(one.sentences(), one.sentence_lines, reading.reject) for one in read_conllu(reading))
    if reading.piece.source.format != "text":
        return (_column(records.texts[0], records.lines, reading.reject) for records in read_records(reading, [None]))
    chunks = plain_text(reading, through_last_line)
    return (within_limits(*lines, reading.reject) for lines in _numbered_lines(chunks, reading))


def _is_separator(lines: Sentences) -> Bools:
    return lines.ids == pc.index(lines.words, text(SEPARATOR)).as_py()


def _separators(lines: Sentences) -> Ints:
    return np.bincount(rows_of(lines.offsets)[_is_separator(lines)], minlength=len(lines))


def _text_pairs(reading: Reading) -> Iterator[Bitext]:
    """Tabs part the sides of a file that starts with some, and with no separator."""
    if not (first := next(chunks := plain_text(reading, through_last_line), None)):
        return iter(())
    if "\t" not in first.text.lstrip().partition("\n")[0] or SEPARATOR in first.text:
        return _separated_lines(chain([first], chunks), reading)
    columns = side_columns(reading.settings)
    return (pairs_of(records, reading) for records in tsv.records_in(chain([first], chunks), reading, columns, False))


def _separated_lines(chunks: Iterable[Chunk], reading: Reading) -> Iterator[Bitext]:
    for lines, line_numbers in _numbered_lines(chunks, reading):
        found = _separators(lines)
        is_bad = (found != 1) & (lines.lengths > 0)
        for row in np.flatnonzero(is_bad):
            problem = f"expected source {SEPARATOR} target, with one {SEPARATOR} between spaces, but found {found[row]}"
            reading.reject(line_numbers[row], problem)
        lines = _emptied(lines, is_bad)
        middles = np.zeros(len(lines), np.int64)
        middles[lines.lengths > 0] = np.flatnonzero(_is_separator(lines))
        after_middle = np.arange(len(lines.ids)) - np.repeat(middles, lines.lengths)
        sides = lines.keep_tokens(after_middle < 0), lines.keep_tokens(after_middle > 0)
        yield paired(*(within_limits(side, line_numbers, reading.reject) for side in sides))


def _column(column: pa.Array, lines: Ints, reject: Reject) -> Sentences:
    if column.type == STRING:
        return within_limits(_split(without_byte_order_marks(column), lines, reject), lines, reject)
    sentences = Sentences.from_lists(column)
    if len(sentences.ids) == len(column.values):
        return within_limits(sentences, lines, reject)
    has_gap = sentences.lengths != numbers(pc.list_value_length(column).fill_null(0))
    for line in lines[has_gap]:
        reject(line, "a token is empty or null, which would shift the links after it")
    return within_limits(_emptied(sentences, has_gap), lines, reject)


def pairs_of(records: Records, reading: Reading) -> Bitext:
    return paired(*(_column(column, records.lines, reading.reject) for column in records.texts))


def _two_columns(reading: Reading) -> Iterator[Bitext]:
    # A blank line of JSON Lines gets a pair, though it is no record. Rows that are filtered out get none.
    done, is_by_line = 0, reading.piece.source.format == "jsonl" and not reading.piece.source.conditions
    for records in read_records(reading, side_columns(reading.settings)):
        if not is_by_line:
            yield pairs_of(records, reading)
            continue
        sides = []
        for column in records.texts:
            sentences = _column(column, records.lines, reading.reject)
            lengths = np.zeros(records.lines[-1] - done, np.int64)  # a blank line has no record
            lengths[records.lines - done - 1] = sentences.lengths
            sides.append(Sentences(sentences.words, sentences.ids, offsets_of(lengths)))
        yield paired(*sides)
        done = records.lines[-1]
    if reading.lines > done and is_by_line:
        blank = Sentences.of([[]] * (reading.lines - done))
        yield blank, blank
