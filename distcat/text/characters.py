"""What a character can tell about the edges of words and sentences, from its Unicode properties."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from distcat.arrays import Int32s
from distcat.text.sentences import FEW_WORDS, numbers

# Scripts without spaces between words, for which ICU has a dictionary. Arrow's patterns can use this too.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED_LETTER = rf"[[[{UNSPACED_SCRIPTS}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]\u30fc\uff70\uff9e\uff9f]"
STOPS = r"\p{Sentence_Terminal}\u037e\u0f0d\u0f0e"  # with Greek's question mark and Tibetan's shad

UPPER, LOWER, LETTER, DIGIT, UNSPACED, WIDE = (1 << bit for bit in range(6))
STOP, PERIOD, ELLIPSIS, COMMA, DASH = (1 << bit for bit in range(6, 11))
OPENS, CLOSES, QUOTE, OPENING_QUOTE, CLOSING_QUOTE, QUOTATIVE = (1 << bit for bit in range(11, 17))
# Some scripts borrow an ASCII mark for a stop. A letter's bit, moved up by BORROWED, is that of its mark.
BORROWERS, BORROWED = 7 << 17, 3
ASCII, ABBREVIATION, UNIT, INITIAL, OPENER, SHORT = (1 << bit for bit in range(23, 29))
WORD = LETTER | DIGIT

_CLASSES = {
    UPPER: r"\p{Sentence_Break=Upper}",
    LOWER: r"\p{Sentence_Break=Lower}",
    LETTER: r"[\p{L}\p{M}]",
    DIGIT: r"\p{N}",
    UNSPACED: UNSPACED_LETTER,
    WIDE: r"[\u3001-\u303f\uff01-\uff65]",
    STOP: rf"[[{STOPS}]--[.\u2024]]",
    PERIOD: r"[.\u2024]",
    ELLIPSIS: "…",
    COMMA: r"[[\p{Sentence_Break=SContinue};؛；]--[\p{Pd}\u037e]]",
    DASH: r"\p{Pd}",
    OPENS: r"[\p{Ps}¿¡]",
    CLOSES: r"[\p{Pe}\p{Emoji_Presentation}]",
    QUOTE: r"""[\p{Pi}\p{Pf}"'`＂]""",
    OPENING_QUOTE: r"\p{Pi}",
    CLOSING_QUOTE: r"\p{Pf}",
    QUOTATIVE: "[とっ]",  # Japanese goes on from a quotation with these
    1 << 17: r"\p{Greek}",
    1 << 20: ";",
    1 << 18: r"[\p{Armenian}\p{Ethiopic}]",
    1 << 21: ":",
    1 << 19: r"[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}]",
    1 << 22: r"\|",
    ASCII: r"\p{ASCII}",
}


@cache
def pattern(source: str) -> regex.Pattern:
    """Compiled on first use, so that tokenised text pays for none."""
    return regex.compile(source, regex.VERSION1)


@cache
def character_flags(character: str) -> int:
    return sum(flag for flag, members in _CLASSES.items() if pattern(members).match(character))


def first_flags(strings: pa.Array) -> Int32s:
    """Those of each string's first character."""
    if len(strings) <= FEW_WORDS:
        return np.array([character_flags(string[:1]) for string in strings.to_pylist()], np.int32)
    return _flags_of(pc.utf8_slice_codeunits(strings, 0, 1))


def last_flags(strings: pa.Array) -> Int32s:
    return _flags_of(pc.utf8_slice_codeunits(strings, -1))


def _flags_of(characters: pa.Array) -> Int32s:
    encoded = characters.dictionary_encode()
    return np.array(list(map(character_flags, encoded.dictionary.to_pylist())), np.int32)[numbers(encoded.indices)]
