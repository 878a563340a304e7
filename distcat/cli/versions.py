"""Commands that list, compare, restore and remove versions."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

import distcat
from distcat.cli import options
from distcat.cli.console import print_json, print_table
from distcat.cli.lexicon import labels


def versions(run: options.RunArgument, as_json: options.JsonOption = False) -> None:
    """List a run folder's versions, oldest first."""
    found = distcat.versions(run)
    if as_json:
        print_json(found)
        return
    print_table(("version", "created (UTC)", "tokens", "words", "drift", "note"), map(_version_cells, found))


def _version_cells(row: dict[str, Any]) -> tuple[object, ...]:
    notes = [f"rollback to {row['restored']}"] * bool(row["restored"]) + ["pruned"] * row["pruned"]
    drift = None if row["drift"] is None else f"{row['drift']:.1f}%"
    return row["version"], row["created"][:19].replace("T", " "), row["tokens"], row["words"], drift, ", ".join(notes)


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


def rollback(
    run: options.RunArgument, version: Annotated[int, Argument(min=1, help="The version to go back to.")]
) -> None:
    """Publish an earlier version again. It stands until the input or the settings change."""
    distcat.rollback(run, version)


def prune(
    run: options.RunArgument,
    keep: Annotated[int, Option(min=1, help="How many of the newest versions stay.")] = 3,
    unfinished: Annotated[bool, Option("--unfinished", help="Also remove stopped or crashed runs' work.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would go, and remove nothing.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Remove old versions, and work that no kept version uses. Refuses while a job is running."""
    pruning = distcat.prune(run, keep, unfinished=unfinished, dry_run=dry_run)
    if as_json:
        print_json(asdict(pruning) | {"bytes": pruning.size})
        return
    if dry_run and pruning.folders:
        print_table(("folder", "bytes"), pruning.folders.items())
    gone = f"versions {', '.join(map(str, pruning.versions))}" if pruning.versions else "no version"
    print(f"{'Would remove' if dry_run else 'Removed'} {pruning.size / 1e6:,.1f} MB, and {gone}.")


COMMANDS = [versions, diff, rollback, prune]
