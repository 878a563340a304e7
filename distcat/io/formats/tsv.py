"""Tab-separated values: a row on each line, so that a stray quotation mark swallows nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.errors import UserError
from distcat.io.blocks import Records, table_blocks
from distcat.io.decoding import Chunk, whole_lines
from distcat.io.headers import Layout, layout_of
from distcat.io.pieces import Reading
from distcat.io.rows import matching
from distcat.text.sentences import grouped, numbers

EXTENSIONS = ("tsv", "tab")
OPENING = re.compile(r'(?:[^\d\t\n]+\t.*\n)?(?:"?\d+"?\t.*\n){3}')  # numbered rows, perhaps under a header
# A sentence as taggers' data has it, perhaps under comments: rows without a space, and then a blank line.
_TOKEN_ROWS = re.compile(r"(?:#[^\t\n]*\n|\n)*+(?:\S++(?:\t\S++)++\n){2,}+\n++(?:#[^\t\n]*\n)*+\S+(?:\t\S+)+\n")


def _unquoted(cells: pa.Array, is_all_quoted: bool) -> pa.Array:
    """Spreadsheets and pandas quote a cell that holds a quotation mark, and some tools quote every cell."""
    if not pc.any(pc.starts_with(cells, '"')).as_py():
        return cells
    is_quoted = pc.match_substring_regex(cells, r'^"([^"]|"")*"$' if is_all_quoted else r'^"[^"]*(""[^"]*)+"$')
    return pc.if_else(is_quoted, pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"'), cells)


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    return records_in(whole_lines(reading), reading, columns, keep_all)


def records_in(
    chunks: Iterable[Chunk], reading: Reading, columns: Sequence[str | None], keep_all: bool
) -> Iterator[Records]:
    """Without `keep_all`, every line but the header is a record."""
    layout, is_all_quoted = None, False
    for chunk in chunks:
        lines = chunk.lines()
        is_filled, is_record = matching(lines, r"\S"), np.ones(len(lines), bool)
        cells = pc.split_pattern(lines, "\t")
        if layout is None and is_filled.any():
            if reading.settings.format == "auto" and len(columns) == 1 and _TOKEN_ROWS.match(chunk.text[:100_000]):
                advice = "give --input-format columns (or tsv, if each row is a text)"
                raise UserError(f"{reading.piece.source.label} seems to have a token on each line; {advice}")
            first = int(is_filled.argmax())
            is_all_quoted = bool(matching(cells[first].values, r'^(".*")?$').all())
            layout = layout_of(_unquoted(cells[first].values, is_all_quoted).to_pylist(), columns, reading)
            is_record[first] = not layout.has_header
        own = layout or Layout([""], [0] * len(columns), False)  # blank lines may come before the first row
        is_good = is_filled & ((widths := numbers(pc.list_value_length(cells))) == len(own.names))
        for row in np.flatnonzero(is_filled & ~is_good).tolist():
            advice = "; if quoted cells hold tabs or line breaks, give --input-format csv" * ('"' in lines[row].as_py())
            reading.reject(row + chunk.first_line, own.misfit(widths[row]) + advice)
        if len(rows := np.flatnonzero(is_record & (is_good | (not keep_all)))):
            cells = grouped(_unquoted(cells.values, is_all_quoted), numbers(cells.offsets).astype(np.int64))
            yield own.records(cells.take(pa.array(rows, mask=~is_good[rows])), rows + chunk.first_line, keep_all)


read_blocks = partial(table_blocks, read_records)
