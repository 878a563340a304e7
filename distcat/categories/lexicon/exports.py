"""The lexicon as text: the files of brown-cluster and mkcls, and TSV."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from distcat.categories.lexicon.names import category_names
from distcat.categories.stored import CategoryFacts
from distcat.errors import UserError
from distcat.progress import notice, warn
from distcat.settings import check_choice
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_batches, read_table
from distcat.text.sentences import BY_FREQUENCY, SPACE, STRING, as_lines, text

_ROWS_AT_ONCE = 100_000
_FIRST_MKCLS_CLASS = 2
_FORMULA = r"^['\s]*[=+\-@]"
_NEEDS_QUOTES = r'[\t\n\r",;]'  # spreadsheets may split at commas and semicolons too


def export_lines(version: Version, format: str) -> Iterator[bytes]:
    """UTF-8, some thousands of lines at a time."""
    writers = {"brown": _brown, "mkcls": _mkcls, "tsv": _tsv}
    check_choice("--format", format, writers)
    return writers[format](version)


def _brown(version: Version) -> Iterator[bytes]:
    table = read_table(version.file(LEXICON), ["path", "word", "count"]).sort_by([("path", "ascending"), *BY_FREQUENCY])
    for rows in _without_spaces(table.to_batches(_ROWS_AT_ONCE), "brown"):
        yield _tabbed(rows.columns)


def _mkcls(version: Version) -> Iterator[bytes]:
    for rows in _without_spaces(read_batches(version.file(LEXICON), ["word", "category"]), "mkcls"):
        yield _tabbed([rows["word"], pc.add(rows["category"], _FIRST_MKCLS_CLASS)])


def _without_spaces(batches: Iterable[pa.RecordBatch], format: str) -> Iterator[pa.RecordBatch]:
    """Respelling such a word could make it collide with another."""
    left_out, first = 0, None
    for rows in batches:
        is_spaced = pc.match_substring_regex(rows["word"], SPACE)
        if len(spaced := rows["word"].filter(is_spaced)):
            left_out, first = left_out + len(spaced), first or spaced[0].as_py()
        yield rows.filter(pc.invert(is_spaced))
    if left_out:
        warn(f"The {format} format has no room for white space in a word: left out {left_out:,}, first {first!r}.")


def _tsv(version: Version) -> Iterator[bytes]:
    names = pa.array(map(category_names(version).get, range(CategoryFacts.of(version).classes)), STRING)
    columns = ["word", "count", "category", "probability", "path"]
    named = (
        rows.append_column("name", names.take(rows["category"]))
        for rows in read_batches(version.file(LEXICON), columns)
    )
    return tsv_lines([*columns, "name"], named)


def tsv_lines(header: list[str], batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    """Cells are quoted as in CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    yield _tabbed([_cells(pa.array([name]))[0] for name in header])
    guarded = 0
    for rows in batches:
        columns, counts = zip(*map(_cells, rows.columns), strict=True)
        guarded += sum(counts)
        yield _tabbed(columns)
    if guarded:
        notice(f"Put an apostrophe before text that a spreadsheet would take for a formula, in {guarded:,} cells.")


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


def python_values(values: pa.Array | pa.Table) -> list[Any]:
    """SQL has dates and times that Python lacks, such as infinity."""
    try:
        return values.to_pylist()
    except (OverflowError, ValueError):
        raise UserError("a date or time in the result is out of range for printing; cast it with ::varchar") from None


def _as_text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)


def _tabbed(columns: Iterable[pa.Array]) -> bytes:
    return as_lines(pc.binary_join_element_wise(*(cells.cast(STRING).fill_null("") for cells in columns), text("\t")))
