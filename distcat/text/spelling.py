"""What a word's letters show, for whole arrays of words at once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int64s, UInt8s
from distcat.text.sentences import STRING, large, matching, numbers, text
from distcat.text.strings import cut_at

CAPITAL, DIGIT, HYPHEN, SYMBOLS = 1, 2, 4, 8
SHAPES = 16


def shapes(words: pa.Array) -> UInt8s:
    """Each word's flags: starts with a capital, has a digit, has a hyphen, has neither letters nor digits."""
    flags = numbers(pc.utf8_is_upper(initials := prefixes(words, 1))) * np.uint8(CAPITAL)
    if np.count_nonzero(is_odd := ~numbers(pc.utf8_is_alpha(words))):
        flags[matching(words, r"\p{Nd}", is_odd)] |= DIGIT
        flags[numbers(pc.match_substring(words, "-"))] |= HYPHEN
        flags[matching(words, r"^[^\pL\pN]*$", ~numbers(pc.utf8_is_alnum(initials)))] |= SYMBOLS
    return flags


def suffixes(words: pa.Array, length: int) -> pa.Array:
    """The last characters of each word; all of a shorter one."""
    return pc.utf8_slice_codeunits(words, -length) if length else prefixes(words, 0)


def prefixes(words: pa.Array, length: int) -> pa.Array:
    return pc.utf8_slice_codeunits(words, 0, length)


def endings(forms: pa.Array, flags: UInt8s, length: int) -> pa.Array:
    """A key for each lower-case form: a letter for its shape, then its suffix."""
    letters = cut_at(flags.astype(np.uint8) + ord("a"), np.arange(len(flags) + 1))
    keys = pc.binary_join_element_wise(letters, large(suffixes(forms, length)), text(""))
    return keys if forms.type == STRING else keys.cast(forms.type)


class EndingIndex:
    """Of keys as `endings` writes them, with suffixes of up to `longest` characters."""

    def __init__(self, keys: pa.Array, longest: int) -> None:
        self._places = {key: place for place, key in reversed(list(enumerate(keys.to_pylist())))}
        self._longest = longest

    def __call__(self, forms: pa.Array, flags: UInt8s) -> Int64s:
        """For each form, the index of its longest ending among the keys, or -1."""
        distinct = endings(forms, flags, self._longest).dictionary_encode()
        return np.array(list(map(self._place, distinct.dictionary.to_pylist())), np.int64)[numbers(distinct.indices)]

    def _place(self, key: str) -> int:
        while (place := self._places.get(key, -1)) < 0 and len(key) > 1:
            key = key[0] + key[2:]
        return place
