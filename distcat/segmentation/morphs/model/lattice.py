"""Sums over all the ways to split a word into prefixes, stems and suffixes: a semi-Markov forward-backward pass."""

from typing import NamedTuple

import numpy as np

from distcat.arrays import Float64s, Floats, Int32s, Int64s
from distcat.compiled import kernel
from distcat.learn.model import UNIT

KINDS = ("prefix", "stem", "suffix")
PREFIX, STEM, SUFFIX, EDGE = range(4)
OPENS, GOES_ON, CLOSES = range(3)  # a symbol's roles in a stem
LONGEST_AFFIX = 6
_NEGLIGIBLE = 1e-7


class Scores(NamedTuple):
    """A split's score is the product of its morphs', its moves' and its boundaries'.

    A stem's is the sum of its score as a known morph and as a new one, which is spelt out.
    """

    morphs: Float64s  # (substrings + 1, KINDS)
    moves: Float64s  # (4, 4): from each kind or the EDGE to the next
    lengths: Float64s  # of a new stem
    spelling: Float64s  # (places, roles), for the symbol after each
    boundaries: Floats  # (places,)


class Posteriors(NamedTuple):
    starts: Float64s  # (places, KINDS)
    ends: Float64s  # (places, KINDS); none at a word's start
    spelling: Float64s  # (places, roles), of new stems


@kernel
def forward_backward(
    offsets: Int64s,
    grams: Int32s,
    scores: Scores,
    posteriors: Posteriors,
    counts: Int64s,
    squares: Int64s,
    moves: Int64s,
    scratch: Float64s,
) -> int:
    """Adds expected counts, each rounded alone, and the squares of stems' counts. Returns the log of the sums.

    `scratch` has four planes of (symbols + 1, at least 4 and the symbols) for the longest word.
    """
    known, chances, lengths, spelling, boundaries = scores
    starts, ends, roles = posteriors
    ended, begun, ahead, spelt = scratch[0], scratch[1], scratch[2], scratch[3]
    longest, likelihood = grams.shape[1] - 1, 0
    for word in range(len(offsets) - 1):
        first, size = offsets[word], offsets[word + 1] - offsets[word]
        for place in range(size + 1):
            for kind in range(4):
                ended[place, kind] = 0.0
        ended[0, EDGE] = 1.0
        for start in range(size):
            for kind in range(3):
                total = 0.0
                for last in range(4):
                    total += ended[start, last] * chances[last, kind]
                begun[start, kind] = total * (boundaries[first + start] if start else 1.0)
            product = spelling[first + start, OPENS]
            for length in range(1, size - start + 1):
                end, gram = start + length, grams[first + start, min(length, longest)]
                product *= spelling[first + end - 1, GOES_ON] if length > 1 else 1.0
                spelt[start, length - 1] = product * lengths[length] * spelling[first + end - 1, CLOSES]
                ended[end, STEM] += begun[start, STEM] * (spelt[start, length - 1] + known[gram, STEM])
                if length <= LONGEST_AFFIX:
                    ended[end, PREFIX] += begun[start, PREFIX] * known[gram, PREFIX]
                    ended[end, SUFFIX] += begun[start, SUFFIX] * known[gram, SUFFIX]
        total = 0.0
        for kind in range(3):
            total += ended[size, kind] * chances[kind, EDGE]
        likelihood += int(np.log(total) * UNIT)
        for kind in range(3):
            ahead[size, kind] = chances[kind, EDGE] / total
            moves[kind, EDGE] += np.int64(ended[size, kind] * ahead[size, kind] * UNIT + 0.5)
        for start in range(size - 1, -1, -1):
            for last in range(4):
                ahead[start, last] = 0.0
            for kind in range(3):
                rest = 0.0
                for length in range(1, (size - start if kind == STEM else min(size - start, LONGEST_AFFIX)) + 1):
                    end, gram = start + length, grams[first + start, min(length, longest)]
                    new = spelt[start, length - 1] if kind == STEM else 0.0
                    onward = (known[gram, kind] + new) * ahead[end, kind]
                    rest += onward
                    share = onward * begun[start, kind]
                    if share > _NEGLIGIBLE:
                        counts[gram, kind] += np.int64(share * UNIT + 0.5)
                        if kind == STEM:
                            squares[gram] += np.int64(share * share * UNIT + 0.5)
                            share = new * ahead[end, kind] * begun[start, kind]
                            roles[first + start, OPENS] += share
                            roles[first + end - 1, CLOSES] += share
                            for inside in range(first + start + 1, first + end):
                                roles[inside, GOES_ON] += share
                starts[first + start, kind] = rest * begun[start, kind]
                rest *= boundaries[first + start] if start else 1.0
                for last in range(4):
                    ahead[start, last] += chances[last, kind] * rest
                    moves[last, kind] += np.int64(ended[start, last] * chances[last, kind] * rest * UNIT + 0.5)
            for kind in range(3):
                ends[first + start, kind] = ended[start, kind] * ahead[start, kind]
    return likelihood
