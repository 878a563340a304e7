"""The substrings of a list of words, and which of them lie on each side of each place in a word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from distcat.arrays import Array, Bools, Int32s, Int64s, Ints, rows_of
from distcat.segmentation.model.substrings import UNKNOWN, Substrings
from distcat.text.sentences import Sentences

LONGEST = 14  # symbols in a morph that is remembered; a longer stem is spelt out each time
_ALL_KEPT, _FEW = 2, 20_000  # a string that occurs once is kept if it is this short, or its length has so few
_WORDS_AT_ONCE = 4000


def batches_of(words: Sentences) -> list[Sentences]:
    return [
        words.take(np.arange(start, min(start + _WORDS_AT_ONCE, len(words))))
        for start in range(0, len(words), _WORDS_AT_ONCE)
    ]


def substrings_of(words: Sentences) -> Substrings:
    """The words' dictionary is sorted, and all in use."""
    size, places = len(words.words), np.arange(len(words.ids))
    room, nodes = words.offsets[1:][rows_of(words.offsets)] - places, words.ids.astype(np.int64)
    found = Substrings(
        words.words, np.full(size, -1, np.int32), np.arange(size, dtype=np.int32), np.bincount(nodes, minlength=size)
    )
    for length in range(2, LONGEST + 1):
        # Each part of a substring must be one too.
        goes_on = (room[places] >= length) & (np.diff(places, append=-1) == 1)
        places, keys = places[goes_on], nodes[goes_on] * size + words.ids[places[goes_on] + length - 1]
        keys, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        if not (kept := counts > (length > _ALL_KEPT and len(keys) > _FEW)).any():
            break
        places, nodes = places[kept[which]], (np.cumsum(kept) + len(found) - 1)[which[kept[which]]]
        found = found.extended(keys[kept], counts[kept])
    return found


@dataclass(frozen=True)
class Places:
    """A place is the gap before a symbol. A table by substring has a last row for UNKNOWN."""

    offsets: Int64s  # of the words
    grams: Int32s  # (places, LONGEST + 2): the substring of each length that starts there, or UNKNOWN

    @classmethod
    def of(cls, words: Sentences, substrings: Substrings) -> "Places":
        _, fans, edges = substrings.lattice(words)
        grams = np.full((len(fans), LONGEST + 2), UNKNOWN, np.int32)
        grams[:, 1:][np.arange(LONGEST + 1) < fans[:, None]] = edges
        return cls(words.offsets, grams)

    def __len__(self) -> int:
        return len(self.grams)

    @cached_property
    def words(self) -> Int64s:
        return rows_of(self.offsets)

    @cached_property
    def before(self) -> Int64s:
        """How many of its word's symbols are before each place."""
        return np.arange(len(self)) - self.offsets[self.words]

    @cached_property
    def after(self) -> Int64s:
        return self.offsets[self.words + 1] - np.arange(len(self))

    @cached_property
    def is_start(self) -> Bools:
        return self.before == 0

    def around(self, left: int | Ints, right: int | Ints) -> Int32s:
        """The substring of so many symbols on each side of each place. A column of numbers gives a row for each."""
        cells = (np.arange(len(self)) - left) * self.grams.shape[1] + np.minimum(left + right, LONGEST + 1)
        return self.grams.take(cells * ((left <= self.before) & (right <= self.after)))

    def shifted(self, values: Array, steps: Ints) -> Array:
        """For a column of steps, the value so many places further on: 1 at either end of the word, and 0 beyond."""
        room = np.where(steps > 0, self.after - steps, self.before + steps)
        return np.where(room > 0, values.take(np.arange(len(self)) + steps, mode="clip"), room == 0)

    def summed(self, values: Array) -> Array:
        """Over each place and those before it in its word."""
        sums = np.append(0, np.cumsum(values, dtype=np.float64))
        return sums[1:] - sums[self.offsets[self.words]]

    def pieces(self, is_cut: Bools) -> tuple[Int64s, Int64s]:
        """How far each place is from the last cut before it, and from the next one after it."""
        is_cut = is_cut | self.is_start
        cuts, passed = np.concatenate((is_cut.nonzero()[0], [len(self)])), is_cut.cumsum()
        here = np.arange(len(self))
        return np.minimum(here - cuts[np.maximum(passed - is_cut - 1, 0)], self.before), cuts[passed] - here
