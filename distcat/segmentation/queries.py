"""What `lookup`, `export` and `report` do for a segmenter of words."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from distcat.cli.queries import show_entries
from distcat.io.source import PathLike
from distcat.lexicons.tsv import tsv_lines
from distcat.settings import Overrides, check_choice
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_table

lookup = show_entries
_LONG = 4  # symbols


def commonest_first(version: Version) -> pa.Table:
    """The lexicon, with spaces between the items of its lists."""
    table = read_table(version.verified(LEXICON)).sort_by([("count", "descending")])
    columns = [pc.binary_join(own, " ") if pa.types.is_list(own.type) else own for own in table.columns]
    return pa.table(columns, table.column_names)


def export(version: Version, format: str = "tsv") -> Iterator[bytes]:
    check_choice("--format", format, ("tsv",))
    table = commonest_first(version)
    return tsv_lines(table.column_names, table.to_batches(100_000))


def report(version: Version, gold: PathLike | None = None, settings: Overrides = None) -> str:
    from distcat.segmentation.report.page import render

    table = commonest_first(version)
    is_long = pc.greater_equal(pc.count_substring(table["symbols"], " "), _LONG - 1)
    words = table.select(["word", "count"])
    lists = {
        f"Words of up to {_LONG - 1} symbols": words.filter(pc.invert(is_long)),
        "Longer words": words.filter(is_long),
    }
    return render(
        version, "words", f"{version.facts.tokens:,} symbols · {len(table):,} distinct words", lists, gold, settings
    )
