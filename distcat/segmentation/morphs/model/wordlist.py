"""The words that a model learns from, and the prior's passes over them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from distcat.arrays import Bools, Int64s
from distcat.segmentation.morphs.model.chain import (
    EAGER,
    NEUTRAL,
    ChainModel,
    Estimator,
    guess_from_cuts,
    guess_from_edges,
)
from distcat.segmentation.morphs.model.cues import FINAL, INITIAL, Statistics, Tallies, Words, count_edges
from distcat.segmentation.morphs.model.grams import Places, batches_of, substrings_of
from distcat.segmentation.morphs.model.prior import Opinion
from distcat.text.sentences import Sentences

FIRST_ROUNDS, LAST_ROUNDS = 6, 4


@dataclass(frozen=True)
class WordList:
    statistics: Statistics
    batches: list[Words]

    @classmethod
    def of(cls, words: Sentences, counts: Int64s) -> "WordList":
        """The words are distinct, and their dictionary is sorted."""
        substrings = substrings_of(words)
        relative = np.clip(counts // max(int(np.median(counts)), 1), 1, 1 << 30)
        places = [Places.of(batch, substrings) for batch in batches_of(words)]
        shares = np.split(relative, np.cumsum([len(own.offsets) - 1 for own in places[:-1]], dtype=int))
        batches = [Words(*pair, 1) for pair in zip(places, shares, strict=True)]
        return cls(Statistics(substrings, count_edges(batches, substrings)), batches)

    def first_model(self) -> ChainModel:
        """For finding boundaries."""
        substrings, edges = self.statistics.substrings, self.statistics.edges
        guess = guess_from_edges(substrings, edges[INITIAL], edges[FINAL])
        return ChainModel.of(Estimator(substrings, self.statistics.words, EAGER), guess)

    def last_model(self, cuts: list[Bools]) -> ChainModel:
        """For the kinds of the morphs that are between these cuts."""
        guess = guess_from_cuts(self.statistics.substrings, [own.places for own in self.batches], cuts)
        return ChainModel.of(Estimator(self.statistics.substrings, self.statistics.words, NEUTRAL), guess)

    def tallies(self, opinions: Iterable[Opinion]) -> Tallies:
        return Tallies.of(self.statistics.substrings, ((own.words.places, own.chances) for own in opinions))
