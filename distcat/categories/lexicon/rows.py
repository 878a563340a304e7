"""The most frequent rows of a lexicon, found without holding all of it."""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from distcat.store.location import Location
from distcat.store.tables import open_table
from distcat.text.sentences import BY_FREQUENCY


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
