"""Questions to an aligner's lexicon. Only `examples` loads the model, so that the others start quickly."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.alignment.dictionary.confidence import COLUMNS, confidence
from distcat.alignment.dictionary.examples import Example, examples_of
from distcat.arguments import checked
from distcat.errors import UserError
from distcat.io.output import write_export
from distcat.lexicons.rows import forms_of, plain_rows, positive, rows_for
from distcat.lexicons.tsv import tsv_lines
from distcat.progress import notice
from distcat.settings import check_choice
from distcat.store.location import Location
from distcat.store.run import LEXICON, Run, RunPath, Version
from distcat.store.tables import open_table, read_batches
from distcat.text.sentences import numbers

if TYPE_CHECKING:
    from distcat.alignment.aligner import Aligner

LIKELY = 0.5
_COLUMN_OF = {"source": "word", "target": "translation"}


class Translation(TypedDict):
    """`word` is always the source's. `side` is the one on which the word that was asked for was found."""

    word: str
    translation: str
    probability: float
    reverse_probability: float
    count: float
    confidence: float
    side: str


@checked
class Dictionary:
    """The bilingual dictionary of an aligner, or of a run folder's newest version unless a number is given.

    An entry's `confidence` is the chance that a person would link its words, in a sentence pair that has both. `side`
    is "source" or "target"; without it, a word is looked for on both.
    """

    def __init__(self, run: "RunPath | Aligner", version: int | None = None) -> None:
        if isinstance(run, str | os.PathLike | Location):
            self.version = Run(run).version(version, "alignment")
        elif getattr(run, "KIND", None) != "alignment" or version is not None:
            raise UserError("give an aligner, or its run folder and perhaps `version`")
        else:
            self.version, self._aligner = run.version, run

    @classmethod
    def of(cls, version: Version) -> Self:
        dictionary = cls.__new__(cls)
        dictionary.version = version
        return dictionary

    @cached_property
    def _aligner(self) -> "Aligner":
        from distcat.alignment.aligner import Aligner

        return Aligner(self.version)

    def lookup(
        self, words: str | Iterable[str], *, side: str | None = None, min_confidence: float | int = 0
    ) -> list[Translation]:
        """Each word's entries, by falling count. Of two sides, that on which it has more links comes first."""
        forms, least = forms_of(self.version, words), _threshold(min_confidence)
        found: dict[str, dict[str, list[Translation]]] = {form: {} for form in forms}
        for name in _sides(side):
            rows = _confident(self._rows(name, forms), least).sort_by([("count", "descending")])
            for row in plain_rows(rows):
                found[row[_COLUMN_OF[name]]].setdefault(name, []).append(row | {"side": name})
        if absent := [form for form, own in found.items() if not own]:
            notice(
                f"Not in the lexicon{f' with a confidence of {min_confidence}' if least else ''}: {', '.join(absent)}"
            )
        groups = (sorted(found[form].values(), key=lambda own: -sum(row["count"] for row in own)) for form in forms)
        return [row for sides in groups for own in sides for row in own]

    def _rows(self, side: str, forms: list[str]) -> pa.Table:
        if side == "source":
            return rows_for(self.version.file(LEXICON), forms, COLUMNS)
        wanted = pa.array(forms, pa.string())
        with open_table(self.version.file(LEXICON)) as file:  # it is sorted by the other side
            found = [file.read_row_groups([], COLUMNS)]
            for group in range(file.num_row_groups):
                kept = pc.is_in(file.read_row_group(group, ["translation"], use_threads=False)[0], wanted)
                if pc.any(kept).as_py():
                    found.append(file.read_row_group(group, COLUMNS, use_threads=False).filter(kept))
        return pa.concat_tables(found)

    def examples(
        self, word: str, *, side: str | None = None, translation: str | None = None, limit: int = 20
    ) -> list[Example]:
        """The first pairs of the training text that have a word: their `line`, `source`, `target` and `links`.

        With `translation`, only those in which the word is linked to that one.
        """
        forms = forms_of(self.version, [word] if translation is None else [word, translation])
        sides = [[*_COLUMN_OF].index(name) for name in _sides(side)]
        return examples_of(self._aligner, forms, sides, positive(limit))

    def entries(self, *, min_confidence: float | int = LIKELY) -> pa.Table:
        """The entries that reach a confidence, by word and then by falling count."""
        with open_table(self.version.file(LEXICON)) as file:
            return pa.concat_tables([_confident(file.read_row_groups([], COLUMNS), 0), *self.parts(min_confidence)])

    def parts(self, min_confidence: float | int) -> Iterator[pa.Table]:
        least = _threshold(min_confidence)
        return (_confident(pa.table(rows), least) for rows in read_batches(self.version.file(LEXICON), COLUMNS))

    def export(self, out: RunPath, *, min_confidence: float | int = LIKELY) -> None:
        """Write those entries as TSV."""
        write_export(self.version, out, self.export_lines(min_confidence=min_confidence))

    def export_lines(self, *, min_confidence: float | int = LIKELY) -> Iterator[bytes]:
        """What `export` writes, a block at a time."""
        batches = (rows for part in self.parts(min_confidence) for rows in _rounded(part).to_batches() if len(rows))
        return tsv_lines(["word", "translation", "confidence", "count", *COLUMNS[2:4]], batches)


def _sides(side: str | None) -> list[str]:
    if side is not None:
        check_choice("--side", side, _COLUMN_OF)
    return [side] if side else [*_COLUMN_OF]


def _threshold(least: float) -> float:
    if not 0 <= least <= 1:
        raise UserError(f"--min-confidence is from 0 to 1, not {least}")
    return least


def _confident(rows: pa.Table, least: float) -> pa.Table:
    own = confidence(rows)
    return rows.append_column("confidence", pa.array(own)).filter(own >= np.float32(least))


def _rounded(rows: pa.Table) -> pa.Table:
    places = {"confidence": 3, "count": 2, "probability": 4, "reverse_probability": 4}
    figures = {name: numbers(rows[name]).astype(np.float64).round(own) for name, own in places.items()}
    return pa.table({"word": rows["word"], "translation": rows["translation"], **figures})
