"""What keeps a bad night from replacing a good model. `force` overrides all but the first."""

from collections import Counter
from contextlib import suppress

import pyarrow as pa

from distcat.errors import DamagedFileError, UserError
from distcat.job.sharding import Sharded
from distcat.store.run import Version
from distcat.store.tables import read_table

INPUTS = "inputs.parquet"
_LEAST_SHARE_KEPT = 0.5
_MOST_SHARE_BAD, _FEW_ROWS = 0.1, 10


def check_corpus(corpus: Sharded, parent: Version | None, force: bool) -> None:
    if not corpus.tokens:
        labels = corpus.files["file"].unique()
        raise UserError(f"the corpus is empty: no words in {labels[0] if len(labels) == 1 else 'its files'}")
    if force:
        return
    if corpus.tokens < _LEAST_SHARE_KEPT * (before := parent.facts.tokens if parent else 0):
        raise UserError(f"the corpus has shrunk from {before:,} to {corpus.tokens:,} tokens; --force accepts that")
    if has_lost_rows(corpus, parent):
        bad, rows = _newly_bad(corpus.files, parent)
        problem = f"{bad:,} of the {rows:,} new rows are bad, which is too many to skip"
        raise UserError(f"{problem}; --force accepts that. First: {corpus.first_bad_row}")


def has_lost_rows(corpus: Sharded, parent: Version | None) -> bool:
    bad, rows = _newly_bad(corpus.files, parent)
    return bad >= _FEW_ROWS and bad > _MOST_SHARE_BAD * rows


def _newly_bad(files: pa.Table, parent: Version | None) -> tuple[int, int]:
    """The bad rows that the parent did not have, and the rows that came with them: a good corpus hides no bad day."""

    def by_name(table: pa.Table, column: str) -> Counter[str]:
        sums = table.group_by("name").aggregate([(column, "sum")]).to_pydict()
        return Counter(dict(zip(sums["name"], sums[f"{column}_sum"], strict=True)))

    before, accepted = files[:0], parent.facts.bad_rows if parent else 0
    for step in parent.manifest.work if parent else ():
        with suppress(DamagedFileError):
            if parent and step.startswith("inputs/"):
                before, accepted = read_table(parent.run.work.folder / step / INPUTS), 0
    rows, old_rows = by_name(files, "rows"), by_name(before, "rows")
    more_bad = by_name(files, "bad_rows") - by_name(before, "bad_rows")
    # A file that has grown by as many rows was appended to; any other was written anew.
    new = (grown if (grown := rows[name] - old_rows[name]) >= more_bad[name] else rows[name] for name in rows)
    return more_bad.total() - accepted, sum(max(count, 0) for count in new)
