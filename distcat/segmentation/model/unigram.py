"""The unigram model: a line is a sequence of independent words, each drawn from one distribution over substrings.

A segmentation's score is the product of its words' scores.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from distcat.arrays import Float32s, Float64s, Int32s, Int64s, UInt8s
from distcat.compiled import kernel
from distcat.learn.model import UNIT, Batch
from distcat.segmentation.model.kinds import kind_of
from distcat.segmentation.model.substrings import UNKNOWN, Lattice, Substrings
from distcat.segmentation.symbols import read_stretches
from distcat.store.location import Location
from distcat.text.sentences import Sentences, joined

WORDS = "words"  # the name of the model's one distribution
_BATCH_SYMBOLS = 1 << 14
_LEAST_SCORE = 1e-250  # every part of an edge is an edge, so this also bounds the ratios below


def log_scores_of(probabilities: Float64s, factors: Float64s) -> Float64s:
    return np.log(np.maximum(probabilities * factors, _LEAST_SCORE))


@dataclass(frozen=True)
class UnigramExpectation:
    substrings: Substrings
    factors: Float64s  # the fixed penalties, as multipliers of each substring's probability

    def prepare(self, shard: Location) -> list[Batch]:
        lines = read_stretches(shard)
        cuts = np.unique(lines.offsets[:-1] // _BATCH_SYMBOLS, return_index=True)[1]
        return [self.substrings.lattice(lines.take(np.arange(*rows))) for rows in pairwise([*cuts, len(lines)])]

    def expect(
        self, batch: Lattice, probabilities: Mapping[str, Float64s], hard: bool, counts: dict[str, Int64s]
    ) -> int:
        if not hard:
            return _add_expected_counts(batch, probabilities[WORDS], self.factors, counts[WORDS])
        log_scores = log_scores_of(probabilities[WORDS][batch.edges], self.factors[batch.edges])
        _, chosen = _best_words(batch.lines, batch.fans, log_scores)
        np.add.at(counts[WORDS], batch.edges[chosen], UNIT)
        return int(np.rint(log_scores[chosen] * UNIT).astype(np.int64).sum())


@dataclass(frozen=True)
class Decoder:
    """A trained model."""

    substrings: Substrings
    log_scores: Float32s  # penalties included
    runs: tuple[str, ...] = ()  # the kinds of symbol of which a run is never cut

    def decode(self, lines: Sentences) -> tuple[Int64s, Int32s]:
        """The symbol at which each word starts, and its substring. An unseen symbol is a word by itself."""
        lattice = self.substrings.lattice(lines)
        log_scores = np.where(lattice.edges == UNKNOWN, 0, self.log_scores[lattice.edges]).astype(np.float64)
        starts, chosen = _best_words(lattice.lines, lattice.fans, log_scores)
        return starts, lattice.edges[chosen]

    def word_starts(self, lines: Sentences) -> Int64s:
        starts, _ = self.decode(lines)
        if not self.runs:
            return starts
        kinds = map(kind_of, lines.words.to_pylist())
        runs = np.array([self.runs.index(kind) if kind in self.runs else -1 for kind in kinds], np.int8)[lines.ids]
        is_cut = np.ones(len(runs) + 1, bool)
        is_cut[1:-1] = (runs[1:] < 0) | (runs[1:] != runs[:-1])
        is_cut[lines.offsets] = True
        return starts[is_cut[starts]]

    def count_words(self, shard: Location) -> pa.Table:
        """The words of a shard, with spaces between their symbols, and their counts."""
        lines = read_stretches(shard)
        counted = joined(lines.tokens(), np.append(self.word_starts(lines), len(lines.ids)), " ").value_counts()
        return pa.table({"symbols": counted.field("values"), "count": counted.field("counts")})


@kernel
def _add_expected_counts(lattice: Lattice, probabilities: Float64s, factors: Float64s, counts: Int64s) -> int:
    """Returns the log-likelihood. Each edge and each line is rounded alone, so batches may be cut anywhere.

    The backward pass keeps only the ratio between the sums of neighbouring positions, so no line is too long. It leaves
    the chance of each edge given a boundary at its start, and the forward pass spreads one unit along those.
    """
    lines, fans, edges = lattice
    longest = 0
    for line in range(len(lines) - 1):
        longest = max(longest, lines[line + 1] - lines[line])
    chances, shrinks, reached = np.empty(len(edges)), np.empty(longest + 1), np.empty(longest + 1)
    likelihood, edge = 0, len(edges)
    for line in range(len(lines) - 2, -1, -1):
        first, size = lines[line], lines[line + 1] - lines[line]
        logarithm, product = 0.0, 1.0
        shrinks[size], reached[size] = 1.0, 0.0
        for start in range(size - 1, -1, -1):
            fan = int(fans[first + start])
            edge -= fan
            total, rest = 0.0, 1.0
            for step in range(fan):
                word = edges[edge + step]
                chances[edge + step] = max(probabilities[word] * factors[word], _LEAST_SCORE) * rest
                total += chances[edge + step]
                rest *= shrinks[start + step + 1]
            shrinks[start], reached[start] = 1.0 / total, 0.0
            product *= total
            if not 1e-50 < product < 1e50:
                logarithm, product = logarithm + np.log(product), 1.0
        likelihood += int(np.rint((logarithm + np.log(product)) * UNIT))
        reached[0], ahead = UNIT, edge
        for start in range(size):
            fan, share = int(fans[first + start]), reached[start] * shrinks[start]
            for step in range(fan):
                count = share * chances[ahead + step]
                reached[start + step + 1] += count
                counts[edges[ahead + step]] += np.int64(count + 0.5)
            ahead += fan
    return likelihood


@kernel
def _best_words(lines: Int64s, fans: UInt8s, log_scores: Float64s) -> tuple[Int64s, Int64s]:
    """The symbol at which each word of the best segmentation starts, and its edge. Each edge has a log score."""
    best, lengths, chosen = np.empty(len(fans) + 1), np.empty(len(fans), np.int32), np.empty(len(fans), np.int64)
    edge = len(log_scores)
    for line in range(len(lines) - 2, -1, -1):
        best[lines[line + 1]] = 0.0
        for start in range(lines[line + 1] - 1, lines[line] - 1, -1):
            fan = int(fans[start])
            edge -= fan
            for step in range(fan):
                score = best[start + step + 1] + log_scores[edge + step]
                if step == 0 or score > best[start]:
                    best[start], lengths[start], chosen[start] = score, step + 1, edge + step
    starts, words, start = np.empty(len(fans), np.int64), 0, 0
    while start < len(fans):
        starts[words], chosen[words] = start, chosen[start]
        words, start = words + 1, start + int(lengths[start])
    return starts[:words], chosen[:words]
