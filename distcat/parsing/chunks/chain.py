"""A chain of the labels B, I and O. Each token has a factor on its step: its own label and the next token's.

No sentence starts with I, and O follows its last token.
"""

import numpy as np

from distcat.arrays import Float32s, Float64s, Int64s, Ints
from distcat.compiled import kernel
from distcat.learn.model import UNIT

LABELS = ("B-NP", "I-NP", "O")
BEGIN, INSIDE, OUTSIDE = range(3)
_NEGLIGIBLE = 0.002  # as the probability of a tag


@kernel
def steps_by_tags(tags: Float32s, offsets: Int64s, last: Float32s, steps: Float64s, own: Float64s) -> Float32s:
    """(tokens, 3, 3): the next label's probability given the token's or, for a sentence's first, that of both.

    `steps[a, b]` has the probabilities of the steps between two tags, and `own[a]` those of one tag's labels.
    `last` stands for the tags after a sentence.
    """
    found, sums = np.empty((len(tags), 3, 3), np.float32), np.empty((3, 4))
    for sentence in range(len(offsets) - 1):
        for token in range(offsets[sentence], offsets[sentence + 1]):
            following = tags[token + 1] if token + 1 < offsets[sentence + 1] else last
            sums[:] = 0
            for a in range(len(last)):
                for b in range(len(last) if tags[token, a] > _NEGLIGIBLE else 0):
                    if following[b] > _NEGLIGIBLE:
                        weight = tags[token, a] * following[b]
                        for label in range(3):
                            sums[label, 3] += weight * (1.0 if token == offsets[sentence] else own[a, label])
                            for after in range(3):
                                sums[label, after] += weight * steps[a, b, label, after]
            for label in range(3):
                for after in range(3):
                    found[token, label, after] = sums[label, after] / sums[label, 3]
    return found


@kernel
def _backward(factors: Float32s, start: int, end: int, takes_best: bool, rest: Float64s) -> None:
    """For each token and label, in proportion, the sum or the best of the ways to finish the sentence."""
    rest[end - start, BEGIN], rest[end - start, INSIDE], rest[end - start, OUTSIDE] = 0, 0, 1
    for place in range(end - start - 1, -1, -1):
        total = 0.0
        for label in range(3):
            value = 0.0
            for after in range(3):
                way = factors[start + place, label, after] * rest[place + 1, after]
                value = max(value, way) if takes_best else value + way
            rest[place, label] = value
            total += value
        for label in range(3):
            rest[place, label] /= total


@kernel
def count_steps(factors: Float32s, offsets: Int64s, rows: Ints, counts: Int64s) -> None:
    """Add each token's expected steps to its row of `counts`, in units."""
    longest = 0
    for sentence in range(len(offsets) - 1):  # np.diff would take seconds to compile
        longest = max(longest, offsets[sentence + 1] - offsets[sentence])
    rest, now = np.empty((longest + 1, 3)), np.empty((2, 3))
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        _backward(factors, start, end, False, rest)
        total = rest[0, BEGIN] + rest[0, OUTSIDE]
        now[0, BEGIN], now[0, INSIDE], now[0, OUTSIDE] = rest[0, BEGIN] / total, 0, rest[0, OUTSIDE] / total
        for place in range(end - start):
            here, ahead, token = place % 2, 1 - place % 2, start + place
            now[ahead] = 0
            for label in range(3):
                total = 1e-300
                for after in range(3):
                    total += factors[token, label, after] * rest[place + 1, after]
                for after in range(3):
                    share = now[here, label] * (factors[token, label, after] * rest[place + 1, after] / total)
                    now[ahead, after] += share
                    counts[rows[token], label, after] += int(share * UNIT + 0.5)


@kernel
def best_labels(factors: Float32s, offsets: Int64s, longest: int) -> Int64s:
    labels, rest = np.empty(len(factors), np.int64), np.empty((longest + 1, 3))
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        _backward(factors, start, end, True, rest)
        label = BEGIN if rest[0, BEGIN] > rest[0, OUTSIDE] else OUTSIDE
        for token in range(start, end):
            labels[token], ahead = label, rest[token - start + 1]
            ways, label = factors[token, label], BEGIN
            for after in (INSIDE, OUTSIDE):
                if ways[after] * ahead[after] > ways[label] * ahead[label]:
                    label = after
    return labels
