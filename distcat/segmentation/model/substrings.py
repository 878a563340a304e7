"""The substrings that may be words, as a trie, and where they occur in a text."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.arrays import Array, Int32s, Int64s, Ints, UInt8s, offsets_of
from distcat.compiled import kernel
from distcat.text.sentences import Sentences, places_among

UNKNOWN = -1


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
        prefixes = np.arange(len(self))
        for start, end in pairwise(self._levels[length:]):
            prefixes[start:end] = prefixes[self.parents[start:end]]
        return prefixes

    def encode(self, lines: Sentences) -> Int32s:
        """The number of each of the text's symbols in the alphabet."""
        return places_among(lines.words, self.alphabet, UNKNOWN)[lines.ids]

    def lattice(self, lines: Sentences) -> Lattice:
        symbols, fans = self.encode(lines), np.empty(len(lines.ids), np.uint8)
        edges = np.empty(len(symbols) * int(self.lengths[-1]), np.int32)
        used = _match(symbols, lines.offsets, self._children, self.lasts, fans, edges)
        return Lattice(lines.offsets, fans, edges[:used].copy())

    def extensions(self, lines: Sentences, length: int) -> Int64s:
        """A key for each occurrence of `length` symbols whose shorter parts are all substrings."""
        lattice = self.lattice(lines)
        is_full = lattice.fans == length - 1
        fits = np.repeat(lines.offsets[1:], lines.lengths) - np.arange(len(is_full)) >= length
        starts = np.flatnonzero(fits[:-1] & is_full[:-1] & is_full[1:])
        ends = offsets_of(lattice.fans)[1:] - 1
        lasts = self.encode(lines)[starts + length - 1]
        return lattice.edges[ends[starts]].astype(np.int64) * len(self.alphabet) + lasts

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
def _match(symbols: Int32s, lines: Int64s, children: Int64s, lasts: Int32s, fans: UInt8s, edges: Int32s) -> int:
    used = 0
    for line in range(len(lines) - 1):
        for start in range(lines[line], lines[line + 1]):
            node, length = symbols[start], 1
            edges[used] = node
            while node != UNKNOWN and start + length < lines[line + 1]:
                wanted, low, high = symbols[start + length], children[node], children[node + 1]
                while low < high:
                    middle = (low + high) >> 1
                    if lasts[middle] < wanted:
                        low = middle + 1
                    else:
                        high = middle
                if low == children[node + 1] or lasts[low] != wanted:
                    break
                node = low
                edges[used + length] = node
                length += 1
            fans[start] = length
            used += length
    return used
