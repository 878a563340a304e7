"""The substrings that may be words, as a trie, and where they occur in a text."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.arrays import Array, Int32s, Int64s, Ints, UInt8s, offsets_of
from distcat.compiled import kernel
from distcat.text.sentences import Sentences
from distcat.text.strings import places_in_order

UNKNOWN = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Lattice(NamedTuple):
    """An edge for each occurrence of a substring. Those that start at one symbol have lengths 1, 2, 3 and so on."""

    lines: Int64s  # the symbol at which each line starts, then the number of symbols
    fans: UInt8s  # how many edges start at each symbol
    edges: Int32s  # each one's substring; UNKNOWN for a symbol outside the alphabet


@dataclass(frozen=True)
class Substrings:
    """Numbered by length and then by spelling, so the alphabet comes first. Each part of a substring is one too."""

    alphabet: pa.Array  # sorted
    parents: Int32s  # the substring less its last symbol; -1 for a single symbol
    lasts: Int32s  # its last symbol
    counts: Int64s  # occurrences in the training text

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def _children(self) -> Int64s:
        """Where each substring's extensions start; they end where the next one's start."""
        return np.searchsorted(self.parents, np.arange(len(self) + 1))

    @cached_property
    def _levels(self) -> list[int]:
        """Where the substrings of each length start, and the longest end."""
        starts = [0, len(self.alphabet)]
        while starts[-1] < len(self):
            starts.append(self._children[starts[-1]])
        return starts

    @cached_property
    def lengths(self) -> Int64s:
        return np.repeat(np.arange(1, len(self._levels)), np.diff(self._levels))

    @cached_property
    def shortened(self) -> Int32s:
        """Each substring less its first symbol; -1 for a single symbol."""
        return _without_first(self.parents, self.lasts, self._children)

    def spellings(self, rows: Ints) -> Sentences:
        """The symbols of some substrings."""
        offsets = offsets_of(self.lengths[rows])
        symbols, places = np.empty(offsets[-1], np.int32), offsets[1:] - 1
        while len(rows):
            symbols[places] = self.lasts[rows]
            goes_on = self.parents[rows] >= 0
            rows, places = self.parents[rows[goes_on]], places[goes_on] - 1
        return Sentences(self.alphabet, symbols, offsets)

    def accumulated(self, values: Array) -> Array:
        """The sum, over each substring's symbols, of a value for each symbol."""
        sums = values[self.lasts]
        for start, end in pairwise(self._levels[1:]):
            sums[start:end] += sums[self.parents[start:end]]
        return sums

    def prefixes(self, length: int) -> Int64s:
        """The substring made of each one's first symbols; a shorter one is its own."""
        return self._cut_to(length, self.parents)

    def suffixes(self, length: int) -> Int64s:
        """The same for its last symbols."""
        return self._cut_to(length, self.shortened)

    def _cut_to(self, length: int, shorter: Int32s) -> Int64s:
        parts = np.arange(len(self))
        for start, end in pairwise(self._levels[length:]):
            parts[start:end] = parts[shorter[start:end]]
        return parts

    def encode(self, lines: Sentences) -> Int32s:
        """The number of each of the text's symbols in the alphabet."""
        return places_in_order(lines.words, self.alphabet, UNKNOWN)[lines.ids]

    def lattice(self, lines: Sentences) -> Lattice:
        longest, fans = _match(self.encode(lines), lines.offsets, self._children, self.lasts, self.shortened)
        return Lattice(lines.offsets, fans, _edges(longest, fans, self.parents))

    def extensions(self, lines: Sentences, length: int) -> Int64s:
        """A key for each occurrence of `length` symbols whose shorter parts are all substrings."""
        rows = np.arange(*self._levels[length - 2 : length])
        spellings = self.spellings(rows).ids.reshape(len(rows), length - 1)
        return _extensions(self.encode(lines), lines.offsets, spellings, rows[0], len(self.alphabet))

    def extended(self, keys: Int64s, counts: Int64s) -> "Substrings":
        """With the longer substrings that these keys from `extensions` name."""
        order = np.argsort(keys)
        parents, lasts = np.divmod(keys[order], len(self.alphabet))
        return Substrings(
            self.alphabet,
            np.concatenate((self.parents, parents), dtype=np.int32),
            np.concatenate((self.lasts, lasts), dtype=np.int32),
            np.concatenate((self.counts, counts[order])),
        )


@kernel
def _child(node: int, symbol: int, children: Int64s, lasts: Int32s) -> int:
    low, size = children[node], children[node + 1] - children[node]
    while size > 1:  # with no branch to mispredict
        half = size >> 1
        low, size = low + half * (lasts[low + half] <= symbol), size - half
    return low if size and lasts[low] == symbol else UNKNOWN


@kernel
def _without_first(parents: Int32s, lasts: Int32s, children: Int64s) -> Int32s:
    shortened = np.full(len(parents), -1, np.int32)
    for node in range(children[0], len(parents)):
        stem = shortened[parents[node]]
        shortened[node] = lasts[node] if stem < 0 else _child(stem, lasts[node], children, lasts)
    return shortened


@kernel
def _match(symbols: Int32s, lines: Int64s, children: Int64s, lasts: Int32s, shortened: Int32s) -> tuple[Int32s, UInt8s]:
    """Each match goes on from the one before, less its first symbol, so the time does not depend on their lengths."""
    longest, fans = np.empty(len(symbols), np.int32), np.empty(len(symbols), np.uint8)
    for line in range(len(lines) - 1):
        node, length = UNKNOWN, 1
        for start in range(lines[line], lines[line + 1]):
            node, length = (shortened[node], length - 1) if length > 1 else (symbols[start], 1)
            while node != UNKNOWN and start + length < lines[line + 1]:
                longer = _child(node, symbols[start + length], children, lasts)
                if longer == UNKNOWN:
                    break
                node, length = longer, length + 1
            longest[start], fans[start] = node, length
    return longest, fans


@kernel
def _extensions(symbols: Int32s, lines: Int64s, spellings: Int32s, first: int, alphabet: int) -> Int64s:
    """A rolling hash finds the `spellings`, whose rows start at `first`, far faster than a walk down the trie."""
    width, bits, leaving = spellings.shape[1], 4, np.uint64(1)
    while 1 << bits < 4 * len(spellings):
        bits += 1
    shift, mask = np.uint64(64 - bits), (1 << bits) - 1
    table, hashes = np.full(1 << bits, -1, np.int32), np.zeros(len(spellings), np.uint64)
    for _ in range(width):
        leaving *= _MULTIPLIER
    for row in range(len(spellings)):
        for symbol in spellings[row]:
            hashes[row] = (hashes[row] + np.uint64(symbol)) * _MULTIPLIER
        slot = np.int64(hashes[row] >> shift)
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = row
    keys, used = np.empty(len(symbols), np.int64), 0
    for line in range(len(lines) - 1):
        state, before = np.uint64(0), -1
        for end in range(lines[line], lines[line + 1]):
            if end - width >= lines[line]:
                state -= np.uint64(symbols[end - width]) * leaving
            state = (state + np.uint64(symbols[end])) * _MULTIPLIER
            if end + 1 - width < lines[line]:
                continue
            slot = np.int64(state >> shift)
            while table[slot] >= 0 and hashes[table[slot]] != state:
                slot = (slot + 1) & mask
            if before >= 0 and table[slot] >= 0:
                keys[used], used = (first + before) * alphabet + symbols[end], used + 1
            before = table[slot]
    return keys[:used]


@kernel
def _edges(longest: Int32s, fans: UInt8s, parents: Int32s) -> Int32s:
    edges, used = np.empty(fans.sum(), np.int32), 0
    for start in range(len(fans)):
        node, fan = longest[start], int(fans[start])
        for step in range(fan - 1, 0, -1):
            edges[used + step], node = node, parents[node]
        edges[used] = node
        used += fan
    return edges
