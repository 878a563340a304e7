"""CSV, as RFC 4180 and spreadsheets write it."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from distcat.errors import BadRowError, UserError
from distcat.io.blocks import Records, in_batches, table_blocks
from distcat.io.decoding import LONGEST_RECORD, whole_lines
from distcat.io.headers import Layout, layout_of
from distcat.io.pieces import Reading
from distcat.text.sentences import STRING

EXTENSIONS = ("csv",)
_DELIMITERS = ",;\t|"


def _delimiter(first_line: str) -> str:
    """The one that the first line has most of, outside quotation marks."""
    return max(_DELIMITERS, key=re.sub(r'"[^"]*"', "", first_line).count)


def _rows(reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """Each with its first line, less those that are blank."""
    lines = (f"{line}\n" for chunk in whole_lines(reading) for line in chunk.text.split("\n")[:-1])
    before, first = next(((number, line) for number, line in enumerate(lines) if line.strip()), (0, ""))
    if named := re.fullmatch(r"sep=(.)\n", first):  # as Excel has it
        before += 1
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    delimiter = named[1] if named else _delimiter(first)
    reader, start = csv.reader(lines if named else chain([first], lines), delimiter=delimiter, strict=True), before + 1
    try:
        for row in reader:
            if any(row) and (len(row) > 1 or row[0].strip()):
                yield start, row
            start = before + reader.line_num + 1
    except csv.Error as error:  # the rows after a stray quotation mark cannot be told apart
        raise BadRowError(
            reading.piece.source.label, start, f"this row's quotation marks are wrong ({error})"
        ) from None


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    rows = _rows(reading)
    if not (first := next(rows, None)):
        return
    layout: Layout = layout_of(first[1], columns, reading)
    width, body = len(layout.names), rows if layout.has_header else chain([first], rows)
    if not layout.has_header and not reading.settings.column:  # a CSV file is more likely to have a header than not
        advice = "name both, as in --text-column en,fr or, with no header, --text-column 1,2"
        raise UserError(f"{reading.piece.source.label} has no columns named source and target; {advice}")
    for batch in in_batches(body, lambda row: sum(map(len, row[1]))):
        lines, kept = [], list[Sequence[str | None]]()
        for line, row in batch:
            if len(row) != width:
                reading.reject(line, layout.misfit(len(row)))
            if len(row) == width or not keep_all:
                lines.append(line)
                kept.append(row if len(row) == width else [None] * width)
        reading.sentences += len(batch)
        places = range(width) if keep_all else layout.places
        cells = {place: pa.array([row[place] for row in kept], STRING) for place in places}
        table = layout.table(list(cells.values())) if keep_all else None
        if lines:
            yield Records([cells[place] for place in layout.places], np.array(lines), table)


read_blocks = partial(table_blocks, read_records)
