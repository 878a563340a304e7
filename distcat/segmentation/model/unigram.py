"""The unigram model: a line is a sequence of independent words, each drawn from one distribution over substrings."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from distcat.arrays import Array
from distcat.learn.model import UNIT, Batch
from distcat.segmentation.model.inference import LEAST_SCORE, add_expected_counts, best_words
from distcat.segmentation.model.substrings import UNKNOWN, Lattice, Substrings
from distcat.segmentation.symbols import read_symbols
from distcat.store.location import Location
from distcat.text.sentences import Sentences

WORDS = "words"  # the name of the model's one distribution
_BATCH_SYMBOLS = 1 << 14


def log_scores_of(probabilities: Array, factors: Array) -> Array:
    return np.log(np.maximum(probabilities * factors, LEAST_SCORE))


@dataclass(frozen=True)
class UnigramExpectation:
    substrings: Substrings
    factors: Array  # the fixed penalties, as multipliers of each substring's probability

    def prepare(self, shard: Location) -> list[Batch]:
        lines = read_symbols(shard)
        cuts = np.unique(lines.offsets[:-1] // _BATCH_SYMBOLS, return_index=True)[1]
        return [self.substrings.lattice(lines.take(np.arange(*rows))) for rows in pairwise([*cuts, len(lines)])]

    def expect(self, batch: Lattice, probabilities: Mapping[str, Array], hard: bool, counts: dict[str, Array]) -> int:
        if not hard:
            return add_expected_counts(*batch, probabilities[WORDS], self.factors, counts[WORDS])
        log_scores = log_scores_of(probabilities[WORDS][batch.edges], self.factors[batch.edges])
        _, chosen = best_words(batch.lines, batch.fans, log_scores)
        np.add.at(counts[WORDS], batch.edges[chosen], UNIT)
        return int(np.rint(log_scores[chosen] * UNIT).astype(np.int64).sum())


@dataclass(frozen=True)
class Decoder:
    """A trained model."""

    substrings: Substrings
    log_scores: Array  # float32, penalties included

    def decode(self, lines: Sentences) -> tuple[Array, Array]:
        """The symbol at which each word starts, and its substring. An unseen symbol is a word by itself."""
        lattice = self.substrings.lattice(lines)
        log_scores = np.where(lattice.edges == UNKNOWN, 0, self.log_scores[lattice.edges]).astype(np.float64)
        starts, chosen = best_words(lattice.lines, lattice.fans, log_scores)
        return starts, lattice.edges[chosen]

    def count_words(self, shard: Location) -> tuple[Array, Array]:
        """The substrings that are words in a shard of the training text, and how often."""
        return np.unique(self.decode(read_symbols(shard))[1], return_counts=True)
