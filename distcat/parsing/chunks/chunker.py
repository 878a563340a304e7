"""Chunks from two kinds of evidence: what tags tell in most languages, and what the corpus's own words tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Float32s, Float64s, Floats, Ints
from distcat.categories.universal.tags import TAGS
from distcat.learn.model import UNIT
from distcat.parsing.chunks.chain import LABELS, best_labels, count_steps, steps_by_tags
from distcat.parsing.tagged import Tagged
from distcat.store.location import Location
from distcat.store.tables import read_arrays
from distcat.text.sentences import STRING, Sentences, places_among
from distcat.text.strings import places_in_order

PAIRS = Path(__file__).with_name("pairs.parquet")  # benchmarks/chunks.py counts them
_GOING_ON = 0.85  # a factor on each I, without which EM joins a noun to its genitive in many languages
_ROUNDS = 10
_FEWEST_TOKENS = 3  # of a word with counts of its own
_CLASS_TOKENS = 100  # that its category is worth beside those
_PAIR_SMOOTHING = 1e-5
_BIASES = np.array([[1, _GOING_ON, 1], [1, _GOING_ON, 1], [1, 0, 1]])  # on the steps; I never follows O


@cache
def shipped_pairs() -> Floats:
    """(tags, tags, 3, 3): the share of tokens with that tag, next tag and step, in the average language."""
    pairs: Floats = read_arrays(Location.of(PAIRS))["pairs"]
    return pairs


def _shares(counts: Floats) -> Float64s:
    return counts.astype(np.float64) / counts.sum((-2, -1), keepdims=True)


def _tables(pairs: Floats) -> tuple[Float32s, Float64s, Float64s]:
    """The last arguments of `steps_by_tags`."""
    pairs = pairs + 1e-9
    steps = _shares(pairs + _PAIR_SMOOTHING * _shares(pairs.sum(1, keepdims=True))) * _BIASES
    return np.eye(len(TAGS), dtype=np.float32)[TAGS.index("PUNCT")], steps, _shares(pairs.sum(1)).sum(2)


@cache
def _shipped_tables() -> tuple[Float32s, Float64s, Float64s]:
    return _tables(shipped_pairs())


class Evidence(NamedTuple):
    words: Sentences  # in lower case
    classes: Ints  # each token's category or, without categories, its universal tag
    by_tags: Float32s  # (tokens, 3, 3)

    @classmethod
    def of(cls, tagged: Tagged, pairs: Floats | None = None) -> "Evidence":
        tables = _shipped_tables() if pairs is None else _tables(pairs)
        by_tags = steps_by_tags(tagged.universal, tagged.words.offsets, *tables)
        classes = tagged.universal.argmax(1) if tagged.categories is None else tagged.categories
        words = tagged.words.respelt(pc.utf8_lower(tagged.words.words))
        return cls(words, classes, by_tags)


@dataclass(frozen=True)
class Chunker:
    """A right-linear grammar, after Ponvert, Baldridge and Erk (2011): a word is emitted by its label and the next."""

    words: pa.Array  # in order
    by_word: Float32s  # (words + 1, 3, 3): expected counts of steps, and none for any other word
    by_class: Float32s  # (classes + 1, 3, 3): their probabilities, and last those for any token

    @classmethod
    def untrained(cls) -> "Chunker":
        return cls(pa.array([], STRING), np.zeros((1, 3, 3), np.float32), np.full((1, 3, 3), 1 / 9, np.float32))

    @classmethod
    def learn(cls, parts: Sequence[Evidence]) -> "Chunker":
        """By EM. The tags give the start, and stay a factor, so that the chunks stay noun phrases."""
        words, chunker = Sentences.join([part.words for part in parts]).sorted(), cls.untrained()
        classes, by_tags = (
            np.concatenate([part.classes for part in parts]),
            np.concatenate([part.by_tags for part in parts]),
        )
        if not len(classes):
            return chunker
        known = words.words.filter(np.bincount(words.ids) >= _FEWEST_TOKENS)
        size, rows = int(classes.max()) + 1, places_among(words.words, known, len(known)).astype(np.int64)[words.ids]
        kinds, kind = np.unique(rows * size + classes, return_inverse=True)  # tokens with the same factors
        (rows, classes), factors = np.divmod(kinds, size), by_tags
        for _ in range(_ROUNDS):
            count_steps(factors, words.offsets, kind, counts := np.zeros((len(kinds), 3, 3), np.int64))
            by_word, by_class = np.zeros((len(known) + 1, 3, 3)), np.zeros((size + 1, 3, 3))
            np.add.at(by_word, rows, counts / UNIT)
            np.add.at(by_class, classes, counts / UNIT)
            by_word[-1] = 0
            by_class = _shares(by_class + _shares(by_class.sum(0) + 0.01))
            chunker = cls(known, by_word.astype(np.float32), by_class.astype(np.float32))
            factors = by_tags * chunker._factors(rows, classes)[kind]
        return chunker

    def _factors(self, rows: Ints, classes: Ints) -> Float32s:
        """P(next label, word | label), but for a factor that is the same for all of a token's steps."""
        steps = self.by_word[rows] + _CLASS_TOKENS * self.by_class[np.minimum(classes, len(self.by_class) - 1)]
        return (steps / steps.sum((1, 2), keepdims=True) / self.by_class[-1].sum(1, keepdims=True)).astype(np.float32)

    def __call__(self, evidence: Evidence) -> pa.Array:
        """Each token's label."""
        words, classes, by_tags = evidence
        factors = by_tags * self._factors(places_in_order(words.words, self.words)[words.ids], classes)
        return pa.array(LABELS, STRING).take(best_labels(factors, words.offsets, words.lengths.max(initial=0)))
