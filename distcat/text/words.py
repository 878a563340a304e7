"""From the strings between spaces to tokens. Each distinct string is split once, however often it occurs."""

import re
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from icu4py.breakers import WordBreaker

from distcat.arrays import Bools, lengths_of
from distcat.text.characters import UNSPACED_LETTER, UNSPACED_SCRIPTS, pattern
from distcat.text.forms import content_of
from distcat.text.sentences import STRING, Sentences, byte_offsets, matching, numbers, some_of, split_on_spaces
from distcat.text.settings import TextSettings
from distcat.text.spelling import prefixes
from distcat.text.strings import buffers, cut_at

_TRAILING = ',.;:!?"”»…'  # no word or URL ends in these
# Soft hyphens, direction marks and word joiners guide layout, and are no part of a word's spelling.
_LAYOUT_MARKS = r"[\xad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]"
# The zero-width space of Thai and Khmer, Tibetan's tsheg, and Ethiopic's wordspace.
_SEPARATORS = r"[\u200b\u0f0b\u0f0c]|(?<!፡)፡(?!፡)"
# In UTF-8, no such script has a letter of under three bytes, nor one among curly quotes and dashes.
_MAY_BE_UNSPACED = re.compile(rb"[\xe0-\xff](?<!\xe2(?=\x80))")
_TONE_LETTERS = r"\u02c2-\u02ff\ua700-\ua721\ua789\ua78a"


@cache
def _tokens(word_characters: str) -> regex.Pattern:
    own = "".join(rf"\U{ord(character):08x}" for character in word_characters)
    letter = rf"[[[\p{{L}}\p{{M}}\p{{N}}\p{{Pc}}\p{{Word_Break=ALetter}}{_TONE_LETTERS}]--{UNSPACED_LETTER}]{own}]"
    inner = (
        r"[-‐‑'’‘`´\u200c\u200d]"
        r"|(?<=[\p{L}\p{M}])[.:·‧](?=\p{L})"
        r"|(?<=\d)[.,:٫٬．](?=\d)"
        r'|(?<=\p{Hebrew})["״](?=\p{Hebrew})'
    )
    word = rf"{letter}++(?:(?:{inner}){letter}++)*+(?:[\u200c\u200d]|(?<=\p{{Hebrew}})')?"
    in_url = rf"(?:(?<=[/=_]){UNSPACED_LETTER}++|[[\w!-~]--[<>\"()\[\]]--{UNSPACED_LETTER}]|\([\w!-'*-~]*+\)|\[\d*\])"
    start = r"(?:[a-zA-Z][a-zA-Z0-9+]{1,15}://|(?i:www)\.(?=\w)|(?:[a-z0-9-]{1,63}+\.){1,5}[a-z]{2,6}/)"
    url = rf"{start}{in_url}*(?<![.,;:!?'*])"
    name = rf"[\w--{UNSPACED_LETTER}]"
    address = rf"(?:mailto:)?{name}[{name}.+%'\-]{{0,63}}+@[{name}\-]++(?:\.[{name}\-]++)+"
    tag = rf"(?<!{name})(?:[#＃](?=\d*+[\p{{L}}_])\w++|@{name}++)"
    marks = r"\.{2,}|-{2,}|[!?]{2,}|…+|፡፡|::|``|''|\p{Regional_Indicator}{2}"  # \X is slow on flags
    return pattern(rf"\n|{url}|{address}|{tag}|{word}|(?:{UNSPACED_LETTER}\p{{M}}*+)++|{marks}|(?=\S)\X")


def _by_rules(word_characters: str, lines: str) -> str:
    lines = pattern(_SEPARATORS).sub(" ", pattern(_LAYOUT_MARKS).sub("", lines))
    return " ".join(_tokens(word_characters).findall(lines))


def _by_dictionary(lines: str) -> str:
    return " ".join(WordBreaker(lines, "und"))


def _refined(parts: Sentences, chosen: Bools, split: Callable[[str], str]) -> Sentences:
    """`split` gets the chosen words, one a line, and puts spaces into them."""
    if not len(rows := chosen.nonzero()[0]):
        return parts
    lines = pa.array(split("\n".join([*some_of(parts.words, rows), ""])).split("\n")[:-1], STRING)
    return parts.expanded(split_on_spaces(pc.replace_with_mask(parts.words, chosen, lines)))[0]


def _without_trailing_marks(strings: pa.Array, marks: str) -> Sentences:
    """Each string as its body and the marks after it. Most bodies are then plain words, which need no more work."""
    starts, content = buffers(strings)
    edges = starts.repeat(2)
    edges[1:-1:2] += lengths_of(byte_offsets(pc.utf8_rtrim(strings, marks)))
    edges[-1] += 1  # so that the end is kept
    kept = (edges[1:] > edges[:-1]).nonzero()[0]
    encoded = cut_at(content, edges[kept]).dictionary_encode()
    return Sentences(encoded.dictionary, numbers(encoded.indices), kept.searchsorted(np.arange(0, len(edges), 2)))


def split_words(spaced: Sentences, settings: TextSettings) -> tuple[Sentences, Bools]:
    """The tokens of text that was split at white space, and which of them follow a space."""
    own = settings.word_characters
    parts = _without_trailing_marks(spaced.words, "".join(set(_TRAILING) - set(own)))
    is_plain = numbers(pc.utf8_is_alpha(parts.words)) | (lengths_of(byte_offsets(parts.words)) == 1)
    if may_be_unspaced := bool(_MAY_BE_UNSPACED.search(content_of(parts.words))):
        is_plain &= ~matching(
            parts.words, f"[{UNSPACED_SCRIPTS}]", is_plain & ~numbers(pc.string_is_ascii(parts.words))
        )
    parts = _refined(parts, ~is_plain, partial(_by_rules, own))
    if may_be_unspaced and settings.tokenizer != "spaced":
        is_long = numbers(pc.utf8_length(parts.words)) > 1
        among = is_long & ~numbers(pc.string_is_ascii(prefixes(parts.words, 1)))
        parts = _refined(parts, matching(parts.words, f"^[{UNSPACED_SCRIPTS}ー].", among), _by_dictionary)
    tokens, starts = spaced.expanded(parts)
    follows_space = np.zeros(len(tokens.ids) + 1, bool)
    follows_space[starts] = True
    return tokens, follows_space
