"""Cues to whether a substring is a word, from the text alone. None names a symbol or a language."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from distcat.arrays import Array, Float32s, Floats, Int32s, Int64s, Ints
from distcat.compiled import kernel
from distcat.segmentation.model.features import SymbolClasses
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.support import entropy

SURE = 300  # a greater count tells no more, so that cues mean the same in a corpus of any size
# In a larger text every set phrase looks like a word, so its counts are scaled down to those of so many symbols.
_LARGEST = 500_000
_PRIOR = 3  # occurrences that a shorter string's share of edges is worth


class _Side(NamedTuple):
    """What comes after each substring, or before it."""

    branching: Float32s  # the entropy of the next symbol; each edge counts as a new one
    rise: Float32s  # how much the last symbol raises it, beyond what is usual at that length
    edges: Float32s  # the log ratio of how often an edge is next to how often it is anywhere
    others: list[Array]


class Evidence:
    """What the text shows of each substring."""

    def __init__(
        self, substrings: Substrings, at_edges: Array, symbols: SymbolClasses, kinds: Ints, largest: float = _LARGEST
    ) -> None:
        """`at_edges` is from `count_at_edges`. `kinds` numbers each symbol's, and is 0 for a punctuation mark."""
        self.substrings, self.symbols, self.kinds = substrings, symbols, kinds
        self.thinning = min(1.0, largest / int(at_edges[0, : len(kinds)].sum()))
        self.occurrences = np.maximum(at_edges[0], 1).astype(np.float32)
        at_edges = at_edges.astype(np.float32) * np.float32(self.thinning)
        self.counts = np.maximum(at_edges[0], 1)  # as in a sample that happens to have the string
        self._seen, self._alphabet = at_edges[0], slice(len(substrings.alphabet))
        self.total = float(self._seen[self._alphabet].sum(dtype=np.float64))
        self.heads = [substrings.prefixes(length).astype(np.int32) for length in (1, 2, 3)]
        self.tails = [substrings.suffixes(length).astype(np.int32) for length in (1, 2, 3)]
        self.information = substrings.accumulated(np.log(self.total / self.counts[self._alphabet]))
        self.vowels = substrings.accumulated(symbols.is_vowel.astype(np.int32))
        self.marks = substrings.accumulated((kinds == 0).astype(np.int32))
        self.changes = self._over_pairs(kinds[self.heads[0]] != kinds[substrings.lasts])
        after = self._side(substrings.parents, substrings.shortened, self.tails, at_edges[2])
        before = self._side(substrings.shortened, substrings.parents, self.heads, at_edges[1])
        self.autonomy = after.rise + before.rise
        self.closing, self.opening = after.edges, before.edges
        self.cues = stacked(self._cues(after, before, at_edges), len(substrings), TEXT_CUES)

    def _over_pairs(self, values: Array) -> Float32s:
        """The sum, over each substring's pairs of adjacent symbols, of a value that is given for substrings."""
        sums = np.where(self.substrings.lengths > 1, values[self.tails[1]], 0).astype(np.float32)
        _add_shorter(sums, self.substrings.parents)
        return sums

    def _side(self, inner: Int32s, outer: Int32s, ends: list[Int32s], edges: Float32s) -> _Side:
        """`inner` drops the symbol on this side and `outer` the one on the other; `ends` keep the nearest few."""
        counts, lengths, size = self.counts, self.substrings.lengths, len(self.substrings)
        longer = slice(self._alphabet.stop, size)
        next_kinds, shorter = self.kinds[ends[0]], inner[longer]
        onward = self._seen[longer] * (next_kinds[longer] != 0).astype(np.float32)
        # Whatever follows but is no candidate is rare, and counts as a new symbol each time.
        branching = np.log(counts) - np.bincount(shorter, onward * np.log(counts[longer]), size) / counts
        rise = branching - np.where(lengths > 1, branching[inner], 0)
        recurs = self._seen > 1
        usual = np.bincount(lengths, rise * recurs) / np.maximum(np.bincount(lengths, recurs), 1)
        rise = (rise - usual[lengths] * (recurs | (counts[inner] > 1))).astype(np.float32)
        anywhere = float(edges[self._alphabet].sum()) / self.total
        shares = _backed_off(np.ascontiguousarray(edges, np.float32), counts, outer, anywhere)
        ratios = np.log(shares / np.float32(anywhere) + np.float32(0.02))
        same_kind = np.bincount(shorter, self._seen[longer] * (next_kinds[longer] == next_kinds[shorter]), size)
        of_kind = np.bincount(self.kinds, self._seen[self._alphabet]) / self.total
        others = [
            np.sqrt(np.bincount(shorter, onward * onward, size)) / counts,  # near 1 if one symbol nearly always comes
            np.log(counts) - branching < 0.01,
            same_kind / counts * (1 - of_kind[next_kinds]),
            self.symbols.is_vowel[ends[0]],
            next_kinds == 0,
            np.log1p(np.minimum(edges, SURE)),
            np.log(counts / np.where(lengths > 1, counts[inner], counts)),
            np.log(np.minimum(counts[inner], SURE)) * (lengths > 1),
            *(values[end] for end in ends[:2] for values in (ratios, rise)),
        ]
        return _Side(branching.astype(np.float32), rise, ratios, [values.astype(np.float32) for values in others])

    def _cues(self, after: _Side, before: _Side, at_edges: Float32s) -> Iterator[Array | float]:
        substrings, counts, lengths = self.substrings, self.counts, self.substrings.lengths
        nats, is_long, shares = entropy(self._seen[self._alphabet]), lengths > 1, np.log(counts / self.total)
        yield from (nats, np.log(at_edges[1, self._alphabet].sum() / self.total), bool(self.vowels.any()))
        yield from (lengths * nats, is_long, lengths == 2, np.log(lengths), self.information)
        yield from (np.log(np.minimum(counts, SURE)), counts == 1, np.maximum(shares, -12), shares + self.information)
        yield from (np.log1p(np.minimum(at_edges[3], SURE)), at_edges[3] / (counts + _PRIOR))
        yield from (self.vowels, (self.vowels == 0) & self.symbols.is_vowel.any())
        yield from (np.minimum(self.marks, 2) * is_long, np.minimum(self.changes, 2), self._kinds_apart())
        for side in (after, before):
            yield from (side.branching, side.rise, side.edges, *side.others)
        # A string is less likely to be a word if it has a good place for a boundary inside.
        ends = np.stack((shares, self.autonomy, after.rise, after.edges, after.branching), 1, dtype=np.float32)
        starts = np.stack((shares, self.autonomy, before.rise, before.edges, before.branching), 1, dtype=np.float32)
        best = best_splits(substrings, np.arange(len(substrings)), ends, starts)
        yield from ((shares - best[0]) * is_long, *best[1:])
        yield self._over_pairs(np.log(counts - 0.9) - np.log(self.total) + self.information)

    def _kinds_apart(self) -> Float32s:
        """How much rarer the changes of kind in each substring are in the text than they would be by chance."""
        firsts, lasts = self.kinds[self.heads[0]], self.kinds[self.substrings.lasts]
        pairs, table = self.substrings.lengths == 2, np.full((self.kinds.max() + 1,) * 2, 0.5)
        np.add.at(table, (firsts[pairs], lasts[pairs]), self._seen[pairs])
        # Against staying in the one kind or the other, which is what a run of digits or of a script does.
        together = np.log(table * table.sum() / np.outer(table.sum(1), table.sum(0)))
        apart = np.maximum.outer(np.diag(together), np.diag(together)) - together
        return np.minimum(self._over_pairs(np.clip(apart, 0, 4)[firsts, lasts]), 6)


TEXT_CUES = 55


def stacked(cues: Iterable[Array | float], size: int, count: int | None = None) -> Float32s:
    """A row for each cue. Given their `count`, it need not hold them all twice."""
    if count is None:
        count = len(cues := list(cues))
    table = np.empty((count, size), np.float32)
    for row, values in zip(table, cues, strict=True):
        row[:] = values
    return table


def best_splits(substrings: Substrings, rows: Int64s, lefts: Floats, rights: Floats) -> Float32s:
    """For each column, the greatest sum of a left part's value and the right part's. 0 for a single symbol."""
    best = np.zeros((len(rows), lefts.shape[1]), np.float32)
    _best_splits(substrings.parents, substrings.shortened, rows, lefts, rights, best)
    return best.T


@kernel
def _best_splits(
    parents: Int32s, shortened: Int32s, rows: Int64s, lefts: Float32s, rights: Float32s, best: Float32s
) -> None:
    ends = np.empty(256, np.int32)
    for place in range(len(rows)):
        splits, right = 0, shortened[rows[place]]
        while right >= 0:
            ends[splits], splits, right = right, splits + 1, shortened[right]
        left = rows[place]
        for split in range(splits - 1, -1, -1):
            left, right = parents[left], ends[split]
            for column in range(lefts.shape[1]):
                value = lefts[left, column] + rights[right, column]
                best[place, column] = value if split == splits - 1 else max(value, best[place, column])


@kernel
def _add_shorter(values: Float32s, shorter: Int32s) -> None:
    for row in range(len(values)):
        if shorter[row] >= 0:
            values[row] += values[shorter[row]]


@kernel
def _backed_off(hits: Float32s, counts: Float32s, shorter: Int32s, anywhere: float) -> Float32s:
    shares = np.empty_like(hits)
    for row in range(len(hits)):
        shares[row] = (hits[row] + _PRIOR * (anywhere if shorter[row] < 0 else shares[shorter[row]])) / (
            counts[row] + _PRIOR
        )
    return shares
