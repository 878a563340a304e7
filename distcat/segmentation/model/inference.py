"""Dynamic programs over a lattice. A segmentation's score is the product of its words' scores."""

import numpy as np

from distcat.arrays import Array
from distcat.compiled import kernel
from distcat.learn.model import UNIT

LEAST_SCORE = 1e-250  # every part of an edge is an edge, so this also bounds the ratios below


@kernel
def add_expected_counts(
    lines: Array, fans: Array, edges: Array, probabilities: Array, factors: Array, counts: Array
) -> int:
    """Returns the log-likelihood. Each edge and each line is rounded alone, so batches may be cut anywhere.

    The backward pass keeps only the ratio between the sums of neighbouring positions, so no line is too long. It leaves
    the chance of each edge given a boundary at its start, and the forward pass spreads one unit along those.
    """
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
                chances[edge + step] = max(probabilities[word] * factors[word], LEAST_SCORE) * rest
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
def best_words(lines: Array, fans: Array, log_scores: Array) -> tuple[Array, Array]:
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
