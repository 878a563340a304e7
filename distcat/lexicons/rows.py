"""Finding rows of a lexicon without holding all of it. It is sorted by its first column, such as `word`."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from distcat.errors import UserError
from distcat.io.streams import text_array
from distcat.progress import notice
from distcat.store.location import Location
from distcat.store.run import LEXICON, WORDS, Version
from distcat.store.tables import open_table
from distcat.text.forms import normal_forms
from distcat.text.settings import TextSettings


def entries(version: Version, words: str | Iterable[str]) -> list[Any]:
    """The rows of these words, in the order given. A notice names those that have none."""
    forms, found = forms_of(version, words), dict[str, list[Any]]()
    for name in filter(version.manifest.files.__contains__, (LEXICON, WORDS)):
        for row in plain_rows(rows_for(version.file(name), forms)):
            found.setdefault(next(iter(row.values())), []).append(row)
    if absent := [form for form in forms if form not in found]:
        notice(f"Not in the lexicon: {', '.join(absent)}")
    return [row for form in forms for row in found.get(form, ())]


def forms_of(version: Version, words: str | Iterable[str]) -> list[str]:
    """As the corpus's words were normalised."""
    given = text_array([words] if isinstance(words, str) else list(words))
    if not all(given.to_pylist()):
        raise UserError("a word must not be empty")
    settings = version.manifest.settings
    section = settings.get("text") or settings.get("symbols", {})  # a segmenter reads symbols, not words
    text = TextSettings(fold_case=section.get("fold_case", False))
    return list(normal_forms(given, text).to_pylist())


def rows_for(lexicon: Location, words: Iterable[str], columns: Sequence[str] | None = None) -> pa.Table:
    """The rows of these words, in the lexicon's order. Only the row groups that may hold one are read."""
    ordered = sorted(set(words))
    wanted = pa.array(ordered, pa.string())
    with open_table(lexicon) as file:
        metadata, found = file.metadata, [file.read_row_groups([], columns)]
        for group in range(metadata.num_row_groups):
            if _may_hold(metadata.row_group(group).column(0).statistics, ordered):
                rows = file.read_row_group(group, columns, use_threads=False)
                found.append(rows.filter(pc.is_in(rows[0], wanted)))
    return pa.concat_tables(found)


def _may_hold(statistics: Any, ordered: list[str]) -> bool:
    if statistics is None or not statistics.has_min_max:  # Parquet keeps none for a very long word
        return True
    first = bisect_left(ordered, statistics.min)
    return first < len(ordered) and ordered[first] <= statistics.max


def plain_rows(table: pa.Table) -> list[Any]:
    """Rows without the noise digits that single-precision numbers get in Python."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(plain, value))
        return float(f"{value:.7g}") if isinstance(value, float) else value

    return plain(table.to_pylist())


def positive(number: int) -> int:
    if number < 1:
        raise UserError(f"a limit must be 1 or more, not {number}")
    return min(number, 1 << 40)
