"""The vertical files of corpus tools: a token and its attributes on each line, between lines of tags such as <s>."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools
from distcat.io.blocks import Block
from distcat.io.decoding import chunks, opened
from distcat.io.pieces import Piece, Reading
from distcat.io.rows import cells_at, column_number, matching, token_block, unescaped
from distcat.text.sentences import numbers
from distcat.text.settings import TextSettings

EXTENSIONS, IS_DIVISIBLE = ("vrt", "vert", "vertical"), True
SIGNATURE = re.compile(r"(?:<[^\t\n]*>[ \t]*\n|\n)*?<(?:s|sentence)(?: [^\n]*)?>\s*\n[^<\s]+(?:\t.*| *)\n\S+ *[\t\n]")
DECLARATION = r"<!-- #vrt positional-attributes:(.*?) *-->"  # as Korp's files name their columns
_OPENING = 1 << 16  # in which that is looked for
_TAG = r"^<[/?!]?[\pL_-][^\t]*>\s*$"
_UNITS = "s|sentence|seg|u|p|paragraph|head|doc|text"  # no sentence goes on past the start or the end of one
_THROUGH_LAST_END = re.compile(rf"(?si).*\n(?:</(?:{_UNITS})>)?[ \t]*\n")


class Rows(NamedTuple):
    lines: pa.Array
    is_token: Bools
    block: Block


def _word_column(reading: Reading, start: str) -> int:
    """A comment may name the columns, and need not put the word first."""
    if reading.piece.start:
        with opened(Reading(Piece(reading.piece.source), reading.settings)) as read:
            start = read(_OPENING).decode(errors="replace")
    names = found[1].split() if (found := re.search(DECLARATION, start[:_OPENING])) else []
    if (wanted := reading.settings.column or "word") in names:
        return names.index(wanted)
    return column_number(reading) or 0


def read_rows(reading: Reading) -> Iterator[Rows]:
    def cut(waiting: str) -> int:
        return found.end() if (found := _THROUGH_LAST_END.match(waiting)) else 0

    column = None
    for chunk in chunks(reading, cut, rb"\n</s>\r?\n"):
        column = _word_column(reading, chunk.text) if column is None else column
        lines = pc.ascii_ltrim(whole := chunk.lines(), " ")
        is_break = numbers(pc.or_(pc.equal(lines, ""), pc.utf8_is_space(lines)))
        marked = np.flatnonzero(numbers(pc.starts_with(lines, "<")))
        tags = marked[matching(lines.take(marked), _TAG)]
        is_token = ~is_break
        is_token[tags], is_break[tags] = False, matching(lines.take(tags), rf"(?i)^</?({_UNITS})[ >]")
        cells, places = pc.split_pattern(lines.filter(is_token), "\t", max_splits=column + 1), np.flatnonzero(is_token)
        words, problem = pc.utf8_trim_whitespace(cells_at(cells, column)), f"there is no word in column {column + 1}"
        block = token_block(words, places + chunk.first_line, np.cumsum(is_break)[places], problem, reading)
        yield Rows(whole, is_token, Block(block.sentences.respelt(unescaped(block.sentences.words)), block.lines))


def read_blocks(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    return (rows.block for rows in read_rows(reading))
