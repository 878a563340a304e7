"""What the commands that read a version do for a parser."""

from typing import Any

import pyarrow as pa

from distcat.cli.console import print_json, print_table, visible
from distcat.cli.queries import show_rows
from distcat.io.source import PathLike
from distcat.lexicons.rows import entries
from distcat.settings import Overrides
from distcat.store.location import Location
from distcat.store.run import ARCS, WORDS, Version
from distcat.store.tables import read_table


def lookup(version: Version, words: list[str], as_json: bool) -> None:
    found = entries(version, words)
    if as_json:
        print_json(found)
        return
    show_rows(tags := [row for row in found if "governors" not in row])
    for number, row in enumerate(row for row in found if "governors" in row):
        print("\n" * bool(tags or number) + _heading(row))
        roles = (("its dependent", row["dependents"]), ("its governor", row["governors"]))
        cells = [(role, own["relation"], own["count"], " ".join(own["words"])) for role, some in roles for own in some]
        if cells:
            print_table(("role", "relation", "count", "words"), cells)


def _heading(row: dict[str, Any]) -> str:
    return f"{visible(row['word'])}: {row['upos']}, {row['count']:,} in all, {row['as_root']:,} as the root"


def tables(version: Version, scratch: Location) -> dict[str, pa.Table]:
    files = {"words": WORDS, "arcs": ARCS}
    return {name: read_table(version.verified(file)) for name, file in files.items() if file in version.manifest.files}


def report(version: Version, gold: PathLike | None = None, settings: Overrides = None) -> str:
    from distcat.parsing.pages.report import report_page

    return report_page(version, gold, settings)


def review(version: Version) -> object:
    from distcat.parsing.pages.review import ReportReview, TreeReview

    return TreeReview(version) if version.manifest.facts.get("induced") else ReportReview(version)
