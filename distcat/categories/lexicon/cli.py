"""Commands that only a lexicon of word categories has."""

from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.categories.lexicon.results import Category, Description, Entry
from distcat.cli import options
from distcat.cli.console import print_json, print_table, say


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
        if lapsed := lapsed_names(lexicon.version.categories()):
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

    if any(row["upos"] for row in rows):
        say(overlay_of(lexicon.version.categories()).caveat)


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
