"""Tables as tab-separated text that is safe to open in a spreadsheet."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from distcat.errors import UserError, several
from distcat.io.schemas import has_nanoseconds, retyped
from distcat.progress import notice
from distcat.text.sentences import STRING, as_lines, text

_FORMULA = r"^['\s]*[=+\-@]"
_NEEDS_QUOTES = r'[\t\n\r",;]'  # spreadsheets may split at commas and semicolons too


def tsv_lines(header: list[str], batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    """Cells are quoted as in CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    yield tabbed([_cells(pa.array([name]))[0] for name in header])
    guarded = 0
    for rows in batches:
        columns, counts = zip(*map(_cells, rows.columns), strict=True)
        guarded += sum(counts)
        yield tabbed(columns)
    if guarded:
        cells = several(guarded, "cell")
        notice(f"An apostrophe now starts {cells} that a spreadsheet would take for a formula.")


def _cells(column: pa.Array) -> tuple[pa.Array, int]:
    """A column as text, and how many of its cells got an apostrophe."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return column, 0
    if column.type not in (pa.string(), STRING):
        column = pa.array(map(_as_text, python_values(column)), STRING)
    cells = column.cast(STRING)
    is_formula = pc.match_substring_regex(cells, _FORMULA)
    cells = pc.if_else(is_formula, pc.binary_join_element_wise(text(""), cells, text("'")), cells)
    quoted = pc.binary_join_element_wise(text(""), pc.replace_substring(cells, '"', '""'), text(""), text('"'))
    return pc.if_else(pc.match_substring_regex(cells, _NEEDS_QUOTES), quoted, cells), is_formula.true_count


def python_values(values: pa.Array | pa.ChunkedArray) -> list[Any]:
    """SQL has dates and times that Python lacks, such as infinity. Those with nanoseconds become text."""
    try:
        kind = retyped(values.type, lambda own: STRING if has_nanoseconds(own) else own)
        return (values if kind == values.type else values.cast(kind)).to_pylist()
    except (OverflowError, ValueError):
        raise UserError("a date or time in the result is out of range for printing; cast it with ::varchar") from None


def _as_text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)


def tabbed(columns: Iterable[pa.Array]) -> bytes:
    return as_lines(pc.binary_join_element_wise(*(cells.cast(STRING).fill_null("") for cells in columns), text("\t")))
