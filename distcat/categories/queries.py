"""What `lookup`, `examples`, `export`, `sql` and `report` do for word categories."""

from collections.abc import Iterator

import pyarrow as pa
from rich.cells import cell_len

from distcat.categories.answers.overlay import overlay_of
from distcat.categories.answers.tables import write_lexicon
from distcat.categories.lexicon.cli import label, labels
from distcat.categories.lexicon.descriptions import category_table
from distcat.categories.lexicon.exports import export_lines
from distcat.categories.lexicon.queries import Lexicon
from distcat.categories.lexicon.results import Entry
from distcat.categories.stored import TRANSITIONS
from distcat.cli.console import print_json, print_table, visible
from distcat.errors import UserError
from distcat.io.source import PathLike
from distcat.settings import Overrides
from distcat.store.location import Location
from distcat.store.run import Version
from distcat.store.tables import read_table


def lookup(version: Version, words: list[str], as_json: bool, trust_templates: bool = False) -> None:
    lexicon = Lexicon.of(version, trust_templates)
    found = lexicon.lookup(words)
    if as_json:
        print_json(found)
        return
    names, columns = labels(lexicon), ("word", "count", "category", "probability", "path", "guess", "also")
    print_table(columns, (_entry(row, names) for row in found))


def _entry(row: Entry, names: dict[int | None, str]) -> tuple[object, ...]:
    category = names[row["category"]] + (" (guessed)" if row["guessed"] else "")
    likely = (other for other in row["memberships"][1:] if other["probability"] >= 0.005)  # or it would show as 0.00
    others = ", ".join(f"{names[other['category']]} ({other['probability']:.2f})" for other in likely)
    return row["word"], row["count"], category, f"{row['probability']:.2f}", row["path"], row["upos"], others


def examples(
    version: Version, word: str | None, limit: int, as_json: bool, category: str | None = None, width: int = 8
) -> None:
    found = Lexicon.of(version).examples(word, category=category, limit=limit, width=width)
    if as_json:
        print_json(found)
        return
    starts = [(visible(label(line["category"], line["name"])), visible(" ".join(line["left"]))) for line in found]
    room = max((cell_len(tag + left) for tag, left in starts), default=0) + 2
    for (tag, left), line in zip(starts, found, strict=True):
        rest = visible(f"{line['word']}  {' '.join(line['right'])}")
        print(f"{tag}{' ' * (room - cell_len(tag + left))}{left}  {rest}".rstrip())


def export(version: Version, format: str = "tsv", cut: int | None = None) -> Iterator[bytes]:
    return export_lines(version, format, cut)


def tables(version: Version, scratch: Location) -> dict[str, Location | pa.Table]:
    overlay = overlay_of(version)
    found = {"categories": category_table(version), "transitions": read_table(version.file(TRANSITIONS))}
    if overlay.grouping.regroups or not overlay.is_published:
        write_lexicon(overlay, scratch, is_for_a_version=False)
        found["lexicon"] = scratch
    return found


def report(
    version: Version,
    gold: PathLike | None = None,
    column: str = "upos",
    trust_templates: bool = False,
    settings: Overrides = None,
) -> str:
    from distcat.any_model import evaluate
    from distcat.categories.lexicon.report.page import render

    if gold is None:
        return render(version)
    scores = evaluate(
        version.run.folder,
        gold,
        version=version.number,
        trust_templates=trust_templates,
        settings=settings,
        column=column,
        confusion=True,
    )
    if "confusion" not in scores:
        raise UserError(f"{gold} has no gold tags; --gold takes CoNLL-U")
    return render(version, scores)


def review(version: Version) -> object:
    from distcat.categories.review.requests import Review

    return Review(version.run.folder)
