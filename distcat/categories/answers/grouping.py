"""The categories as people have left them: named, merged, split, and with words moved."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from distcat.arrays import Int32s, Ints, rows_of
from distcat.categories.answers.anchors import Anchors
from distcat.categories.answers.records import Anchor, Record, tidy
from distcat.categories.stored import CATEGORIES, MEMBERSHIP, CategoryFacts
from distcat.errors import UserError
from distcat.store.run import Version
from distcat.store.tables import read_table
from distcat.store.work import digest
from distcat.text.forms import normalise
from distcat.text.sentences import STRING, Sentences, numbers, places_among
from distcat.text.settings import TextSettings

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def forms_of(version: Version, words: Sequence[str]) -> list[str]:
    """As the corpus's words were normalised."""
    text = TextSettings(fold_case=version.manifest.settings["text"].get("fold_case", False))
    return normalise(Sentences.of([words]), text).to_lists()[0]


class Grouping:
    """A split's category is numbered after the model's. One that was merged into another keeps its number, unused."""

    def __init__(self, version: Version, anchors: Anchors, records: Sequence[Record]) -> None:
        self._version, self._anchors, self._facts = version, anchors, CategoryFacts.of(version)
        self.splits = {digest(record.words): record.words for record in records if record.kind == "split"}
        self.classes = anchors.classes + len(self.splits)
        self.into = np.arange(self.classes, dtype=np.int32)
        self.lapsed: list[Record] = []  # they speak of a category that this version does not have
        self.named: list[tuple[Record, int]] = []  # later ones override earlier ones
        self._in_force: dict[object, Record] = {}  # by what each speaks of
        moved: dict[str, int] = {}
        for record in records:
            if (record.category or record.kind == "split") and not self._apply(record, moved):
                self.lapsed.append(record)
        self.moved = pa.array(list(moved), STRING)
        self._targets = self.into[np.array(list(moved.values()), int)]
        # A name that was given at another number of classes fits less well.
        self.named.sort(key=lambda pair: bool(pair[0].category and pair[0].category.classes == anchors.classes))
        self.names = {category: name for name, category in self._facts.names.items()}
        self.names |= {category: record.tag for record, category in self.named}
        self.regroups = bool(moved) or bool((self.into != np.arange(self.classes)).any())

    def _apply(self, record: Record, moved: dict[str, int]) -> bool:
        if (category := self.category_of(record)) is None:
            return False
        if record.kind == "split" and (merged := int(self.into[category])) != category:  # the same words, once more
            moved |= {form: merged for form, own in moved.items() if own == category}
            self.into[category] = category
        if record.kind in ("move", "split"):
            forms = forms_of(self._version, record.words or [record.word])
            moved |= dict.fromkeys(forms, category)
            self._in_force[record.word or id(record)] = record
        elif record.kind == "merge" and record.into:
            if (other := self.find(record.into)) is None:
                return False
            self.into[self.into == self.into[category]] = self.into[other]
            self._in_force[id(record)] = record
        elif record.kind == "name" and (anchor := record.category):
            # A name overrides a seed's only if the person gave it to that seed's category, knowing it for such.
            for seed, seeded in self._facts.names.items():
                is_unaware = record.version < self._facts.seeded_since.get(seed, 0) or anchor.category != seeded
                if seeded == category and seed != record.tag and is_unaware:
                    return False
            self.named.append((record, category))
        return True

    @property
    def holding(self) -> list[Record]:
        return [*self._in_force.values(), *{category: record for record, category in self.named}.values()]

    def category_of(self, record: Record) -> int | None:
        """The one that an answer speaks of, or that a split made."""
        anchor = Anchor(0, 0, (), split=digest(record.words)) if record.kind == "split" else record.category
        return self.find(anchor) if anchor else None

    def find(self, anchor: Anchor) -> int | None:
        if not anchor.split:
            return self._anchors.find(anchor)
        return self._anchors.classes + list(self.splits).index(anchor.split) if anchor.split in self.splits else None

    def anchor(self, category: int) -> Anchor:
        if category < self._anchors.classes:
            return self._anchors.of(category)
        return Anchor(category, self._anchors.classes, (), split=list(self.splits)[category - self._anchors.classes])

    def number(self, category: int | str) -> int:
        """Of a category that is given by number or by name."""
        label = tidy(str(category))
        if label in map(str, range(self.classes)):
            return int(self.into[int(label)])
        found = sorted({int(self.into[number]) for number, name in self.names.items() if name == label})
        if not found:
            raise UserError(f"there is no category {category!r}: give a name or a number from 0 to {self.classes - 1}")
        if len(found) > 1:
            raise UserError(f"categories {', '.join(map(str, found))} are all called {label!r}; give a number")
        return found[0]

    def of_words(self, words: pa.Array) -> Int32s:
        """The category that each normalised word was moved to, or -1."""
        return np.append(self._targets, -1).astype(np.int32)[places_among(words.cast(STRING), self.moved)]

    def of_tokens(self, words: pa.Array, ids: Ints | slice, categories: Ints) -> Int32s:
        """Each token's category, given its place among the normalised words, and the model's category."""
        own = self.of_words(words)[ids]
        return np.where(own < 0, self.into[categories], own)

    def of_memberships(self, words: pa.Array, memberships: "csr_array") -> "csr_array":
        """(words, categories), given the model's."""
        from scipy.sparse import csr_array  # slow to import

        moved, word = self.of_words(words), rows_of(memberships.indptr)
        categories = np.where(moved[word] < 0, self.into[memberships.indices], moved[word])
        return csr_array((memberships.data, (word, categories)), (len(words), self.classes))

    @cached_property
    def origins(self) -> list[int]:
        """For each category, itself or the model's category that most of its words were split from."""
        origins = list(range(self._anchors.classes))
        for words in self.splits.values():
            places = self._anchors.places(forms_of(self._version, words))
            origins.append(int(np.bincount(self._anchors.shortlist[2][places[places >= 0]], minlength=1).argmax()))
        return origins

    @cached_property
    def paths(self) -> pa.Array:
        return read_table(self._version.file(CATEGORIES), ["path"])["path"].combine_chunks().take(self.origins)

    def of_rows(self, rows: pa.Table) -> pa.Table:
        """Rows of the lexicon, regrouped. They need only the columns `word` and `category`."""
        if not self.regroups or not len(rows):
            return rows
        words = rows["word"].combine_chunks()
        own = self.of_tokens(words, slice(None), numbers(rows["category"]))
        changed = {"category": own, "path": self.paths.take(own)}
        if "memberships" in rows.column_names:
            from distcat.categories.hmm.stored import memberships_of  # slow to import

            summed = self.of_memberships(words, memberships_of(rows, self._anchors.classes))
            starts, categories, shares = summed.indptr.astype(np.int32), summed.indices, np.minimum(summed.data, 1)
            order = np.lexsort((-shares, categories != own[rows_of(starts)], rows_of(starts)))
            fields = [categories[order].astype(np.int32), shares[order].astype(np.float32)]
            entries = pa.StructArray.from_arrays(fields, fields=list(MEMBERSHIP))
            changed |= {"probability": fields[1][starts[:-1]], "memberships": pa.ListArray.from_arrays(starts, entries)}
        return with_columns(rows, changed)


def with_columns(rows: pa.Table, changed: Mapping[str, object]) -> pa.Table:
    """With new values in those of these columns that it has."""
    return pa.table([changed.get(name, rows[name]) for name in rows.column_names], schema=rows.schema)
