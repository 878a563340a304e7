"""`report`: a version of word categories as one HTML file."""

from distcat.any_model import evaluate
from distcat.arguments import checked
from distcat.categories.lexicon.report.page import render
from distcat.errors import UserError
from distcat.io.output import write_result
from distcat.io.source import PathLike
from distcat.settings import Overrides
from distcat.store.run import REPORT, Run, RunPath


@checked
def report(
    run: RunPath,
    out: RunPath | None = None,
    *,
    version: int | None = None,
    gold: PathLike | None = None,
    column: str = "upos",
    trust_templates: bool = False,
    settings: Overrides = None,
) -> str:
    """Write the report, by default to RUN/report.html, and return where it went.

    `gold` is a CoNLL-U file, whose `column` gives scores and a confusion table. `settings` may change those under
    `input`, to say how it is read.
    """
    opened = Run(run)
    page = report_page(run, version, gold, column, trust_templates, settings)
    return write_result(
        opened, out or opened.folder / REPORT, [page.encode()], [opened.work.folder], [gold] if gold else []
    ).url


def report_page(
    run: RunPath, version: int | None, gold: PathLike | None, column: str, trusts: bool, settings: Overrides
) -> str:
    stored = Run(run).version(version, "categories")
    if gold is None:
        return render(stored)
    scores = evaluate(
        run, gold, version=stored.number, trust_templates=trusts, settings=settings, column=column, confusion=True
    )
    if "confusion" not in scores:
        raise UserError(f"{gold} has no gold tags; --gold takes CoNLL-U")
    return render(stored, scores)
