"""What a word's letters show, for whole arrays of words at once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int64s, UInt8s
from distcat.text.sentences import Index, matching, numbers
from distcat.text.strings import cut_at

CAPITAL, DIGIT, HYPHEN, SYMBOLS = 1, 2, 4, 8
SHAPES = 16


def shapes(words: pa.Array) -> UInt8s:
    """Each word's flags: starts with a capital, has a digit, has a hyphen, has neither letters nor digits."""
    initials = prefixes(words, 1)
    return (
        CAPITAL * numbers(pc.utf8_is_upper(initials))
        | DIGIT * matching(words, r"\p{Nd}", ~numbers(pc.utf8_is_alpha(words)))
        | HYPHEN * numbers(pc.match_substring(words, "-"))
        | SYMBOLS * matching(words, r"^[^\pL\pN]*$", ~numbers(pc.utf8_is_alnum(initials)))
    ).astype(np.uint8)


def suffixes(words: pa.Array, length: int) -> pa.Array:
    """The last characters of each word; all of a shorter one."""
    return pc.utf8_slice_codeunits(words, -length) if length else prefixes(words, 0)


def prefixes(words: pa.Array, length: int) -> pa.Array:
    return pc.utf8_slice_codeunits(words, 0, length)


def endings(forms: pa.Array, flags: UInt8s, length: int) -> pa.Array:
    """A key for each lower-case form: a letter for its shape, then its suffix."""
    letters = cut_at(flags.astype(np.uint8) + ord("a"), np.arange(len(flags) + 1)).cast(forms.type)
    return pc.binary_join_element_wise(letters, suffixes(forms, length), pa.scalar("", forms.type))


def longest_ending(keys: Index, forms: pa.Array, flags: UInt8s, longest: int) -> Int64s:
    """For each form, the index of its longest ending among the keys, or -1."""
    found, unmatched = np.full(len(forms), -1), np.arange(len(forms))
    for length in range(longest, -1, -1):
        if len(unmatched):
            rest = forms if len(unmatched) == len(forms) else forms.take(unmatched)
            found[unmatched] = keys(endings(rest, flags[unmatched], length))
            unmatched = unmatched[found[unmatched] < 0]
    return found
