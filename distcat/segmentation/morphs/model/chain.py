"""The model of a word as a chain of morphs, and its two halves of EM.

Each word counts once. A morph's weight comes from the other words that use it, so no word can vouch for itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from distcat.arrays import Bools, Float64s, Floats, Int32s, Int64s, lengths_of
from distcat.learn.distribution import Distribution
from distcat.learn.model import UNIT, Batch, Model
from distcat.segmentation.model.substrings import UNKNOWN, Substrings
from distcat.segmentation.morphs.model.grams import LONGEST, Places, batches_of
from distcat.segmentation.morphs.model.lattice import (
    CLOSES,
    GOES_ON,
    LONGEST_AFFIX,
    OPENS,
    PREFIX,
    STEM,
    SUFFIX,
    Posteriors,
    Scores,
    forward_backward,
)
from distcat.store.location import Location
from distcat.store.tables import read_arrays
from distcat.text.sentences import Sentences

MORPHS, SQUARES, MOVES, LETTERS, PAIRS, NEW = "morphs", "squares", "moves", "letters", "pairs", "new"
Tables = Mapping[str, Float64s]

# From a prefix, a stem, a suffix and the word's edge to the same.
_FIRST_MOVES = np.array([[0.2, 0.8, 0, 0], [0.02, 0.1, 0.6, 0.3], [0.02, 0.05, 0.4, 0.55], [0.3, 0.7, 0, 0]])
_COMPOUND_NATS = 2.0
_STEM_LENGTH, _STEM_SHAPE = 4.5, 8  # the mean and the shape of a gamma distribution
_FIRST_AFFIX = 4  # symbols; EM starts with the strings up to so long, and most with those at the words' edges
_SMOOTHING, _LEAST_NEW = 5.0, 0.05


class Leaning(NamedTuple):
    """The fixed weights on a morph's kind and length, in nats, and the share of the words that an affix must have."""

    affix: float
    affix_length: float
    stem_length: float
    least_share: float


EAGER = Leaning(0.4, -0.3, -0.4, 0.001)  # EM joins morphs more readily than it parts them
NEUTRAL = Leaning(0.0, -0.3, 0.0, 0.0003)


class Lattice(NamedTuple):
    offsets: Int64s
    grams: Int32s
    may_cut: Floats  # 1 or 0 at each place
    may_join: Floats

    @classmethod
    def of(cls, places: Places, is_cut: Bools | None = None) -> "Lattice":
        """With `is_cut`, only the morphs' kinds are left open."""
        if is_cut is None:
            return cls(places.offsets, places.grams, np.ones(len(places)), 1.0 - places.is_start)
        fits = np.arange(places.grams.shape[1]) <= places.pieces(is_cut)[1][:, None]
        return cls(places.offsets, np.where(fits, places.grams, np.int32(UNKNOWN)), 1.0 * is_cut, 1.0 - is_cut)


@dataclass(frozen=True)
class ChainExpectation:
    """Its tables hold each probability over the chance of the same symbols, so that no product underflows.

    In PAIRS, a single symbol's row has what it leaves for the pairs that were not seen.
    """

    substrings: Substrings

    def prepare(self, shard: Location) -> list[Batch]:
        stored = read_arrays(shard)
        words, is_cut = Sentences(self.substrings.alphabet, stored["ids"], stored["offsets"]), stored["is_cut"]
        lattices, done = list[Batch](), 0
        for batch in batches_of(words):
            own = None if is_cut is None else is_cut[done : done + len(batch.ids)]
            lattices.append(Lattice.of(Places.of(batch, self.substrings), own))
            done += len(batch.ids)
        return lattices

    def expect(self, batch: Lattice, probabilities: Tables, hard: bool, counts: dict[str, Int64s]) -> int:
        found, likelihood = posteriors(batch, probabilities, counts)
        roles = np.rint(found.spelling * UNIT).astype(np.int64)
        for role in (OPENS, GOES_ON, CLOSES):
            np.add.at(counts[LETTERS][:, role], batch.grams[:, 1], roles[:, role])
        np.add.at(counts[PAIRS], batch.grams[:-1, 2], roles[1:, GOES_ON])
        return likelihood


def posteriors(lattice: Lattice, tables: Tables, counts: Mapping[str, Int64s] | None = None) -> tuple[Posteriors, int]:
    """And the log of the words' summed scores."""
    symbols, pairs = lattice.grams[:, 1], np.roll(lattice.grams[:, 2], 1)
    spelling = tables[LETTERS][symbols]
    spelling[:, GOES_ON] *= tables[PAIRS][np.roll(symbols, 1)]
    spelling[:, GOES_ON] += tables[PAIRS][pairs] * (pairs != UNKNOWN)
    spelling[:, GOES_ON] *= lattice.may_join
    longest = int(lengths_of(lattice.offsets).max())
    scores = Scores(tables[MORPHS], tables[MOVES], tables[NEW] * _stem_lengths(longest), spelling, lattice.may_cut)
    found = Posteriors(np.zeros_like(spelling), np.zeros_like(spelling), np.zeros_like(spelling))
    shapes = {MORPHS: tables[MORPHS].shape, SQUARES: (len(tables[MORPHS]),), MOVES: (4, 4)}
    sums = [counts[name] if counts else np.zeros(shape, np.int64) for name, shape in shapes.items()]
    scratch = np.empty((4, longest + 1, max(longest, 4)))
    return found, forward_backward(lattice.offsets, lattice.grams, scores, found, sums[0], sums[1], sums[2], scratch)


@lru_cache(100)
def _stem_lengths(longest: int) -> Float64s:
    lengths = np.arange(max(longest, 100) + 1.0)
    shares = lengths ** (_STEM_SHAPE - 1) * np.exp(-lengths * _STEM_SHAPE / _STEM_LENGTH)
    return shares / shares[:100].sum()


@dataclass(frozen=True)
class Estimator:
    """The M-step."""

    substrings: Substrings
    words: int
    leaning: Leaning

    @cached_property
    def _chances(self) -> Float64s:
        counts = self.substrings.counts[: len(self.substrings.alphabet)]
        return counts / counts.sum()

    @cached_property
    def _factors(self) -> Float64s:
        lengths = np.arange(1, LONGEST + 1)
        affixes = np.exp(self.leaning.affix + self.leaning.affix_length * (lengths - 1) ** 1.3) * (
            lengths <= LONGEST_AFFIX
        )
        stems = np.exp(self.leaning.stem_length * (lengths - 4))
        by_length = np.stack((affixes, stems, affixes), 1)[self.substrings.lengths - 1]
        return by_length * np.exp(self.substrings.accumulated(-np.log(self._chances)))[:, None]

    def first_tables(self, morphs: Float64s) -> dict[str, Float64s]:
        """From a guess at the counts of MORPHS."""
        substrings, pairs = self.substrings, np.count_nonzero(self.substrings.lengths <= 2)
        letters = np.zeros((len(substrings.alphabet) + 1, 3))
        letters[:-1, GOES_ON] = substrings.counts[: len(substrings.alphabet)]
        counts = {MORPHS: morphs, SQUARES: morphs[:, STEM], LETTERS: letters, MOVES: 1e6 * _FIRST_MOVES}
        return self.tables(counts | {PAIRS: np.append(substrings.counts[:pairs], 0.0)})

    def tables(self, counts: Tables) -> dict[str, Float64s]:
        morphs, totals = counts[MORPHS][:-1], counts[MORPHS].sum(0)
        shares = np.maximum(morphs - (1.5 + self.leaning.least_share * self.words), 0) / (totals + 1e-9)
        # What a stem's users find, on average, when each leaves its own use out.
        others = morphs[:, STEM] - counts[SQUARES][:-1] / np.maximum(morphs[:, STEM], 1e-9)
        shares[:, STEM] = others * (others > 1e-3) / max(totals[STEM], self.words)
        moves = counts[MOVES] + (_FIRST_MOVES > 0)
        moves /= moves.sum(1, keepdims=True)
        moves[STEM : SUFFIX + 1, PREFIX : STEM + 1] *= np.exp(-_COMPOUND_NATS)
        new = np.array([max(1 - shares[:, STEM].sum(), _LEAST_NEW)])
        return {MORPHS: np.pad(shares * self._factors, ((0, 1), (0, 0))), MOVES: moves, NEW: new} | self._spelling(
            counts
        )

    def _spelling(self, counts: Tables) -> dict[str, Float64s]:
        """New stems follow a bigram model of symbols, which also knows how stems begin and end."""
        letters, size = counts[LETTERS][:-1], len(self._chances)

        def smoothed(own: Float64s, base: Float64s) -> Float64s:
            return (own + _SMOOTHING * base) / (own.sum() + _SMOOTHING)

        plain = smoothed(letters[:, OPENS] + letters[:, GOES_ON], self._chances)
        opening, closing = (plain + smoothed(letters[:, OPENS], plain)) / 2, smoothed(letters[:, CLOSES], plain)
        roles = np.stack((opening / self._chances, plain / self._chances, closing / plain), 1)
        pairs = counts[PAIRS][size:-1]
        firsts, seconds = (own[size : size + len(pairs)] for own in (self.substrings.parents, self.substrings.lasts))
        totals, kept = np.bincount(firsts, pairs, size) + _SMOOTHING, np.maximum(pairs - 1, 0)
        left = 1 - np.bincount(firsts, kept, size) / totals
        following = np.concatenate((left, kept / totals[firsts] / self._chances[seconds], [1]))
        return {LETTERS: np.pad(roles, ((0, 1), (0, 0)), constant_values=1), PAIRS: following}


@dataclass(frozen=True)
class ChainModel(Model):
    """Its weights are the tables themselves."""

    estimator: Estimator
    converges: ClassVar[bool] = False

    @classmethod
    def of(cls, estimator: Estimator, morphs: Float64s) -> "ChainModel":
        start = estimator.first_tables(morphs)
        shapes = {
            name: Distribution(np.array([0, len(own)]), columns=[*own.shape, None][1]) for name, own in start.items()
        }
        return cls(shapes, start, ChainExpectation(estimator.substrings), estimator)

    def probabilities(self, weights: Tables) -> dict[str, Float64s]:
        return {**weights, SQUARES: np.zeros(len(weights[MORPHS]))}

    def maximise(self, weights: Tables, counts: dict[str, Float64s], steps: int, done: int) -> dict[str, Float64s]:
        return self.estimator.tables(counts)


def guess_from_edges(substrings: Substrings, initial: Int32s, final: Int32s) -> Float64s:
    """Counts of MORPHS to start from, given how many words begin and end with each substring."""
    lengths = np.append(substrings.lengths, LONGEST)
    inner = np.append(substrings.counts, 0) * (lengths < _FIRST_AFFIX) / 3
    return np.stack((initial + inner, 0 * inner, final + inner), 1) * (lengths <= _FIRST_AFFIX)[:, None] / _FIRST_AFFIX


def guess_from_cuts(substrings: Substrings, batches: list[Places], cuts: list[Bools]) -> Float64s:
    """The same, given the morphs. A word's rarest is taken for its stem."""
    found = [places.around(0, places.pieces(is_cut)[1])[is_cut] for places, is_cut in zip(batches, cuts, strict=True)]
    morphs = np.concatenate(found) % (len(substrings) + 1)
    is_first = np.concatenate([places.is_start[is_cut] for places, is_cut in zip(batches, cuts, strict=True)])
    words, uses = np.cumsum(is_first) - 1, np.bincount(morphs)[morphs] * (morphs < len(substrings))
    stems, counts = np.lexsort((uses, words))[is_first], np.zeros((len(substrings) + 1, 3))
    np.add.at(counts, (morphs, STEM + np.sign(np.arange(len(morphs)) - stems[words])), 1)
    return counts
