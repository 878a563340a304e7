"""What keeps a bad night from replacing a good model. `force` overrides all but the first."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from distcat.errors import DamagedFileError, UserError
from distcat.job.sharding import Sharded, first_of
from distcat.store.run import Version
from distcat.store.tables import read_table

INPUTS = "inputs.parquet"
_LEAST_SHARE_KEPT = 0.5
_MOST_SHARE_BAD, _FEW_ROWS = 0.1, 10


def check_corpus(corpus: Sharded, parent: Version | None, force: bool, where: Sequence[str]) -> None:
    if not corpus.tokens:
        labels = corpus.files["file"].unique()
        rows = f" where {' and '.join(where)}" if where else ""
        raise UserError(f"the corpus is empty: no words in {labels[0] if len(labels) == 1 else 'its files'}{rows}")
    if force:
        return
    if corpus.tokens < _LEAST_SHARE_KEPT * (before := parent.facts.tokens if parent else 0):
        raise UserError(f"the corpus has shrunk from {before:,} to {corpus.tokens:,} tokens; --force accepts that")
    if problem := lost_rows(corpus, parent):
        raise UserError(f"{problem}; --force accepts that. First: {first_of(corpus.bad_rows)}")


def lost_rows(corpus: Sharded, parent: Version | None) -> str | None:
    """Bad rows are set against the rows that came with them, so that a good corpus hides no bad day."""

    def by_name(table: pa.Table, column: str) -> Counter[str]:
        sums = table.group_by("name").aggregate([(column, "sum")]).to_pydict()
        return Counter(dict(zip(sums["name"], sums[f"{column}_sum"], strict=True)))

    before, accepted = corpus.files[:0], parent.facts.bad_rows if parent else 0
    for step in parent.manifest.work if parent else ():
        with suppress(DamagedFileError):
            if parent and step.startswith("inputs/"):
                before, accepted = read_table(parent.run.work.folder / step / INPUTS), 0
    rows, old_rows = by_name(corpus.files, "rows"), by_name(before, "rows")
    more_bad = by_name(corpus.files, "bad_rows") - by_name(before, "bad_rows")
    # A file that has grown by as many rows was appended to; any other was written anew.
    beside = (grown if (grown := rows[name] - old_rows[name]) >= bad else rows[name] for name, bad in more_bad.items())
    return too_many_bad(more_bad.total() - accepted, max(sum(beside), rows.total() - old_rows.total()))


def too_many_bad(bad: int, new: int) -> str | None:
    is_many = bad >= _FEW_ROWS and bad > _MOST_SHARE_BAD * new
    return f"{bad:,} of the {new:,} new rows are bad, which is too many to skip" if is_many else None
