"""Finding, in any version, the category that a person meant."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from distcat.arrays import Float64s, Int64s, Ints
from distcat.categories.answers.records import Anchor
from distcat.categories.stored import CATEGORIES, HEAD, CategoryFacts
from distcat.store.run import Version
from distcat.store.tables import read_arrays, read_table
from distcat.text.sentences import STRING, numbers, places_among

_WORDS, _EXAMPLES = 100, 20
_LEAST_PURE = 0.7  # the share of a category's tokens that the old one's can account for
_LEAST_PRESENT = 0.2  # of an anchor's tokens; with fewer, this is another corpus


class Anchors:
    def __init__(self, version: Version) -> None:
        self._version, self.classes = version, CategoryFacts.of(version).classes
        self._found: dict[Anchor, int | None] = {}

    @cached_property
    def shortlist(self) -> tuple[pa.Array, Int64s, Ints]:
        """The most frequent words, with their counts and categories."""
        stored = read_arrays(self._version.file(HEAD))
        size = len(stored["words"])
        return stored["words"], np.rint(stored["counts"][:size]).astype(np.int64), stored["categories"][:size]

    @cached_property
    def _shares(self) -> Float64s:
        tokens = numbers(read_table(self._version.file(CATEGORIES), ["tokens"])["tokens"])
        return tokens / tokens.sum()

    def places(self, words: list[str] | tuple[str, ...]) -> Ints:
        """In the shortlist, or -1."""
        wanted, places = pa.array(words, STRING), np.full(len(words), -1)
        found = places_among(self.shortlist[0], wanted)
        places[found[found >= 0]] = np.flatnonzero(found >= 0)
        return places

    def of(self, category: int) -> Anchor:
        words, counts, categories = self.shortlist
        own = np.flatnonzero(categories == category)[:_WORDS]
        described = tuple(words.take(own).to_pylist()), tuple(counts[own].tolist()), float(self._shares[category])
        return Anchor(category, self.classes, *described, self._version.manifest.folder)

    def find(self, anchor: Anchor) -> int | None:
        """The category that has most of the old one's tokens, and is mostly made of them."""
        if anchor.model == self._version.manifest.folder and 0 <= anchor.category < self.classes:
            return anchor.category
        if anchor not in self._found:
            self._found[anchor] = self._follow(anchor)
        return self._found[anchor]

    def _follow(self, anchor: Anchor) -> int | None:
        (_, counts, categories), places = self.shortlist, self.places(anchor.words)
        weights = np.array(anchor.counts) if len(anchor.counts) == len(places) else counts[places] * (places >= 0)
        went = np.bincount(categories[places[places >= 0]], weights[places >= 0], self.classes)
        if went.sum() <= _LEAST_PRESENT * weights.sum():
            return None
        best = int(went.argmax())
        kept = went[best] / went.sum()
        top = np.flatnonzero(categories == best)[:_EXAMPLES]
        is_old = np.isin(top, places)
        looks_alike = 2 * is_old.sum() > len(top) and 2 * counts[top[is_old]].sum() > counts[top].sum()
        # New text brings new words, so a category that has only grown in step with the corpus is still the same.
        growth = self._shares[best] / anchor.share if anchor.share else 1
        is_as_large = anchor.classes == self.classes and kept > _LEAST_PURE * growth
        return best if kept > 0.5 and (looks_alike or is_as_large) else None
