"""Tab-separated values: a row on each line, so that a stray quotation mark swallows nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.io.blocks import Records, table_blocks
from distcat.io.decoding import Chunk, whole_lines
from distcat.io.headers import layout_of
from distcat.io.pieces import Reading
from distcat.io.rows import cells_at, matching
from distcat.text.sentences import numbers

EXTENSIONS = ("tsv", "tab")
OPENING = re.compile(r"(?:\d+(?:\t[^\t\n]*){2,}\n){3}")  # numbered rows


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
            first = int(is_filled.argmax())
            is_all_quoted = bool(matching(cells[first].values, r'^(".*")?$').all())
            layout = layout_of(_unquoted(cells[first].values, is_all_quoted).to_pylist(), columns, reading)
            is_record[first] = not layout.has_header
        widths = numbers(pc.list_value_length(cells))
        is_good = is_filled & (widths == len(layout.names) if layout else False)
        for row in np.flatnonzero(is_filled & ~is_good):
            assert layout is not None
            advice = "; if quoted cells hold tabs or line breaks, give --input-format csv" * ('"' in lines[row].as_py())
            reading.reject(int(row) + chunk.first_line, layout.misfit(widths[row]) + advice)
        if len(rows := np.flatnonzero(is_record & (is_good | (not keep_all)))):
            kept = cells.take(pa.array(rows, mask=~is_good[rows]))
            places = layout.places if layout else [0] * len(columns)
            needed = range(len(layout.names)) if layout and keep_all else places
            found = {place: _unquoted(cells_at(kept, place), is_all_quoted) for place in needed}
            table = layout.table(list(found.values())) if layout and keep_all else None
            yield Records([found[place] for place in places], rows + chunk.first_line, table)


read_blocks = partial(table_blocks, read_records)
