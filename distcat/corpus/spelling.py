"""What a word's letters show, for whole arrays of words at once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array

CAPITAL, DIGIT, HYPHEN, SYMBOLS = 1, 2, 4, 8
SHAPES = 16


def shapes(words: pa.Array) -> Array:
    """Each word's flags: starts with a capital, has a digit, has a hyphen, has neither letters nor digits."""

    def flags(matches: pa.Array) -> Array:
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
