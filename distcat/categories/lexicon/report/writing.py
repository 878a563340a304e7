"""`report`: a version of word categories as one HTML file."""

from collections.abc import Mapping
from typing import Any

from distcat.categories.lexicon.report.page import render
from distcat.errors import UserError
from distcat.io.output import write_result
from distcat.io.source import PathLike
from distcat.store.run import REPORT, Run, RunPath


def report(
    run: RunPath,
    out: RunPath | None = None,
    *,
    version: int | None = None,
    gold: PathLike | None = None,
    column: str = "upos",
    trust_templates: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> str:
    """Write the report, by default to RUN/report.html, and return where it went.

    `gold` is a CoNLL-U file, whose `column` gives scores and a confusion table. `settings` may change those under
    `input`, to say how it is read.
    """
    opened = Run(run)
    page = report_page(
        run, version=version, gold=gold, column=column, trust_templates=trust_templates, settings=settings
    )
    return write_result(
        opened, out or opened.folder / REPORT, [page.encode()], [opened.work.folder], [gold] if gold else []
    ).url


def report_page(
    run: RunPath,
    *,
    version: int | None,
    gold: PathLike | None,
    column: str,
    trust_templates: bool,
    settings: Mapping[str, Any] | None,
) -> str:
    stored = Run(run).version(version, "categories")
    if gold is None:
        return render(stored)
    from distcat.any_model import evaluate  # tagging the gold text loads numba

    scores = evaluate(
        run,
        gold,
        version=stored.number,
        settings=settings,
        trust_templates=trust_templates,
        column=column,
        confusion=True,
    )
    if "confusion" not in scores:
        raise UserError(f"{gold} has no gold tags; --gold takes CoNLL-U")
    return render(stored, scores)
