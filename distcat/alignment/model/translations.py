"""The translation table of two directions that are trained to agree.

p(y given e) = (links of the pair + strength · backoff(y given e)) / (links of e + strength), as in a Dirichlet process.
The backoff is a maxent distribution, whose features ask what other pairs and the spelling say. In training, a pair's
count leaves one link out, so that no sentence pair is evidence for itself and rare words collect no garbage.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from distcat.alignment.model.parts import Parts, View
from distcat.alignment.model.spelling import Spellings, code_points
from distcat.alignment.model.support import Support, by_side, halves
from distcat.alignment.settings import AlignmentSettings
from distcat.arrays import Array, Bools, Float32s, Float64s, Floats, Ints, offsets_of
from distcat.learn.distribution import Scattered
from distcat.text.sentences import places_among

POWER = 0.75  # of a word's count, in its share of new links: a frequent word has found most of its partners
FEATURES = ("parts", "a little alike", "alike", "very alike", "same", "length", "frequency", "dictionary", "listed")

_STRENGTH, _STRENGTH_POWER = 5.0, 0.4  # it grows with the word's count
_LIFT = 3.0
_NULL_STRENGTH, _NULL_SMOOTHING = 2.0, 0.01
_IN_DICTIONARY = 6.0
# Each weight is 1 and what the M-step adds, whose features are scaled so that the penalty holds it near that.
_FREEDOM = np.array([0.03] * (len(FEATURES) - 1) + [1.0], np.float32)
_PAIRS_AT_ONCE, _FITTED_PAIRS = 1 << 16, 20_000


class Evidence:
    """The features of the listed pairs, which must be in order. It makes them a block at a time."""

    def __init__(self, support: Support, settings: AlignmentSettings, counts: Floats, in_dictionary: Bools) -> None:
        self._support, self._settings, self._in_dictionary = support, settings, in_dictionary
        sides, pairs = support.vocabularies, support.pairs
        points = [list(code_points(side.words)) for side in sides]
        self._views = [View(parts, [side.shares(POWER) for side in sides]) for parts in self._parts(points)]
        self._starts = offsets_of(np.bincount(pairs[0], minlength=support.sizes[0]))
        spellings = Spellings.of(*points)
        self._likeness, self._twins = np.full(len(support), -np.inf, np.float32), np.full(support.sizes[0], -1)
        if "distance" in settings.templates:
            likely = np.flatnonzero(counts > 0.1)
            sources, targets = pairs[:, likely]
            share = counts[likely] / np.maximum(sides[0].seen[sources], sides[1].seen[targets])
            edits = spellings.learn(pairs[:, likely], share * np.minimum(spellings.sources[sources, 0], 4))
            self._likeness, self._twins = spellings.likeness(edits, pairs), places_among(sides[0].words, sides[1].words)
        self._lengths = [
            _standardised(np.log1p(own[:, 0], dtype=np.float32), side.seen[:-1])
            for own, side in zip(spellings, sides, strict=True)
        ]
        self._frequencies = [np.log(side.seen) for side in sides]
        self._counts, self._lifts = np.zeros(0, np.float32), np.zeros((2, len(support)), np.float32)

    def _parts(self, points: Sequence[list[Ints]]) -> Iterator[list[Parts]]:
        templates = self._settings.templates
        for only_first in [True] * ("parts" in templates) + [False] * ("grams" in templates):
            yield [Parts.of_letters(side, only_first) for side in points]
        languages = self._settings.source_language, self._settings.target_language
        for side, name in ((side, name) for side in (0, 1) for name in ("stem", "prefix", "character")):
            if name in templates and (languages[side] or name != "stem"):
                from distcat.alignment.model.features import VIEWS, view_of

                views = VIEWS[name][0][:: -1 if side else 1]
                own = zip(self._support.vocabularies, views, languages, strict=True)
                yield [Parts.of(view_of(one.words, view, language)) for one, view, language in own]

    def update(self, counts: Float32s, links: Sequence[Floats]) -> None:
        if not np.array_equal(counts, self._counts):
            self._counts, self._lifts[:] = counts, 0
            for view in self._views:
                view.add_lifts(self._starts, self._support.pairs[1], counts, links, self._lifts)

    def features(self, direction: int, rows: Ints | slice) -> Float32s:
        """(features, pairs)."""
        (sources, targets), likeness = self._support.pairs[:, rows].astype(np.intp), self._likeness[rows]
        found = np.empty((len(FEATURES), len(sources)), np.float32)
        found[0] = np.log1p(self._lifts[direction, rows] * np.float32(_LIFT / max(len(self._views), 1)))
        for place, (least, width) in enumerate(((-2, 4), (2, 4), (6, 8)), 1):
            found[place] = np.clip((likeness - least) * (2 / width), 0, 2)
        found[4] = (self._twins.take(sources) == targets) * np.float32(2)
        found[5] = 0.5 - 0.5 * np.abs(self._lengths[0].take(sources) - self._lengths[1].take(targets))
        found[6] = 0.45 - 0.3 * np.minimum(
            np.abs(self._frequencies[0].take(sources) - self._frequencies[1].take(targets)), 4
        )
        found[7], found[8] = self._in_dictionary[rows] * np.float32(_IN_DICTIONARY), 0
        return found


def _standardised(values: Float32s, counts: Float32s) -> Float32s:
    return (values - np.average(values, weights=np.sqrt(counts))) / (values.std() + np.float32(1e-3))


class Translations:
    """Its weights are the last counts, in the table's layout, and then each direction's maxent weights."""

    def __init__(self, support: Support, evidence: Evidence | None = None, penalty: float = 0.0) -> None:
        self._support, self._evidence, self._penalty = support, evidence, penalty
        self._bases = [side.shares(POWER) for side in support.vocabularies]
        self._strengths = [_STRENGTH * side.seen**_STRENGTH_POWER for side in support.vocabularies]
        self.weight_shape: tuple[int, ...] = (support.rows + 2 * len(FEATURES),)

    def _split(self, weights: Floats) -> tuple[Float32s, Floats, list[Array], Floats]:
        """The pairs' links, the sums of their squares, each side's words' links, and the maxent weights."""
        support = self._support
        (counts, of_sources), (squares, of_targets) = halves(weights[: support.rows], support.sizes)
        links: list[Array] = [
            own + np.bincount(ids, counts, len(own))
            for own, ids in zip((of_sources, of_targets), support.pairs, strict=True)
        ]
        counts = counts.astype(np.float32)
        if self._evidence:
            self._evidence.update(counts, links)
        return counts, squares, links, weights[support.rows :].reshape(2, -1)

    def _scores(self, direction: int, rows: Ints | slice, weights: Floats) -> Float32s:
        assert self._evidence
        return (1 + _FREEDOM * weights).astype(np.float32) @ self._evidence.features(direction, rows)

    def probabilities(self, weights: Floats) -> Float32s:
        return self.tables(weights, [True])[0]

    def tables(self, weights: Floats, leaves_one_out: Sequence[bool]) -> list[Float32s]:
        counts, squares, links, maxent = self._split(weights)
        support, tables = self._support, [np.empty(self._support.rows, np.float32) for _ in leaves_one_out]
        blocks = [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(counts), _PAIRS_AT_ONCE)]
        for direction, (backoff, _) in enumerate(halves(tables[-1], support.sizes)):
            given, strengths = support.pairs[direction], self._strengths[direction]
            normalisers = np.ones(len(strengths))
            for rows in blocks:
                backoff[rows] = base = self._bases[1 - direction].take(support.pairs[1 - direction, rows])
                if self._evidence:
                    backoff[rows] *= np.exp(self._scores(direction, rows, maxent[direction]))
                    np.add.at(normalisers, given[rows], np.subtract(backoff[rows], base, dtype=np.float64))
            for table, is_less in zip(tables, leaves_one_out, strict=True):
                listed, unlisted = halves(table, support.sizes)[direction]
                others = links[direction] * (1 - is_less / support.vocabularies[direction].seen)
                scales = (1 / (others + strengths)).astype(np.float32)
                unlisted[:] = strengths * scales / normalisers
                for rows in blocks:
                    own = _less_one(counts[rows], squares[rows]) if is_less else counts[rows]
                    listed[rows] = backoff[rows] * unlisted.take(given[rows]) + own * scales.take(given[rows])
        return tables

    def log_prior(self, weights: Float64s, probabilities: Floats) -> float:
        return -self._penalty * float(np.square(weights[self._support.rows :]).sum())

    @cached_property
    def _fitted(self) -> list[Ints]:
        """The pairs of evenly spread given words. So few weights need no more, however large the table."""
        every = len(self._support) // _FITTED_PAIRS + 1
        return [np.flatnonzero(given % every == 0) for given in self._support.pairs]

    def maximise(self, weights: Floats, counts: Floats, steps: int) -> Float64s:
        """The backoff is fitted to the links that it explains, and that no earlier link of the same pair does."""
        updated = np.concatenate([counts, weights[-2 * len(FEATURES) :]], dtype=np.float64)
        if not (self._evidence and len(self._support)):
            return updated
        of_pairs, squares, _, maxent = self._split(updated)
        for direction, rows in enumerate(self._fitted):
            if not len(rows):
                continue
            given, owners = np.unique(self._support.pairs[direction, rows], return_inverse=True)
            base, features = (
                self._bases[1 - direction][self._support.pairs[1 - direction, rows]],
                self._evidence.features(direction, rows),
            )
            scores = np.log(np.append(base, np.maximum(1 - np.bincount(owners, base), 1e-6)))
            scores[: len(rows)] += features.sum(axis=0)
            features[-1] = 1  # a pair is listed because it seemed linked, which must not be put down to its features
            padded = np.vstack([features.T * _FREEDOM, np.zeros((len(given), len(FEATURES)))])
            backoff = Scattered.of(np.append(owners, np.arange(len(given))), padded, self._penalty, scores)
            new = backoff.probabilities(maxent[direction])[: len(rows)] * self._strengths[direction][given][owners]
            new *= of_pairs[rows] / (new + _less_one(of_pairs[rows], squares[rows]))
            unlisted = halves(counts, self._support.sizes)[direction][1][given]
            maxent[direction] = backoff.maximise(maxent[direction], np.append(new, unlisted), steps)
        return updated

    def start(self, counts: Floats, steps: int) -> Float64s:
        return self.maximise(np.zeros(2 * len(FEATURES)), counts, steps)


def _less_one(counts: Floats, squares: Floats) -> Floats:
    """Less the link that a cell of the pair typically adds, which is their mean by their own weight."""
    return np.maximum(counts - squares / (counts + np.float32(1e-9)), 0)


class Nulls:
    """What the null word generates. Its weights are the last counts, and a rare word's lean on those of all."""

    def __init__(self, support: Support) -> None:
        self._support = support
        self.weight_shape: tuple[int, ...] = (sum(support.sizes),)

    def probabilities(self, weights: Floats) -> Float32s:
        parts = []
        for counts, side in zip(by_side(weights, self._support.sizes), self._support.vocabularies, strict=True):
            prior = _NULL_STRENGTH * counts.sum() / side.seen.sum(dtype=np.float64)
            own = (counts * (side.seen - 1) + prior * side.seen) / (side.seen - 1 + _NULL_STRENGTH) + _NULL_SMOOTHING
            parts.append(own / own.sum())
        return np.concatenate(parts, dtype=np.float32)

    def log_prior(self, weights: Float64s, probabilities: Floats) -> float:
        return 0.0

    def maximise(self, weights: Float64s, counts: Float64s, steps: int) -> Float64s:
        return counts
