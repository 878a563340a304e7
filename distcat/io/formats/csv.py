"""CSV, as RFC 4180 and spreadsheets write it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Ints
from distcat.errors import BadRowError, UserError
from distcat.io.blocks import Records, table_blocks
from distcat.io.decoding import LONGEST_RECORD, whole_lines
from distcat.io.headers import layout_of
from distcat.io.pieces import Reading
from distcat.text.sentences import STRING, numbers

EXTENSIONS = ("csv",)
_DELIMITERS = ",;\t|"


def _delimiter(first_line: str) -> str:
    """The one that the first line has most of, outside quotation marks."""
    return max(_DELIMITERS, key=re.sub(r'"[^"]*"', "", first_line).count)


def _rows(reading: Reading) -> Iterator[tuple[list[list[str]], Ints]]:
    """About a chunk at a time, with the first line of each. Blank ones are left out."""
    lines = chain.from_iterable(io.StringIO(chunk.text, newline="\n") for chunk in whole_lines(reading))
    before, first = next(((number, line) for number, line in enumerate(lines) if line.strip()), (0, ""))
    if named := re.fullmatch(r"sep=(.)\n", first):  # as Excel has it
        before += 1
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    delimiter = named[1] if named else _delimiter(first)
    reader, ends = csv.reader(lines if named else chain([first], lines), delimiter=delimiter, strict=True), [0]
    while True:
        rows, ends, last = [], ends[-1:], reading.lines - before
        try:
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
                if ends[-1] >= last:
                    break
        except csv.Error as error:  # the rows after a stray quotation mark cannot be told apart
            problem = f"this row's quotation marks are wrong ({error})"
            raise BadRowError(reading.piece.source.label, before + ends[-1] + 1, problem) from None
        if not rows:
            return
        is_filled = [any(row) and (len(row) > 1 or not row[0].isspace()) for row in rows]
        if any(is_filled):
            yield list(compress(rows, is_filled)), np.array(ends[:-1])[is_filled] + before + 1


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    layout = None
    for rows, lines in _rows(reading):
        if layout is None:
            layout = layout_of(rows[0], columns, reading)
            if not layout.has_header and not reading.settings.column:  # CSV is more likely to have one than not
                advice = "name both, as in --text-column en,fr or, with no header, --text-column 1,2"
                raise UserError(f"{reading.piece.source.label} has no columns named source and target; {advice}")
            rows, lines = rows[layout.has_header :], lines[layout.has_header :]
        reading.sentences += len(rows)
        cells = pa.array(rows, pa.large_list(STRING))
        is_good = (widths := numbers(pc.list_value_length(cells))) == len(layout.names)
        for line, width in zip(lines[~is_good], widths[~is_good], strict=True):
            reading.reject(line, layout.misfit(width))
        if len(kept := np.flatnonzero(is_good | (not keep_all))):
            yield layout.records(cells.take(pa.array(kept, mask=~is_good[kept])), lines[kept], keep_all)


read_blocks = partial(table_blocks, read_records)
