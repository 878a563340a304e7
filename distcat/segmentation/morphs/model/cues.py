"""What the prior knows of each place in a word. No cue names a symbol, a script or a language.

The shipped weights depend on every cue and on their order, so a change here needs benchmarks/fit_morphs.py.
A cue counts the other words only, so that it means the same for a word of the list and for a new one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from distcat.arrays import Array, Bools, Float32s, Floats, Int32s, Int64s, Ints
from distcat.segmentation.model.substrings import UNKNOWN, Substrings
from distcat.segmentation.model.support import entropy
from distcat.segmentation.morphs.model.grams import Places
from distcat.segmentation.morphs.model.lattice import PREFIX, STEM, SUFFIX, Posteriors

ANYWHERE, INITIAL, FINAL, AS_WORD = range(4)  # where a substring is counted
CONTEXT = 4  # symbols on each side
_STRADDLES = ((1, 1), (2, 1), (1, 2))
# Columns, so that one call finds a row of cues for each.
_LENGTHS, _STEPS = np.arange(1, CONTEXT + 1)[:, None], np.array([[-2], [-1], [1], [2]])
_SHORT = [(side, side * n, n - side * n) for n in range(1, CONTEXT + 1) for side in (0, 1)]
_SHORT += [(row, *sides) for row, sides in enumerate(_STRADDLES, 2)]
_SHORT_ROWS, _SHORT_LEFT, _SHORT_RIGHT = np.array(_SHORT).T[:, :, None]  # of Tallies.short, with their windows
_LIKELY = 0.4
_GRAINS = 64  # tallies are whole numbers of these parts


class Words(NamedTuple):
    places: Places
    counts: Int64s  # in the corpus, over the median; at least 1
    own: int  # 1 if the tables count these words, or 0 if they are new


def count_edges(batches: Iterable[Words], substrings: Substrings) -> Int32s:
    """(4, substrings + 1): how often each is anywhere in a word, at its start and at its end, and its count as one."""
    counts = np.zeros((4, len(substrings) + 1), np.int32)
    counts[ANYWHERE, :-1] = substrings.counts
    for places, frequencies, _ in batches:
        endings = places.around(0, places.after)
        counts[INITIAL] += np.bincount(
            places.grams[places.is_start].ravel() % counts.shape[1], minlength=counts.shape[1]
        )
        np.add.at(counts[FINAL], endings, np.int32(1))
        counts[AS_WORD, endings[places.is_start]] = frequencies
    counts[:, UNKNOWN] = 0
    return counts


def _xlogx(counts: Floats) -> Floats:
    return counts * np.log(np.maximum(counts, 1))


class Tallies(NamedTuple):
    """Where one pass put the boundaries, summed by substring."""

    short: Int32s  # up to CONTEXT symbols: before it, after it, and at each of the _STRADDLES
    long: Int32s  # how often it is a morph; after it at a word's start; before it at a word's end
    totals: Int64s  # all the boundaries, and the words' starts

    @classmethod
    def of(cls, substrings: Substrings, batches: Iterable[tuple[Places, Float32s]]) -> "Tallies":
        sizes = (2 + len(_STRADDLES), np.count_nonzero(substrings.lengths <= CONTEXT) + 1), (3, len(substrings) + 1)
        (short, long), totals = (np.zeros(size, np.int32) for size in sizes), np.zeros(1, np.int64)
        for places, chances in batches:
            amounts, is_cut = np.rint(chances * _GRAINS).astype(np.int32), chances > _LIKELY
            onward = np.append(amounts, np.full(CONTEXT, _GRAINS, np.int32))
            for length in range(1, CONTEXT + 1):
                np.add.at(short[0], places.grams[:, length], amounts)
                np.add.at(short[1], places.grams[:, length], onward[length:][: len(places)])
            for row, sides in zip(short[2:], _STRADDLES, strict=True):
                np.add.at(row, places.around(*sides), amounts)
            np.add.at(long[0], places.around(0, places.pieces(is_cut)[1])[is_cut], np.int32(1))
            np.add.at(long[1], places.around(places.before, 0), amounts)
            np.add.at(long[2], places.around(0, places.after), amounts)
            totals += amounts.sum()
        short[:, UNKNOWN] = long[:, UNKNOWN] = 0
        return cls(short, long, totals)


@dataclass(frozen=True)
class Statistics:
    substrings: Substrings
    edges: Int32s  # from count_edges

    @cached_property
    def words(self) -> int:
        return int(self.edges[INITIAL, : len(self.substrings.alphabet)].sum())

    @cached_property
    def symbols(self) -> int:
        return int(self.edges[ANYWHERE, : len(self.substrings.alphabet)].sum())

    @cached_property
    def _entropy(self) -> float:
        return max(entropy(self.substrings.counts[: len(self.substrings.alphabet)]), 1.0)

    @cached_property
    def _counts(self) -> Float32s:
        return self.edges.astype(np.float32)

    @cached_property
    def _sums(self) -> dict[tuple[int, bool], Float32s]:
        """Of c log c over each substring's extensions, by where they are counted and whether to the right."""
        links, size = {True: self.substrings.parents, False: self.substrings.shortened}, len(self.substrings) + 1
        return {
            (row, rightwards): np.bincount(links[rightwards] % size, _xlogx(self._counts[row, :-1]), size).astype(
                np.float32
            )
            * (np.arange(size) < size - 1)
            for row, rightwards in ((ANYWHERE, True), (ANYWHERE, False), (INITIAL, True), (FINAL, False))
        }

    def _others(self, row: int, grams: Int32s, own: Floats | int) -> Floats:
        return np.maximum(self._counts[row].take(grams) - own, 0)

    def _share(self, counts: Floats) -> Floats:
        """Of the words, as a logarithm."""
        return np.log(counts / self.words + 1e-3) / 3 + 1

    def _side(self, words: Words, row: int, length: Ints | int, is_left: bool) -> tuple[Int32s, Floats, Floats, Floats]:
        """The substring on one side, its count and that with one more symbol, and the entropy of that symbol."""
        around = words.places.around
        grams, longer = (around(length, more) if is_left else around(more, length) for more in (0, 1))
        seen, alike = self._others(row, grams, words.own), self._others(row, longer, words.own)
        sums = self._sums[row, is_left].take(grams)
        if not words.own:
            sums += _xlogx(alike + 1) - _xlogx(alike)
        return grams, seen, alike, (np.log(seen + 1) - sums / (seen + 1)) / self._entropy

    def of_spelling(self, words: Words) -> Iterator[Array | float]:
        places, rate = words.places, self.words / self.symbols
        for is_left, edge, other_edge, reach in (
            (True, INITIAL, FINAL, places.before),
            (False, FINAL, INITIAL, places.after),
        ):
            grams, seen, _, doubt = self._side(words, ANYWHERE, _LENGTHS, is_left)
            at_edge = np.log((self._counts[other_edge].take(grams[:-1]) + 2 * rate) / (seen[:-1] + 2) / rate + 0.1) / 2
            for row, cues in enumerate(zip(self._share(seen), doubt, strict=True)):
                yield from (*cues, *at_edge[row : row + 1])
            grams, seen, alike, doubt = self._side(words, edge, reach, is_left)
            as_word = self._counts[AS_WORD].take(grams)
            yield from (self._share(seen), doubt, np.log((seen + 1) / (alike + 1)) / 2, np.log(np.maximum(reach, 1)))
            yield as_word > 0
            yield np.log(np.maximum(as_word, 1)) / 2
        yield np.log(words.counts)[places.words] / 2
        yield np.log(self.words / 3000) / 2

    def of_boundaries(self, words: Words, chances: Float32s, tallies: Tallies) -> Iterator[Array | float]:
        """From the last pass's probabilities, in this word and in the others."""
        places, own, usual = words.places, words.own * chances, float(tallies.totals[0]) / _GRAINS / self.symbols

        def elsewhere(sums: Int32s, row: int, grams: Int32s) -> Floats:
            found = np.maximum(sums.astype(np.float32) / _GRAINS - own, 0)
            return 3 * ((found + 2 * usual) / (self._others(row, grams, words.own) + 2) - usual)

        yield chances
        yield from places.shifted(chances, _STEPS)
        grams = places.around(_SHORT_LEFT, _SHORT_RIGHT)
        yield from elsewhere(tallies.short[_SHORT_ROWS, grams], ANYWHERE, grams)
        yield elsewhere(tallies.long[1].take(grams := places.around(places.before, 0)), INITIAL, grams)
        yield elsewhere(tallies.long[2].take(grams := places.around(0, places.after)), FINAL, grams)
        yield from self._of_morphs(words, chances > _LIKELY, tallies.long[0])

    def _of_morphs(self, words: Words, is_cut: Bools, uses: Int32s) -> Iterator[Array]:
        """The two morphs that a boundary here would part, and the one that they would be without it."""
        left, right = words.places.pieces(is_cut)
        (before, *_, forward), (after, *_, backward) = (
            self._side(words, ANYWHERE, *own) for own in ((left, True), (right, False))
        )
        yield from (forward, backward)
        grams, lengths = (
            np.array([before, after, words.places.around(left, right)]),
            np.array([left, right, left + right]),
        )
        used = np.maximum(
            uses.take(grams).astype(np.float32) - (np.array([is_cut, is_cut, ~is_cut]) & bool(words.own)), 0
        )
        seen = self._others(ANYWHERE, grams, words.own)
        cues = np.log(np.maximum(lengths, 1)), self._share(used), np.log1p(np.minimum(used, 8)), used / (seen + 2)
        yield from chain.from_iterable(zip(*cues, self._share(seen), strict=True))


def of_chain(places: Places, found: Posteriors) -> Iterator[Array]:
    """What the chain model takes to begin and to end at each place, and to be under way there."""
    yield from (found.ends[:, PREFIX], found.ends[:, STEM], found.starts[:, STEM], found.starts[:, SUFFIX])
    for kind in (PREFIX, SUFFIX):
        yield places.summed(found.starts[:, kind] - found.ends[:, kind]) - found.starts[:, kind]
