"""Column files, as CoNLL-2003 has them: a token on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Ints
from distcat.errors import UserError
from distcat.io.blocks import Block
from distcat.io.decoding import paragraphs
from distcat.io.pieces import Reading
from distcat.io.rows import cells_at, column_number, matching, token_block
from distcat.text.sentences import numbers
from distcat.text.settings import TextSettings

_LABELLED = r"(?:\S+(?:[ \t]+\S+)*[ \t]+(?:O|[BIES]-\S+)[ \t]*\n)"
_TABBED = r"(?:[^\s\d]\S*(?:\t\S+)+\n)"
_TAGGED = r"(?:\S+ [^\sa-z]{1,8}\n)"
EXTENSIONS, IS_DIVISIBLE = ("iob", "iob2", "bio", "conll03", "conll2003"), True
SIGNATURE = re.compile(r"\s*-DOCSTART-\s")
CLAIM = r"\.conll$", r"(?!\s*# *global\.columns)(?:#.*\n|[ \t]*\n)*+(?!\d[^\t\n]*(?:\t[^\t\n]*){9}[ \t]*\n)[^\n]*\n"
OPENING = re.compile(
    rf"\n*(?:{_LABELLED}{{4}}|{_LABELLED}{{2,}}\n{_LABELLED}|{_TABBED}{{3,}}\n{_TABBED}"
    rf"|(?=.*\n[a-z]\S* [A-Z]){_TAGGED}{{3,}}\n{_TAGGED})"
)
_COMMENT = r"^#( ?[\pL_][\w.: -]* =|begin document|end document| id )"  # a lone # or a hashtag is a word
_ENOUGH_ROWS = 10


def _numbers_the_words(firsts: pa.Array, widths: Ints) -> bool:
    """Most rows start with 1 or with the number after the last, as the figures of a table of results do not."""
    is_number = numbers(pc.ascii_is_decimal(firsts)) & (widths > 1)
    values = numbers(pc.utf8_slice_codeunits(firsts.filter(is_number), -9).cast(pa.int64()))
    return bool(2 * np.count_nonzero((values == 1) | (np.diff(values, prepend=-1) == 1)) > len(firsts))


def read_blocks(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    chosen, is_doubtful = column_number(reading), reading.settings.format == "auto"
    for chunk in paragraphs(reading):
        lines = pc.ascii_trim(chunk.lines(), " ")
        is_break = numbers(pc.or_(pc.equal(lines, ""), pc.utf8_is_space(lines)))
        if "-DOCSTART-" in chunk.text:
            is_break |= numbers(pc.starts_with(lines, "-DOCSTART-"))
        is_row = ~is_break
        if len(marked := np.flatnonzero(numbers(pc.starts_with(lines, "#")))):
            is_comment = matching(lines.take(marked), _COMMENT)
            is_row[marked[is_comment | (matching(lines.take(marked), r"^# [^\t]*$") & ("\t" in chunk.text))]] = False
        rows, places = lines.filter(is_row), np.flatnonzero(is_row)
        is_tabbed = 2 * chunk.text.count("\t") > len(rows)  # then a word may hold a space
        cells = pc.split_pattern(rows, "\t") if is_tabbed else pc.ascii_split_whitespace(rows)
        column, firsts, widths = chosen or 0, cells_at(cells, 0), numbers(pc.list_value_length(cells))
        if is_doubtful and not is_tabbed and 2 * np.count_nonzero(np.diff(widths)) > max(len(rows), _ENOUGH_ROWS):
            advice = "give --input-format text if it has a sentence on each line (or columns)"
            raise UserError(f"{reading.piece.source.label}: its rows differ in their number of columns; {advice}")
        if chosen is None and _numbers_the_words(firsts, widths):
            column, is_word = 1, ~matching(firsts, r"^\d+[-.]\d+$")
            cells, places = cells.filter(is_word), places[is_word]
        elif chosen is None and len(rows) >= _ENOUGH_ROWS and len(firsts[:_ENOUGH_ROWS].unique()) == 1 < widths[0]:
            advice = "give the number of the words' column as --text-column"
            raise UserError(f"{reading.piece.source.label}: its first column repeats {firsts[0].as_py()!r}; {advice}")
        words, problem = pc.utf8_trim_whitespace(cells_at(cells, column)), f"there is no word in column {column + 1}"
        yield token_block(words, places + chunk.first_line, np.cumsum(is_break)[places], problem, reading)
