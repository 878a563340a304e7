"""What `lookup`, `export` and `report` do for a model of morphs."""

from typing import Any

import pyarrow.compute as pc

from distcat.cli.console import print_json, print_table
from distcat.io.source import PathLike
from distcat.lexicons.rows import forms_of, plain_rows, rows_for
from distcat.segmentation import queries
from distcat.settings import Overrides
from distcat.store.run import LEXICON, Version

export = queries.export
_TITLES = {"prefix": "Prefixes", "stem": "Stems", "suffix": "Suffixes"}


def lookup(version: Version, words: list[str], as_json: bool) -> None:
    """Each is looked up both as a word, which is split, and as a morph."""
    from distcat.segmentation.morphs.morphology import Morphology

    forms = forms_of(version, words)
    splits = list(map(Morphology(version).analyse, forms))
    rows = plain_rows(rows_for(version.file(LEXICON), [*forms, *(morph for split in splits for morph, _ in split)]))
    known = {(row["morph"], row["kind"]): row for row in rows}
    found: list[dict[str, Any]] = [
        {
            "word": form,
            "morphs": [
                known.get((morph, kind), {"morph": morph, "kind": kind, "count": 0, "words": 0, "examples": []})
                for morph, kind in split
            ],
            "as_morph": [row for row in rows if row["morph"] == form],
        }
        for form, split in zip(forms, splits, strict=True)
    ]
    if as_json:
        print_json(found)
        return
    cells = []
    for entry in found:
        split = "+".join(row["morph"] for row in entry["morphs"])
        own = [(split, row) for row in entry["morphs"]]
        own += [(entry["word"], row) for row in entry["as_morph"] if row not in entry["morphs"]]
        cells += [(word, *(row | {"examples": " ".join(row["examples"])}).values()) for word, row in own]
    print_table(("word", "morph", "kind", "count", "words", "examples"), cells)


def report(version: Version, gold: PathLike | None = None, settings: Overrides = None) -> str:
    from distcat.segmentation.report.page import render

    table = queries.commonest_first(version).sort_by([("words", "descending")])
    lists = {title: table.filter(pc.equal(table["kind"], kind)).drop_columns("kind") for kind, title in _TITLES.items()}
    size = f"{version.facts.words:,} distinct words · {len(table):,} morphs"
    return render(version, "morphs", size, lists, gold, settings)
