"""How alike two words are spelt, by a transliteration that is learnt from word pairs.

Pairs are a mixture, as in Sajjad et al. (2012): some spell one word in the other's letters, by the edits of Ristad and
Yianilos (1998), and in the rest the letters are unrelated. Likeness is the log odds of the two.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Float32s, Float64s, Floats, Int32s, UInt8s, offsets_of, rows_of
from distcat.compiled import kernel
from distcat.text.sentences import joined, numbers
from distcat.text.spelling import prefixes

LETTERS = 256  # 0 stands for no letter, and the last for all the rare ones
_LONGEST, _WORDS_AT_ONCE = 15, 1 << 14
_ENDING_COST = 0.5  # for each letter at the end of a word that the other has nothing for
_ROUNDS, _MOST_EXAMPLES = 4, 5000
_PRIOR_LOG_ODDS = -3.0
_SAME_LETTER, _SMOOTHING = 3.0, 10.0  # in edits, for each letter


def code_points(words: pa.Array) -> Iterator[Int32s]:
    """(words, letters), in lower case and padded with zeros, for a block of the words at a time."""
    return (_code_points(words[start : start + _WORDS_AT_ONCE]) for start in range(0, len(words) or 1, _WORDS_AT_ONCE))


def _code_points(words: pa.Array) -> Int32s:
    starts = prefixes(pc.utf8_lower(prefixes(words, _LONGEST)), _LONGEST)
    offsets = offsets_of(numbers(pc.utf8_length(starts)))
    rows, points = rows_of(offsets), np.zeros((len(words), _LONGEST), np.int32)
    letters = joined(starts, np.array([0, len(starts)]), "")[0].as_py().encode("utf-32-le")
    points[rows, np.arange(len(rows)) - offsets[rows]] = np.frombuffer(letters, np.int32)
    return points


class Spellings(NamedTuple):
    """Each word's length and then its letters, in one alphabet for both sides."""

    sources: UInt8s
    targets: UInt8s

    @classmethod
    def of(cls, *sides: list[Int32s]) -> "Spellings":
        """From each side's blocks of code points."""
        size = max(block.max(initial=1) for side in sides for block in side) + 1
        uses = reduce(np.add, (np.bincount(block.ravel(), minlength=size) for side in sides for block in side))
        used, letters = np.flatnonzero(uses[1:]) + 1, np.full(size, LETTERS - 1, np.uint8)
        common = used[np.argsort(-uses[used], kind="stable")][: LETTERS - 2]
        letters[0], letters[common] = 0, np.arange(len(common)) + 1

        def spelt(block: Int32s) -> UInt8s:
            return np.column_stack([np.count_nonzero(block, axis=1).astype(np.uint8), letters[block]])

        return cls(*(np.concatenate(list(map(spelt, side))) for side in sides))

    def likeness(self, edits: Float32s, pairs: Int32s, counts: Float64s | None = None) -> Float32s:
        """`edits` has the log odds of each source letter with each target letter. Their uses are added to `counts`."""
        found, best = np.empty(pairs.shape[1], np.float32), np.empty((_LONGEST + 1, _LONGEST + 1), np.float32)
        _compare(self, edits, np.ascontiguousarray(pairs), found, np.zeros((0, 0)) if counts is None else counts, best)
        return found

    def learn(self, pairs: Int32s, confidence: Floats) -> Float32s:
        """The edits, from the surest pairs. At first, letters in the same place are taken to correspond."""
        pairs = pairs[:, np.argsort(-confidence, kind="stable")[:_MOST_EXAMPLES]]
        letters = [side[ids, 1:].astype(np.int64) for side, ids in zip(self, pairs, strict=True)]
        shares = [np.bincount(side[:, 1:].ravel(), minlength=LETTERS) + 1.0 for side in self]
        for side in shares:
            side /= side[1:].sum()
            side[0] = 1.0
        chance, counts = np.outer(*shares), np.zeros((LETTERS, LETTERS))
        np.add.at(counts, (letters[0][:, :3], letters[1][:, :3]), 1.0)
        counts[0], counts[:, 0] = 0.1 * counts.sum(axis=0), 0.1 * counts.sum(axis=1)
        counts = np.maximum(counts - counts.sum() * chance * (chance < shares[0][:, None]) * (chance < shares[1]), 0)
        for _ in range(_ROUNDS):
            edits, counts = _log_odds(counts, chance), np.zeros_like(counts)
            self.likeness(edits, pairs, counts)
        return _log_odds(counts, chance)


def _log_odds(counts: Float64s, chance: Floats) -> Float32s:
    shared = np.minimum(chance[0], chance[:, 0])
    prior = _SMOOTHING * chance + np.diag(_SAME_LETTER * _SMOOTHING * shared)
    counts = counts + prior
    counts[0, 0] = 0
    odds = np.log(np.maximum(counts / counts.sum() / chance, 1e-3))
    odds[0], odds[:, 0] = np.minimum(odds[0], -_ENDING_COST), np.minimum(odds[:, 0], -_ENDING_COST)
    odds[-1, 1:] = odds[1:, -1] = -_ENDING_COST
    return odds.astype(np.float32)


@kernel
def _compare(
    spellings: Spellings, edits: Float32s, pairs: Int32s, found: Float32s, counts: Float64s, best: Float32s
) -> None:
    cost = np.float32(_ENDING_COST)
    for pair in range(pairs.shape[1]):
        source, target = spellings.sources[pairs[0, pair]], spellings.targets[pairs[1, pair]]
        n, m = np.int64(source[0]), np.int64(target[0])
        best[0, 0], most, last_i, last_j = 0, np.float32(0), 0, 0
        for j in range(1, m + 1):
            best[0, j] = best[0, j - 1] + edits[0, target[j]]
        for i in range(1, n + 1):
            odds, above, row = edits[source[i]], best[i - 1], best[i]
            score = row[0] = above[0] + odds[0]
            top = np.float32(-np.inf)
            for j in range(1, m + 1):
                k, letter = np.uint64(j), target[np.uint64(j)]
                score = max(score + edits[0, letter], max(above[k] + odds[0], above[np.uint64(j - 1)] + odds[letter]))
                row[k], ended = score, score + cost * np.float32(i + j)
                top = max(top, ended)
                if ended > most:
                    most, last_i, last_j = ended, i, j
            if top < most - np.float32(3) or top < np.float32(-2):  # they have parted for good
                break
        found[pair] = most - cost * np.float32(n + m)
        if len(counts):
            weight, i, j = 1 / (1 + np.exp(-found[pair] - _PRIOR_LOG_ODDS)), last_i, last_j
            while i or j:
                a, b = source[i] if i else 0, target[j] if j else 0
                if i and j:
                    joined = best[i - 1, j - 1] + edits[a, b]
                    dropped, added = best[i - 1, j] + edits[a, 0], best[i, j - 1] + edits[0, b]
                    if joined < max(dropped, added):
                        a, b = (a, 0) if dropped > added else (0, b)
                counts[a, b] += weight
                i, j = i - (a > 0), j - (b > 0)
