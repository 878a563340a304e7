"""Commands that read a lexicon."""

import math
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.categories.lexicon.results import Category, Description, Entry
from distcat.cli import options
from distcat.cli.console import print_json, print_table, say, visible, write_output


def diff(
    run: options.RunArgument,
    since: Annotated[int | None, Option(min=1, help="The version to compare with; default: the one before.")] = None,
    limit: options.LimitOption = 20,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
) -> None:
    """Show new, lost and moved words, and the share of tokens that changed category."""
    lexicon = distcat.Lexicon(run, version)
    change = lexicon.diff(since, limit)
    if as_json:
        print_json(change)
        return
    print("From version {since} to {version}, {drift:.2f}% of tokens changed category.".format_map(change))
    print("Words: {new_words:,} new, {lost_words:,} lost, {moved_words:,} moved.".format_map(change))
    names = labels(lexicon)
    for title, rows in change["most_frequent"].items():
        if rows:
            sides = ("was", "category") if title == "moved" else ("category",)
            cells = [(row["word"], row["count"], *(names.get(row[s], str(row[s])) for s in sides)) for row in rows]
            print()
            print_table((f"{title} word", "count", *sides), cells)


_CATEGORY = "A category's number or name."
_MOST_ROWS_ON_SCREEN = 1000


def label(category: int | None, name: str | None) -> str:
    return "(edge)" if category is None else f"{category} {name}" if name else str(category)


def labels(lexicon: "distcat.Lexicon") -> dict[int | None, str]:
    return {None: label(None, None)} | {r["category"]: label(r["category"], r["name"]) for r in lexicon.classes()}


def classes(
    run: options.RunArgument,
    category: Annotated[str | None, Argument(help=f"{_CATEGORY} Default: list them all.")] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, help="How many of one category's words to show.")] = 30,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
) -> None:
    """List the categories, or describe one."""
    from distcat.categories.lexicon.names import lapsed_names

    lexicon = distcat.Lexicon(run, version)
    if as_json:
        print_json(lexicon.classes() if category is None else lexicon.describe(category, limit))
    elif category is None:
        found = lexicon.classes()
        rows = [
            (
                label(r["category"], r["name"]),
                r["tokens"],
                r["words"],
                " ".join(r["examples"][:8]),
                r["upos"] or "",
                r["why"] or "",
            )
            for r in found
        ]
        print_table(("category", "tokens", "words", "examples", "guess", "why"), rows)
        _say_guessed(lexicon, found)
        if lapsed := lapsed_names(lexicon.version):
            say(f"Not shown, as this version draws their categories otherwise or seeds them: {', '.join(lapsed)}.")
    else:
        _show_description(description := lexicon.describe(category, limit), labels(lexicon))
        _say_guessed(lexicon, [description])


def _show_description(description: Description, names: dict[int | None, str]) -> None:
    facts = {
        "size": "{tokens:,} tokens of {words:,} words".format_map(description),
        "path": description["path"],
        "typical": " ".join(description["typical"]),
        "prefixes": ", ".join("{prefix}- ({share:.0%})".format_map(entry) for entry in description["prefixes"]),
        "suffixes": ", ".join("-{suffix} ({share:.0%})".format_map(entry) for entry in description["suffixes"]),
        "follows": ", ".join(f"{names[entry['category']]} ({entry['share']:.0%})" for entry in description["before"]),
        "precedes": ", ".join(f"{names[entry['category']]} ({entry['share']:.0%})" for entry in description["after"]),
    }
    if description["upos"]:
        facts |= {
            "guess": "{upos}, for {upos_share:.0%} of its tokens".format_map(description),
            "why": str(description["why"]),
        }
    print_table(("category", names[description["category"]]), facts.items())
    print()
    rows = [(row["word"], row["count"], round(row["probability"], 2)) for row in description["frequent"]]
    print_table(("word", "count", "probability"), rows)


def _say_guessed(lexicon: "distcat.Lexicon", rows: "Sequence[Category | Entry]") -> None:
    from distcat.categories.answers.overlay import overlay_of
    from distcat.categories.universal.tags import GUESSED, TAUGHT

    if any(row["upos"] for row in rows):
        say(TAUGHT if overlay_of(lexicon.version).has_tags else GUESSED)


def lookup(
    run: options.RunArgument,
    words: Annotated[list[str], Argument(help="Put -- before a word that starts with a hyphen.")],
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
    trust_templates: options.TrustTemplatesOption = False,
) -> None:
    """Show words' entries in the lexicon. An unseen word's category is guessed."""
    lexicon = distcat.Lexicon(run, version, trust_templates=trust_templates)
    found = lexicon.lookup(words)
    if as_json:
        print_json(found)
    elif lexicon.version.manifest.kind == "categories":
        names = labels(lexicon)
        columns = "word", "count", "category", "probability", "path", "guess", "also"
        print_table(columns, (_entry(row, names) for row in found))
    elif found:
        print_table(list(found[0]), (list(map(_cell, row.values())) for row in found))


def _cell(value: object) -> object:
    """A word's symbols, or a tag's dependents with their probabilities, on one line."""
    if isinstance(value, dict):
        return "{tag} ({probability:.2f})".format_map(value)
    return " ".join(str(_cell(item)) for item in value) if isinstance(value, list) else value


def _entry(row: Entry, names: dict[int | None, str]) -> tuple[object, ...]:
    category = names[row["category"]] + (" (guessed)" if row["guessed"] else "")
    likely = (other for other in row["memberships"][1:] if other["probability"] >= 0.005)  # or it would show as 0.00
    others = ", ".join(f"{names[other['category']]} ({other['probability']:.2f})" for other in likely)
    return row["word"], row["count"], category, f"{row['probability']:.2f}", row["path"], row["upos"], others


def similar(
    run: options.RunArgument,
    word: Annotated[str, Argument(help="A word of the corpus.")],
    limit: options.LimitOption = 20,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
) -> None:
    """Show the words whose contexts are most like a word's."""
    found = distcat.Lexicon(run, version).similar(word, limit)
    if as_json:
        print_json(found)
        return
    rows = [(r["word"], f"{r['similarity']:.2f}", r["count"], label(r["category"], r["name"])) for r in found]
    print_table(("word", "similarity", "count", "category"), rows)


def examples(
    run: options.RunArgument,
    word: Annotated[str | None, Argument(help="A word of the corpus.")] = None,
    category: Annotated[str | None, Option("--category", "-c", help=f"{_CATEGORY} In place of a word.")] = None,
    limit: options.LimitOption = 20,
    width: Annotated[int, Option(min=1, help="Tokens on each side.")] = 8,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
) -> None:
    """Show a concordance: a word, or a category's words, in the corpus's sentences."""
    from rich.cells import cell_len

    found = distcat.Lexicon(run, version).examples(word, category=category, limit=limit, width=width)
    if as_json:
        print_json(found)
        return
    starts = [(visible(label(line["category"], line["name"])), visible(" ".join(line["left"]))) for line in found]
    room = max((cell_len(tag + left) for tag, left in starts), default=0) + 2
    for (tag, left), line in zip(starts, found, strict=True):
        rest = visible(f"{line['word']}  {' '.join(line['right'])}")
        print(f"{tag}{' ' * (room - cell_len(tag + left))}{left}  {rest}".rstrip())


def sql(
    run: options.RunArgument,
    query: Annotated[str, Argument(help="DuckDB's SQL, over the tables lexicon, categories and transitions.")],
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
) -> None:
    """Query the lexicon. A terminal gets a table; a file or a pipe gets TSV."""
    from distcat.categories.lexicon.exports import python_values, tsv_lines

    table = distcat.Lexicon(run, version).sql(query)
    if as_json:
        print_json(_for_json(python_values(table)))
    elif not sys.stdout.isatty():
        write_output(tsv_lines(table.column_names, table.to_batches()))
    else:
        print_table(table.column_names, (list(row.values()) for row in python_values(table[:_MOST_ROWS_ON_SCREEN])))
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


def name(
    run: options.RunArgument,
    category: Annotated[str, Argument(help=_CATEGORY)],
    name: Annotated[str | None, Argument(help="Its new name.")] = None,
    remove: Annotated[bool, Option("--remove", help="Take its name away.")] = False,
) -> None:
    """Name a category. Names show in tag, queries and the report, and survive reruns."""
    if remove == (name is not None):
        raise distcat.UserError("give either a name or --remove")
    lexicon = distcat.Lexicon(run)
    number = lexicon.name(category, name)
    now = lexicon.classes()[number]["name"]
    say(f"Category {number} is called {now}." if now else f"Category {number} has no name.")


def export(
    run: options.RunArgument,
    format: Annotated[str, Option("--format", help="brown (brown-cluster's paths), mkcls, tsv or word2vec.")] = "tsv",
    out: Annotated[str, Option("--out", metavar="FILE", help="A file or URL; - is standard output.")] = "-",
    cut: Annotated[int | None, Option(metavar="N", help="Join the categories into N, as the tree does.")] = None,
    version: options.VersionOption = None,
) -> None:
    """Write the lexicon as text, for other tools."""
    lexicon = distcat.Lexicon(run, version)
    if out == "-":
        write_output(lexicon.export_lines(format, cut=cut))
    else:
        lexicon.export(format, out, cut=cut)


def report(
    run: options.RunArgument,
    out: Annotated[str | None, Option(metavar="FILE", help="A file, a URL or -; default: RUN/report.html.")] = None,
    gold: Annotated[str | None, Option(metavar="FILE", help="CoNLL-U, for scores and a confusion table.")] = None,
    column: Annotated[str, Option(help="The gold tags: upos or xpos.")] = "upos",
    version: options.VersionOption = None,
    trust_templates: options.TrustTemplatesOption = False,
    *,
    reading: options.FileInput,
) -> None:
    """Describe the categories in one HTML file that needs no network."""
    from distcat.categories.lexicon.report.writing import report_page

    settings = reading.settings()
    if out == "-":
        write_output([report_page(run, version, gold, column, trust_templates, settings).encode()])
    else:
        where = distcat.report(
            run, out, version=version, gold=gold, column=column, trust_templates=trust_templates, settings=settings
        )
        print(visible(where))


COMMANDS = [classes, lookup, similar, examples, sql, name, export, report, diff]
