"""Results as HTML for a notebook's cell."""

from collections.abc import Mapping, Sequence

import pyarrow.compute as pc

from distcat.job.model import TrainedModel
from distcat.pages.rendering import fragment
from distcat.store.run import LEXICON
from distcat.store.tables import read_table

_ROWS, _FREQUENT = 200, 20


def table_html(rows: Sequence[Mapping[str, object]], title: str = "", note: str = "") -> str:
    """A cell is a number, a string, a list of words or None."""
    if len(rows) > _ROWS:
        note = f"These are the first {_ROWS} of {len(rows):,} rows. {note}"
    return fragment("pages/notebook.html", title=title, rows=rows[:_ROWS], note=note)


def frequent_html(model: TrainedModel, title: str, columns: list[str], unit: str) -> str:
    rows = read_table(model.version.verified(LEXICON), columns)
    first = rows.take(pc.select_k_unstable(rows, _FREQUENT, [("count", "descending"), (columns[0], "ascending")]))
    return table_html(first.to_pylist(), title, f"The most frequent of {len(rows):,} {unit}.")
