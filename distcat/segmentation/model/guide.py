"""Guided EM: after each maxent M-step, a shipped network weighs its result with other cues to score each substring.

benchmarks/fit_segmentation.py fits the networks, one for each round.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Bools, Float32s, Float64s, Int64s, offsets_of
from distcat.cluster.weights import Scorer
from distcat.learn.distribution import Distribution
from distcat.learn.model import Model
from distcat.segmentation.model.cues import Evidence, stacked
from distcat.segmentation.model.unigram import WORDS, UnigramExpectation
from distcat.segmentation.model.usage import USAGE_CUES, usage_cues
from distcat.text.sentences import numbers

SHIPPED = Path(__file__).with_name("guide.parquet")
SHAPES = "shapes"  # the name of the maxent distribution
RULED_OUT = -500.0  # the log score of a string that is no longer a candidate
_LEAST_COUNT = 0.003  # a string that is expected less often is ruled out
_SHAPE_STEPS, _SHAPE_PENALTY = 15, 0.5
_BLOCK = 4096  # rows, so that a network's work stays in the cache


class Shapes:
    """The feature model: which candidates are in the lexicon. Those with the same features share a row."""

    def __init__(self, evidence: Evidence, is_listed: Bools) -> None:
        substrings, classes, kinds = evidence.substrings, evidence.symbols.classes, evidence.kinds
        firsts, lasts = evidence.heads[0], substrings.lasts
        lengths, width = np.minimum(substrings.lengths, 10), kinds.max() + 1
        of_use = [
            lengths,
            np.minimum(np.log2(evidence.counts), 4).astype(np.int8),
            np.clip(evidence.autonomy / 1.5 + 2, 0, 4).astype(np.int8),
        ]
        of_form = [
            is_listed * np.minimum(lengths, 3),
            np.minimum(evidence.vowels, 4),
            classes[firsts],
            classes[lasts],
            np.where(evidence.changes > 0, width + (evidence.marks > 0), kinds[firsts]) * 3
            + np.minimum(lengths - 1, 2),
        ]
        keys = np.zeros(len(substrings), np.int64)
        for values in (templates := of_use + of_form):
            keys = keys * (int(values.max()) + 1) + values
        self.rows = numbers(pa.array(keys).dictionary_encode().indices)
        sizes, examples = np.bincount(self.rows), np.empty(self.rows.max() + 1, np.int64)
        examples[self.rows] = np.arange(len(keys))
        starts = offsets_of([int(values.max()) + 1 for values in templates])
        columns = (np.stack([values[examples] for values in templates], 1) + starts[:-1]).ravel()
        offsets = np.arange(0, len(columns) + 1, len(templates))
        self._features = sp.csr_array((np.ones(len(columns)), columns, offsets), (len(sizes), starts[-1]))
        self._sizes, self._is_of_form = sizes, np.arange(starts[-1]) >= starts[len(of_use)]
        self.distribution = Distribution(np.array([0, len(sizes)]), self._features, _SHAPE_PENALTY, base=np.log(sizes))

    def fit(self, weights: Float64s, expected: Float64s) -> tuple[Float64s, list[Float64s]]:
        """New weights, and two cues for each row: its log chance of being in the lexicon, and its form's part."""
        types = np.bincount(self.rows, np.minimum(expected, 1)).astype(float)
        weights = self.distribution.maximise(weights, types, _SHAPE_STEPS)
        chances = self.distribution.probabilities(weights) * types.sum() / self._sizes
        form = self._features @ (weights * self._is_of_form)
        return weights, [np.log(chances + 1e-5), form - np.average(form, weights=types)]


class Guide:
    """The cues of each round."""

    def __init__(self, evidence: Evidence, is_listed: Bools) -> None:
        self.evidence, self.shapes, self._is_listed = evidence, Shapes(evidence, is_listed), is_listed

    def learn(self, weights: Float64s, expected: Float64s) -> tuple[Float64s, Int64s, Float32s]:
        """The feature model's new weights, the substrings that are still candidates, and the cues of their use."""
        evidence = self.evidence
        is_live = expected / evidence.occurrences * evidence.counts >= _LEAST_COUNT
        rows = np.flatnonzero(is_live | (evidence.substrings.parents < 0) | self._is_listed)
        expected = expected * evidence.thinning
        weights, of_shapes = self.shapes.fit(weights, expected)
        cues = chain(usage_cues(self.evidence, expected, rows), (cue[self.shapes.rows[rows]] for cue in of_shapes))
        return weights, rows, stacked(cues, len(rows), USAGE_CUES + len(of_shapes))

    def first_scores(self, scorer: Scorer) -> Float64s:
        cues = self.evidence.cues
        blocks = (cues[:, start : start + _BLOCK].T for start in range(0, cues.shape[1], _BLOCK))
        return np.concatenate([scorer(block) for block in blocks], dtype=np.float64)

    def scores(self, scorer: Scorer, rows: Int64s, usage: Float32s) -> Float64s:
        scores = np.full(len(self.evidence.substrings), RULED_OUT)
        for start in range(0, len(rows), _BLOCK):
            some = rows[block := slice(start, start + _BLOCK)]
            scores[some] = scorer(np.vstack((self.evidence.cues.take(some, 1), usage[:, block])).T)
        return scores


@dataclass(frozen=True)
class GuidedModel(Model):
    """The weights of WORDS are log scores, which need not sum to anything."""

    guide: Guide
    scorers: Sequence[Scorer]
    converges: ClassVar[bool] = False

    @classmethod
    def of(cls, guide: Guide, scorers: Sequence[Scorer], expectation: UnigramExpectation) -> "GuidedModel":
        shapes = guide.shapes.distribution
        tables = {WORDS: Distribution(np.array([0, len(expectation.substrings)])), SHAPES: shapes}
        start = {WORDS: guide.first_scores(scorers[0]), SHAPES: np.zeros(shapes.weight_shape)}
        return cls(tables, start, expectation, guide, scorers)

    def probabilities(self, weights: Mapping[str, Float64s]) -> dict[str, Float64s]:
        return {WORDS: np.exp(weights[WORDS]), SHAPES: self.distributions[SHAPES].probabilities(weights[SHAPES])}

    def maximise(
        self, weights: Mapping[str, Float64s], counts: dict[str, Float64s], steps: int, done: int
    ) -> dict[str, Float64s]:
        shapes, rows, usage = self.guide.learn(weights[SHAPES], counts[WORDS])
        return {WORDS: self.guide.scores(self.scorers[done + 1], rows, usage), SHAPES: shapes}
