"""The two vocabularies, and the word pairs that have probabilities of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.alignment.bitext import SIDES
from distcat.alignment.model.jumps import OTHER
from distcat.arrays import Array, Bools, Float32s, Int32s, Int64s, Ints
from distcat.text.sentences import Sentences, in_order, numbers, places_among, unified
from distcat.text.spelling import suffixes

DIRECTIONS = ("forward", "reverse")  # direction d is given side d, and generates side 1 - d


def are_symbols(words: pa.Array) -> Bools:
    return ~numbers(pc.match_substring_regex(words, r"[\pL\pN]"))


@dataclass(frozen=True)
class Vocabulary:
    """Words in code point order. One more id, the last, stands for every unknown word."""

    words: pa.Array
    counts: Int64s
    edges: Int64s  # (2, words): how often each comes first and last between punctuation

    @classmethod
    def of(cls, arrays: Mapping[str, Any], side: str) -> "Vocabulary":
        counts = arrays[f"{side}.counts"]
        return cls(arrays[f"{side}.words"], counts, arrays.get(f"{side}.edges", np.zeros((2, len(counts)), np.int64)))

    def to_arrays(self, side: str) -> dict[str, Any]:
        return {f"{side}.words": self.words, f"{side}.counts": self.counts, f"{side}.edges": self.edges}

    @classmethod
    def counted(cls, text: Sentences) -> "Vocabulary":
        """The text's dictionary must be sorted."""
        is_symbol = are_symbols(text.words)[text.ids]
        opens, closes = np.append(True, is_symbol), np.append(is_symbol, True)[1:]
        opens[text.offsets], closes[text.offsets[text.offsets > 0] - 1] = True, True
        counts, *edges = (np.bincount(text.ids[own], minlength=len(text.words)) for own in (..., opens[:-1], closes))
        return cls(text.words, counts, np.stack(edges))

    @classmethod
    def sum(cls, parts: Sequence["Vocabulary"]) -> "Vocabulary":
        words, places = unified([part.words for part in parts])
        words, rank = in_order(words)
        tallies = np.zeros((3, len(words)), np.int64)
        for part, ids in zip(parts, places, strict=True):
            tallies[:, rank[ids]] += np.vstack([part.counts, part.edges])
        return cls(words, tallies[0], tallies[1:])

    @property
    def size(self) -> int:
        return len(self.words) + 1

    @cached_property
    def seen(self) -> Float32s:
        """Each id's count. An unknown word is like one that was seen once."""
        return np.append(self.counts, 1).astype(np.float32)

    def shares(self, power: float = 1.0) -> Float32s:
        weights = self.seen.astype(np.float64) ** power
        return (weights / weights.sum()).astype(np.float32)

    def ids_of(self, words: pa.Array) -> Int32s:
        return places_among(words, self.words, missing=len(self.words))


Vocabularies = tuple[Vocabulary, Vocabulary]


class Contexts(NamedTuple):
    """What jumps depend on, on one side: a frequent word, or else a word's ending, which hints at its category."""

    words: pa.Array
    endings: pa.Array

    @classmethod
    def of(cls, vocabulary: Vocabulary, words: int, endings: int) -> "Contexts":
        top, others = np.argsort(-vocabulary.counts, kind="stable")[:words], vocabulary.counts.copy()
        others[top] = 0
        ends = _endings(vocabulary.words[: len(others) if endings else 0]).dictionary_encode()
        uses = np.bincount(numbers(ends.indices), others[: len(ends)])
        return cls(vocabulary.words.take(top), ends.dictionary.take(np.argsort(-uses, kind="stable")[:endings]))

    @property
    def size(self) -> int:
        return OTHER + 1 + len(self.words) + len(self.endings)

    def numbers(self, vocabulary: Vocabulary) -> Int32s:
        """Each id's context."""
        found = places_among(vocabulary.words, self.words)
        if len(self.endings):
            by_ending = places_among(_endings(vocabulary.words), self.endings)
            found = np.where((found < 0) & (by_ending >= 0), by_ending + len(self.words), found)
        return np.append(found + OTHER + 1, OTHER).astype(np.int32)


def _endings(words: pa.Array) -> pa.Array:
    last = suffixes(words, 1)
    return pc.if_else(pc.match_substring_regex(last, r"\p{Han}"), last, suffixes(words, 2))


def keys_of(sources: Ints, targets: Ints) -> Int64s:
    return sources.astype(np.int64) << 32 | targets


def pairs_of(keys: Int64s) -> Int32s:
    return np.stack([(keys >> 32).astype(np.int32), keys.astype(np.int32)])


@dataclass(frozen=True)
class Support:
    """The translation table is flat. For each direction in turn it has a row for each pair, and then one for each
    given word, which all its unlisted pairs share. The null table has the source words, and then the target words.
    """

    vocabularies: Vocabularies
    pairs: Int32s  # (2, pairs): source ids, then target ids

    @classmethod
    def of(cls, arrays: Mapping[str, Any]) -> "Support":
        source, target = (Vocabulary.of(arrays, side) for side in SIDES)
        return cls((source, target), arrays["pairs"])

    def to_arrays(self) -> dict[str, Any]:
        source, target = (one.to_arrays(side) for one, side in zip(self.vocabularies, SIDES, strict=True))
        return source | target | {"pairs": self.pairs}

    def __len__(self) -> int:
        return self.pairs.shape[1]

    @property
    def sizes(self) -> tuple[int, int]:
        return self.vocabularies[0].size, self.vocabularies[1].size

    @property
    def rows(self) -> int:
        return 2 * len(self) + sum(self.sizes)


def halves(table: Array, sizes: tuple[int, int]) -> list[tuple[Array, Array]]:
    """Views of a translation table: each direction's listed pairs, and its given words."""
    pairs = (len(table) - sum(sizes)) // 2
    return [(half[:pairs], half[pairs:]) for half in (table[: pairs + sizes[0]], table[pairs + sizes[0] :])]


def by_side(table: Array, sizes: tuple[int, int]) -> tuple[Array, Array]:
    """Views of a null table."""
    return table[: sizes[0]], table[sizes[0] :]
