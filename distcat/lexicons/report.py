"""`report`: a version as one HTML file."""

from distcat.arguments import checked
from distcat.io.output import write_result
from distcat.io.source import PathLike
from distcat.lexicons.kinds import query_of
from distcat.settings import Overrides
from distcat.store.run import REPORT, Run, RunPath


@checked
def report(
    run: RunPath,
    out: RunPath | None = None,
    *,
    version: int | None = None,
    gold: PathLike | None = None,
    column: str | None = None,
    trust_templates: bool = False,
    settings: Overrides = None,
) -> str:
    """Write the report, by default to RUN/report.html, and return where it went.

    `gold` is a file of gold labels, which adds scores. For word categories it is CoNLL-U, and `column` is "upos" or
    "xpos". `settings` may change those under `input`, to say how it is read.
    """
    opened = Run(run)
    page = report_page(run, version, gold, column, trust_templates, settings)
    quoted = opened.work.folder if opened.work.folder.children() else opened.folder
    return write_result(opened, out or opened.folder / REPORT, [page.encode()], [quoted], [gold] if gold else []).url


def report_page(
    run: RunPath, version: int | None, gold: PathLike | None, column: str | None, trusts: bool, settings: Overrides
) -> str:
    return query_of(
        Run(run).version(version), "report", gold=gold, column=column, trust_templates=trusts, settings=settings
    )()
