"""Finding rows of a lexicon without holding all of it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from distcat.store.location import Location
from distcat.store.tables import open_table
from distcat.text.sentences import BY_FREQUENCY


def rows_for(lexicon: Location, words: Iterable[str], columns: Sequence[str] | None = None) -> pa.Table:
    """The rows of these words, in the lexicon's order. Only the row groups that may hold one are read."""
    ordered = sorted(set(words))
    wanted = pa.array(ordered, pa.string())
    with open_table(lexicon) as file:
        metadata, found = file.metadata, [file.read_row_groups([], columns)]
        for group in range(metadata.num_row_groups):
            if _may_hold(metadata.row_group(group).column(0).statistics, ordered):
                rows = file.read_row_group(group, columns, use_threads=False)
                found.append(rows.filter(pc.is_in(rows["word"], wanted)))
    return pa.concat_tables(found)


def _may_hold(statistics: Any, ordered: list[str]) -> bool:
    if statistics is None or not statistics.has_min_max:  # Parquet keeps none for a very long word
        return True
    first = bisect_left(ordered, statistics.min)
    return first < len(ordered) and ordered[first] <= statistics.max


def most_frequent(
    lexicon: Location,
    limit: int,
    columns: Sequence[str],
    category: int | None = None,
    regrouped: Callable[[pa.Table], pa.Table] = pa.table,
) -> pa.Table:
    """Up to `limit` rows by falling count, of one category or of all."""
    with open_table(lexicon) as file:
        kept = file.read_row_groups([], columns)
        for batch in file.iter_batches(max(limit, 200_000), columns=columns, use_threads=False):
            rows = regrouped(pa.table(batch))
            rows = rows if category is None else rows.filter(pc.equal(rows["category"], category))
            if len(kept) == limit > 0:
                rows = rows.filter(pc.greater(rows["count"], kept["count"][-1]))
            kept = pa.concat_tables([kept, rows]).sort_by(BY_FREQUENCY)[:limit]
    return kept
