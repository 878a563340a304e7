"""Commands that read a version of any kind. Each passes its options on to the kind's own `queries` module."""

import math
import sys
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options, tasks
from distcat.cli.console import print_json, print_table, say, visible, write_output

if TYPE_CHECKING:
    from distcat.store.run import Version

_FORMATS = "tsv (default); for word categories also brown (brown-cluster's paths), mkcls or word2vec."
_MOST_ROWS_ON_SCREEN = 1000

_SideOption = Annotated[str | None, Option(help="Alignment: look only on the source or the target side.")]


def _opened(run: str, version: int | None) -> "Version":
    from distcat.store.run import Run

    return Run(run).version(version)


def lookup(
    run: options.RunArgument,
    words: Annotated[list[str], Argument(help="Put -- before a word that starts with a hyphen.")],
    side: _SideOption = None,
    min_confidence: Annotated[
        float | None, Option(help="Alignment: leave out entries below this, from 0 to 1.")
    ] = None,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
    trust_templates: options.TrustTemplatesOption = False,
) -> None:
    """Show words' entries in the lexicon. An unseen word's category is guessed."""
    from distcat.lexicons.kinds import query_of

    stored = _opened(run, version)
    query_of(stored, "lookup", side=side, min_confidence=min_confidence, trust_templates=trust_templates)(
        words, as_json
    )


def show_entries(version: "Version", words: list[str], as_json: bool) -> None:
    """A `lookup` for any lexicon: its rows as they are stored."""
    from distcat.lexicons.rows import entries

    found = entries(version, words)
    if as_json:
        print_json(found)
    else:
        show_rows(found)


def show_rows(rows: list[dict[str, object]]) -> None:
    if rows:
        print_table(list(rows[0]), (list(map(_cell, row.values())) for row in rows))


def _cell(value: object) -> object:
    """A word's symbols, or a tag's dependents with their probabilities, on one line."""
    if isinstance(value, dict):
        return "{tag} ({probability:.2f})".format_map(value)
    return " ".join(str(_cell(item)) for item in value) if isinstance(value, list) else value


def examples(
    run: options.RunArgument,
    word: Annotated[str | None, Argument(help="A word of the corpus.")] = None,
    category: Annotated[
        str | None, Option("--category", "-c", help="A category's number or name, in place of a word.")
    ] = None,
    limit: options.LimitOption = 20,
    width: Annotated[int | None, Option(min=1, help="Categories: tokens on each side; default: 8.")] = None,
    side: _SideOption = None,
    translation: Annotated[str | None, Option(help="Alignment: only pairs that link the word to this one.")] = None,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
) -> None:
    """Show a word, or a category's words, in the corpus's sentences; for an aligner, with their links."""
    from distcat.lexicons.kinds import query_of

    stored = _opened(run, version)
    query_of(stored, "examples", category=category, width=width, side=side, translation=translation)(
        word, limit, as_json
    )


def sql(
    run: options.RunArgument,
    query: Annotated[str, Argument(help="DuckDB's SQL, over lexicon and the other tables of the model's kind.")],
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
) -> None:
    """Query the lexicon. A terminal gets a table; a file or a pipe gets TSV."""
    from distcat.lexicons.sql import run_query
    from distcat.lexicons.tsv import python_values, tsv_lines

    table = run_query(_opened(run, version), query)
    if as_json:
        print_json(_for_json(python_values(table.to_struct_array())))
    elif not sys.stdout.isatty():
        write_output(tsv_lines(table.column_names, table.to_batches()))
    else:
        print_table(table.column_names, zip(*map(python_values, table[:_MOST_ROWS_ON_SCREEN].columns), strict=True))
        if len(table) > _MOST_ROWS_ON_SCREEN:
            say(f"These are the first {_MOST_ROWS_ON_SCREEN:,} of {len(table):,} rows; a file or a pipe gets them all.")


def _for_json(value: object) -> object:
    """JSON has neither NaN nor infinity, and DuckDB's sums arrive as decimals."""
    if isinstance(value, dict):
        return {name: _for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def export(
    run: options.RunArgument,
    format: Annotated[str | None, Option("--format", help=_FORMATS)] = None,
    out: Annotated[str, Option("--out", metavar="FILE", help="A file or URL; - is standard output.")] = "-",
    cut: Annotated[int | None, Option(metavar="N", help="Join the categories into N, as the tree does.")] = None,
    min_confidence: Annotated[
        float | None, Option(help="Alignment: leave out entries below this; default: 0.5.")
    ] = None,
    version: options.VersionOption = None,
) -> None:
    """Write the lexicon as text, for other tools."""
    from distcat.io.output import write_export
    from distcat.lexicons.kinds import query_of

    lines = query_of(stored := _opened(run, version), "export", format=format, cut=cut, min_confidence=min_confidence)()
    if out == "-":
        write_output(lines)
    else:
        write_export(stored, out, lines)


def report(
    run: options.RunArgument,
    out: Annotated[str | None, Option(metavar="FILE", help="A file, a URL or -; default: RUN/report.html.")] = None,
    gold: Annotated[str | None, Option(metavar="FILE", help="Gold labels, such as CoNLL-U, for scores.")] = None,
    column: Annotated[str | None, Option(help="Categories: the gold tags, upos (default) or xpos.")] = None,
    version: options.VersionOption = None,
    trust_templates: options.TrustTemplatesOption = False,
    *,
    reading: options.FileInput,
) -> None:
    """Describe a model in one HTML file that needs no network."""
    from distcat.lexicons.report import report_page

    settings = reading.settings()
    if out == "-":
        write_output([report_page(run, version, gold, column, trust_templates, settings).encode()])
    else:
        where = distcat.report(
            run, out, version=version, gold=gold, column=column, trust_templates=trust_templates, settings=settings
        )
        print(visible(where))


COMMANDS = {tasks.EXPLORE: [lookup, examples, sql, export, report]}
