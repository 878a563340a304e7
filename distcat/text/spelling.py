"""What a word's letters show, for whole arrays of words at once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int64s, UInt8s
from distcat.text.sentences import places_among

CAPITAL, DIGIT, HYPHEN, SYMBOLS = 1, 2, 4, 8
SHAPES = 16


def shapes(words: pa.Array) -> UInt8s:
    """Each word's flags: starts with a capital, has a digit, has a hyphen, has neither letters nor digits."""

    def flags(matches: pa.Array) -> UInt8s:
        return matches.to_numpy(zero_copy_only=False).astype(np.uint8)

    return (
        CAPITAL * flags(pc.utf8_is_upper(prefixes(words, 1)))
        | DIGIT * flags(pc.match_substring_regex(words, r"\p{Nd}"))
        | HYPHEN * flags(pc.match_substring(words, "-"))
        | SYMBOLS * flags(pc.invert(pc.match_substring_regex(words, r"[\pL\pN]")))
    )


def suffixes(words: pa.Array, length: int) -> pa.Array:
    """The last characters of each word; all of a shorter one."""
    return pc.utf8_slice_codeunits(words, -length) if length else prefixes(words, 0)


def prefixes(words: pa.Array, length: int) -> pa.Array:
    return pc.utf8_slice_codeunits(words, 0, length)


def endings(forms: pa.Array, flags: UInt8s, length: int) -> pa.Array:
    """A key for each lower-case form: a letter for its shape, then its suffix."""
    letters = pa.array(list("abcdefghijklmnop"), forms.type).take(flags)
    return pc.binary_join_element_wise(letters, suffixes(forms, length), pa.scalar("", forms.type))


def longest_ending(keys: pa.Array, forms: pa.Array, flags: UInt8s, longest: int) -> Int64s:
    """For each form, the index of its longest ending among the keys, or -1."""
    found, unmatched = np.full(len(forms), -1), np.arange(len(forms))
    for length in range(longest, -1, -1):
        found[unmatched] = places_among(endings(forms.take(unmatched), flags[unmatched], length), keys)
        unmatched = unmatched[found[unmatched] < 0]
    return found
