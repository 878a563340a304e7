"""Words that owe their capital to opening a sentence, tied to their lower-case twins.

Left apart, "The", "But" and "He" share classes for their left context alone, and those classes fit no category.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int32s, Int64s, Ints
from distcat.cluster.items import Items
from distcat.cluster.shortlist import Shortlist
from distcat.text.sentences import numbers, places_among

_LEAST_OPENINGS = 0.3  # under a half, since a word may also follow an opening quote or bracket


@dataclass(frozen=True)
class Ties:
    """The items that are left once each tied word is one with its twin."""

    items: Items  # before tying
    item_of: Ints  # the new item of each old one
    kept: Int64s  # the old item of each new one

    @classmethod
    def none(cls, items: Items) -> "Ties":
        return cls(items, np.arange(len(items)), np.arange(len(items)))

    @property
    def words(self) -> pa.Array:
        return self.items.words.take(self.kept[: len(self.kept) - len(self.items.pools)])

    def representatives(self, standing: Int64s) -> Int64s:
        """For each new item, the old one in it of the highest standing."""
        order = np.argsort(-standing, kind="stable")
        return order[np.unique(self.item_of[order], return_index=True)[1]]

    def of(self, words: pa.Array) -> Int32s:
        return self.item_of[self.items.of(words)].astype(np.int32)


def find_twins(words: pa.Array, counts: Int64s, openings: Int64s, known: pa.Array, known_counts: Int64s) -> Int32s:
    """For each word, the place among the known of the twin that it is tied to, or -1.

    A name opens sentences too, so the twin must be as frequent as the word is everywhere else.
    """
    lower = pc.utf8_lower(words)
    twins = places_among(lower, known)
    differs = numbers(pc.not_equal(lower, words))
    is_tied = differs & (openings >= _LEAST_OPENINGS * counts) & (known_counts[twins] >= counts - openings)
    return np.where(is_tied, twins, -1)


def tie_capitals(shortlist: Shortlist, items: Items, spared: Int64s, least_words: int) -> tuple[Shortlist, Ties]:
    """The `spared` items are not tied, and none is if that would leave too few words."""
    counts, openings = shortlist.counts[: shortlist.words], shortlist.bigrams[[-1]].toarray()[0, : shortlist.words]
    twins = find_twins(items.words, counts, openings, items.words, counts)
    twins[spared] = -1
    words, targets = np.flatnonzero(twins < 0), np.arange(shortlist.items)
    if not least_words <= len(words) < shortlist.words:
        return shortlist, Ties.none(items)
    targets[np.flatnonzero(twins >= 0)] = twins[twins >= 0]
    by_count = words[np.argsort(-np.bincount(targets, shortlist.counts)[words], kind="stable")]
    kept, places = np.append(by_count, np.arange(shortlist.words, shortlist.items)), np.empty(shortlist.items, np.int32)
    places[kept] = np.arange(len(kept))
    item_of = places[targets]
    forms, shapes, types = shortlist.forms.take(kept), shortlist.shapes[kept], shortlist.types[kept]
    return shortlist.merged(item_of, len(words), forms, shapes, types), Ties(items, item_of, kept)
