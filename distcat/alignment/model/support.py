"""The two vocabularies, and the word pairs that have probabilities of their own."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distcat.arrays import Bools, Float64s, Floats, Int32s, Int64s, Ints, offsets_of
from distcat.compiled import kernel
from distcat.text.sentences import places_among

DIRECTIONS = ("forward", "reverse")  # direction d is given side d, and generates side 1 - d


@dataclass(frozen=True)
class Vocabulary:
    """Words in code point order. One more id, the last, stands for every unknown word."""

    words: pa.Array
    counts: Int64s

    @classmethod
    def of(cls, arrays: Mapping[str, Any], side: str) -> "Vocabulary":
        return cls(arrays[f"{side}.words"], arrays[f"{side}.counts"])

    def to_arrays(self, side: str) -> dict[str, Any]:
        return {f"{side}.words": self.words, f"{side}.counts": self.counts}

    @property
    def size(self) -> int:
        return len(self.words) + 1

    @cached_property
    def shares(self) -> Float64s:
        return np.append(self.counts, 1) / (self.counts.sum() + 1)

    def ids_of(self, words: pa.Array) -> Int32s:
        return places_among(words, self.words, missing=len(self.words))

    def contexts(self, frequent: int) -> Int32s:
        """Each id's jump context: 1, or from 2 on for the most frequent words."""
        contexts = np.ones(self.size, np.int32)
        top = np.argsort(-self.counts, kind="stable")[:frequent]
        contexts[top] = np.arange(len(top)) + 2
        return contexts


class Layout(NamedTuple):
    """One direction's translation table. Each given word's rows are one for all its unlisted pairs, then its pairs."""

    groups: Int64s
    rows: Int32s  # of each pair

    def table(self, of_pairs: Floats | Ints, of_unlisted: Floats | float) -> Float64s:
        table = np.empty(self.groups[-1])
        table[self.rows], table[self.groups[:-1]] = of_pairs, of_unlisted
        return table


class PairIndex(NamedTuple):
    """A small open-addressed hash table for each source word, so that those of frequent words stay in the cache."""

    regions: Int64s
    slots: Int32s  # (slots, 3): target word (-1 if free), forward row, reverse row
    forward_groups: Int64s
    reverse_groups: Int64s
    source_shares: Float64s
    target_shares: Float64s


@dataclass(frozen=True)
class Support:
    vocabularies: tuple[Vocabulary, Vocabulary]
    pairs: Int32s  # (2, pairs): source ids, then target ids

    def find(self, sources: pa.Array, targets: pa.Array) -> Bools:
        """For each pair, whether it is among those given."""
        source, target = self.vocabularies
        wanted = source.ids_of(sources).astype(np.int64) * target.size + target.ids_of(targets)
        return np.isin(self.pairs[0].astype(np.int64) * target.size + self.pairs[1], wanted)

    def keep(self, kept: Bools) -> "Support":
        return Support(self.vocabularies, self.pairs.compress(kept, axis=1))

    @cached_property
    def layouts(self) -> list[Layout]:
        layouts = []
        for given, vocabulary in zip(self.pairs, self.vocabularies, strict=True):
            groups = offsets_of(np.bincount(given, minlength=vocabulary.size) + 1)
            layouts.append(Layout(groups, _number_rows(given, groups)))
        return layouts

    @cached_property
    def index(self) -> PairIndex:
        forward, reverse = self.layouts
        regions = offsets_of(2 * np.diff(forward.groups))
        slots = np.full((regions[-1], 3), -1, np.int32)
        _fill_slots(self.pairs, forward.rows, reverse.rows, regions, slots)
        return PairIndex(regions, slots, forward.groups, reverse.groups, *(side.shares for side in self.vocabularies))


@kernel
def _number_rows(given: Int32s, groups: Int64s) -> Int32s:
    last, rows = groups.copy(), np.empty(len(given), np.int32)
    for pair in range(len(given)):
        last[given[pair]] += 1
        rows[pair] = last[given[pair]]
    return rows


@kernel
def _find_slot(slots: Int32s, first: int, end: int, target: int) -> int:
    slot = first + (((target * 0x9E3779B1) & 0xFFFFFFFF) * (end - first) >> 32)
    while slots[slot, 0] != target and slots[slot, 0] >= 0:
        slot = slot + 1 if slot + 1 < end else first
    return slot


@kernel
def _fill_slots(pairs: Int32s, forward_rows: Int32s, reverse_rows: Int32s, regions: Int64s, slots: Int32s) -> None:
    for pair in range(pairs.shape[1]):
        source, target = pairs[0, pair], pairs[1, pair]
        slot = _find_slot(slots, regions[source], regions[source + 1], target)
        slots[slot, 0], slots[slot, 1], slots[slot, 2] = target, forward_rows[pair], reverse_rows[pair]


@kernel
def look_up(
    index: PairIndex, sources: Int32s, source_offsets: Int64s, targets: Int32s, target_offsets: Int64s, cells: int
) -> tuple[Int32s, Float64s]:
    """The table's row and the cell's share of it, both (2 directions, cells). Unlisted words share by frequency."""
    rows, shares = np.empty((2, cells), np.int32), np.ones((2, cells))
    slots, cell = index.slots, 0
    for pair in range(len(source_offsets) - 1):
        for i in range(source_offsets[pair], source_offsets[pair + 1]):
            source = sources[i]
            first, end = index.regions[source], index.regions[source + 1]
            for j in range(target_offsets[pair], target_offsets[pair + 1]):
                target = targets[j]
                slot = _find_slot(slots, first, end, target)
                if slots[slot, 0] == target:
                    rows[0, cell], rows[1, cell] = slots[slot, 1], slots[slot, 2]
                else:
                    rows[0, cell], rows[1, cell] = index.forward_groups[source], index.reverse_groups[target]
                    shares[0, cell], shares[1, cell] = index.target_shares[target], index.source_shares[source]
                cell += 1
    return rows, shares
