"""What `lookup`, `examples`, `export` and `report` do for an aligner."""

from collections.abc import Iterator
from itertools import groupby, islice

from distcat.alignment.dictionary.entries import LIKELY, Dictionary, Translation
from distcat.alignment.dictionary.examples import linked_words
from distcat.cli.console import print_json, print_table, say, visible
from distcat.errors import UserError
from distcat.io.source import PathLike
from distcat.lexicons.rows import forms_of
from distcat.settings import Overrides, check_choice
from distcat.store.run import Version

_MOST_ON_SCREEN = 10  # for each word and side
_LEAST_ON_SCREEN = 0.1
_COLUMNS = "word", "translation", "confidence", "count", "probability", "reverse_probability"


def lookup(
    version: Version, words: list[str], as_json: bool, side: str | None = None, min_confidence: float = 0
) -> None:
    found = Dictionary.of(version).lookup(words, side=side, min_confidence=min_confidence)
    if as_json:
        print_json(found)
        return
    groups = groupby(found, lambda row: (row["side"], row["word" if row["side"] == "source" else "translation"]))
    shown = [[next(own), *filter(_is_plausible, islice(own, _MOST_ON_SCREEN - 1))] for _, own in groups]
    if shown:
        print_table(_COLUMNS, [cells for own in shown for cells in ((), *map(_cells, own))][1:])
    if sum(map(len, shown)) < len(found):
        say(f"These are the likeliest of {len(found):,} entries; --json gives them all.")


def _is_plausible(row: Translation) -> bool:
    return row["confidence"] >= _LEAST_ON_SCREEN


def _cells(row: Translation) -> tuple[object, ...]:
    shares = f"{row['probability']:.3f}", f"{row['reverse_probability']:.3f}"
    return row["word"], row["translation"], f"{row['confidence']:.2f}", round(row["count"], 1), *shares


def examples(
    version: Version,
    word: str | None,
    limit: int,
    as_json: bool,
    side: str | None = None,
    translation: str | None = None,
) -> None:
    if word is None:
        raise UserError("give a word")
    found = Dictionary.of(version).examples(word, side=side, translation=translation, limit=limit)
    if as_json:
        print_json(found)
        return
    [form], sides = (
        forms_of(version, word),
        [own for own, name in enumerate(("source", "target")) if side in (None, name)],
    )
    if not found:
        say(f"No pair links {word} to {translation}.")
    for number, example in enumerate(found):
        links = [link for own in sides for link in linked_words(example, own, [form])]
        print("\n" * bool(number) + f"line {example['line']}")
        for own, tokens in enumerate((example["source"], example["target"])):
            marked = {link[own] for link in links} | {i for i, one in enumerate(tokens) if one == form and own in sides}
            print(visible(" ".join(f"[{one}]" if i in marked else one for i, one in enumerate(tokens))))
        print(" ".join(f"{i}-{j}" for i, j in example["links"]))


def export(version: Version, format: str = "tsv", min_confidence: float = LIKELY) -> Iterator[bytes]:
    check_choice("--format", format, ("tsv",))
    return Dictionary.of(version).export_lines(min_confidence=min_confidence)


def report(version: Version, gold: PathLike | None = None, settings: Overrides = None) -> str:
    from distcat.alignment.report.page import render

    return render(version, gold, settings)
