"""Commands for any kind of model: scoring it, and listing, restoring and removing its versions."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import distcat
from distcat.cli import options, tasks
from distcat.cli.console import print_json, print_table

if TYPE_CHECKING:
    from distcat.job.model import TrainedModel
    from distcat.store.versions import VersionRow


def versions(run: options.RunArgument, as_json: options.JsonOption = False) -> None:
    """List a run folder's versions, oldest first."""
    found = distcat.versions(run)
    if as_json:
        print_json(found)
        return
    titles = "version", "created (UTC)", "tokens", "words", "drift", "perplexity", "unigram", "unseen", "note"
    print_table(titles, map(_version_cells, found))


def _version_cells(row: "VersionRow") -> tuple[object, ...]:
    notes = [f"rollback to {row['restored']}"] * bool(row["restored"])
    notes += ["top-up"] * row["topped_up"] + ["pruned"] * row["pruned"]
    drift, unseen = (None if share is None else f"{share:.1f}%" for share in (row["drift"], row["unseen"]))
    figures = row["tokens"], row["words"], drift, row["perplexity"], row["unigram_perplexity"], unseen
    return row["version"], row["created"][:19].replace("T", " "), *figures, ", ".join(notes)


def show_models(models: "distcat.Models[TrainedModel]") -> None:
    """What `--by` has learnt. The command fails if any value did."""
    from distcat.job.by_column.folders import folder_name
    from distcat.job.by_column.learning import check_failures

    rows: list[tuple[object, ...]] = []
    for value in dict.fromkeys([*models, *models.failures]):
        version, note = models.versions.get(value), "failed" * (value in models.failures)
        figures = (version.number, version.facts.tokens) if version else (None, None)
        rows.append((folder_name(models.column, value), *figures, note))
    if rows:
        print_table(("run", "version", "tokens", "note"), rows)
    check_failures(models)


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


def _rounded(value: object) -> Any:
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 2) if isinstance(value, float) else value


def evaluate(
    run: options.ModelArgument,
    gold: Annotated[str, Argument(help="CoNLL-U, gold links or spaced text; for perplexity, any text.")],
    column: Annotated[str | None, Option(help="Categories: score against upos (default) or xpos.")] = None,
    confusion: Annotated[bool, Option("--confusion", help="Categories: add the confusion table.")] = False,
    text: Annotated[str | None, Option(help="Alignment: the bitext that the gold labels.")] = None,
    target: Annotated[str | None, Option(help="Alignment: the target side, if --text is the source alone.")] = None,
    links: Annotated[str | None, Option(help="Alignment: how the two directions combine.")] = None,
    links_from: Annotated[int | None, Option(help="Alignment: 0 or 1, the gold's number for a first word.")] = None,
    max_words: Annotated[int | None, Option(min=1, help="Parsing: score sentences up to this length.")] = None,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
    trust_templates: options.TrustTemplatesOption = False,
    *,
    reading: options.FileInput,
) -> None:
    """Score a model against gold labels, in percent."""
    scores = distcat.evaluate(
        run,
        gold,
        version=version,
        settings=reading.settings(),
        trust_templates=trust_templates,
        column=column,
        confusion=confusion,
        text=text,
        target=target,
        links=links,
        links_from=links_from,
        max_words=max_words,
    )
    scores = {name: _rounded(value) for name, value in scores.items()}
    if as_json:
        print_json(scores)
        return
    table = scores.pop("confusion", None)
    shown = {name: value if isinstance(value, list) else [value] for name, value in scores.items()}
    print_table(
        ("measure", "value"), ((k, " ".join("-" if v is None else str(v) for v in vs)) for k, vs in shown.items())
    )
    if table:
        print()
        print_table(("category", *table["tags"]), ((number, *row) for number, row in enumerate(table["counts"])))


COMMANDS = {tasks.APPLY: [evaluate], tasks.MAINTAIN: [versions, rollback, prune]}
