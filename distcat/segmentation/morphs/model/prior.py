"""The prior on boundaries: small networks, each of which revises the probabilities that the last pass gave.

benchmarks/fit_morphs.py fits them, on made-up languages.
"""

from dataclasses import dataclass, replace
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s, Floats, Int32s
from distcat.cluster.weights import Scorer
from distcat.segmentation.model.cues import stacked
from distcat.segmentation.morphs.model.chain import Lattice, Tables, posteriors
from distcat.segmentation.morphs.model.cues import CONTEXT, Statistics, Tallies, Words, of_chain
from distcat.segmentation.morphs.model.grams import Places

SHIPPED = Path(__file__).with_name("prior.parquet")
_WINDOWS = [(left, right) for left in range(CONTEXT + 1) for right in range(CONTEXT + 1 - left) if left + right]


def logistic(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def contexts_of(places: Places) -> Int32s:
    """(windows, places). The last two windows reach the word's edges."""
    start, end = (np.where(reach <= CONTEXT, reach, 0) for reach in (places.before, places.after))
    return np.stack([*starmap(places.around, _WINDOWS), places.around(start, 0), places.around(0, end)])


class Correction(NamedTuple):
    """What a person's examples add to the log odds of a boundary."""

    contexts: Float32s  # (windows, substrings up to the last that has a weight + 1)
    bias: Float32s  # one number

    @classmethod
    def none(cls) -> "Correction":
        return cls(np.zeros((0, 1), np.float32), np.zeros(1, np.float32))

    def __call__(self, places: Places) -> Float32s:
        if not len(self.contexts):
            return self.bias
        grams = np.minimum(contexts_of(places), self.contexts.shape[1] - 1)
        return np.take_along_axis(self.contexts, grams, 1).sum(0) + self.bias


@dataclass(frozen=True)
class Opinion:
    """On some words, after some passes."""

    words: Words
    chain: Float32s  # (cues, places)
    chances: Float32s  # of a boundary at each place; 1 at a word's start
    spelling: Float32s | None = None  # those cues are the same in every pass, but too many to keep for a whole list

    @classmethod
    def first(cls, words: Words, tables: Tables) -> "Opinion":
        found, _ = posteriors(Lattice.of(words.places), tables)
        chances = np.where(words.places.is_start, 1, found.starts.sum(1)).astype(np.float32)
        return cls(words, stacked([chances, *of_chain(words.places, found)], len(chances)), chances)

    def cues(self, statistics: Statistics, tallies: Tallies) -> Float32s:
        """(places, cues)"""
        spelling = statistics.of_spelling(self.words) if self.spelling is None else self.spelling
        own = spelling, statistics.of_boundaries(self.words, self.chances, tallies)
        return stacked(chain(self.chain, *own), len(self.chances)).T

    def with_spelling(self, statistics: Statistics) -> "Opinion":
        return replace(self, spelling=stacked(statistics.of_spelling(self.words), len(self.chances)))

    def revised(self, odds: Floats) -> "Opinion":
        return replace(self, chances=np.where(self.words.places.is_start, 1, logistic(odds)).astype(np.float32))

    def after(
        self, scorer: Scorer, statistics: Statistics, tallies: Tallies, correction: Correction | None = None
    ) -> "Opinion":
        odds = scorer(self.cues(statistics, tallies))
        return self.revised(odds if correction is None else odds + correction(self.words.places))
