"""Prose as release 0.2 split it. The models that it stored go on reading so; change nothing here."""

from functools import cache
from typing import Any

import pyarrow as pa
import regex
from icu4py.breakers import SentenceBreaker, WordBreaker

from distcat.text.sentences import STRING, Sentences, split_on_spaces
from distcat.text.settings import TextSettings

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_OR_WIDE = rf"[{_UNSPACED}\u3001-\u303f\u30fc\uff01-\uff65]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_WRAP_WITHOUT_SPACE = regex.compile(rf"(?<={_UNSPACED_OR_WIDE})[^\S\n]*\n[^\S\n]*(?={_UNSPACED_OR_WIDE})")
_WRAP_AT_HYPHEN = regex.compile(r"(?<=\w[-\xad])[^\S\n]*\n[^\S\n]*(?=\w)")
_WRAP = regex.compile(r"(?<=\S[^\S\n]*)\n(?=[^\S\n]*\S)")
# An initial, or a capital and consonants as in Dr, Mrs and Sr, seldom ends a sentence.
_ABBREVIATION = regex.compile(r"(?r)(?<!\w)(?:\p{Lu}[bcdfghjklmnpqrstvwxz]{0,2}|Prof)\.[^\S\n]+\Z")
# Soft hyphens, direction marks and word joiners guide layout, and are no part of a word's spelling.
_LAYOUT_MARKS = regex.compile(r"[\xad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")
_BREAK = "\0"


def prose_sentences(prose: str, settings: TextSettings) -> list[str]:
    """The sentences, each with the white space that follows it."""
    if settings.unwrap:
        prose = _WRAP.sub(" ", _WRAP_AT_HYPHEN.sub("", _WRAP_WITHOUT_SPACE.sub("", prose)))
    sentences: list[list[str]] = []
    continues = False
    for part in SentenceBreaker(prose, "und"):
        if continues or (sentences and part.isspace()):
            sentences[-1].append(part)
        elif not part.isspace():
            sentences.append([part])
        continues = bool(_ABBREVIATION.match(part))
    return ["".join(parts) for parts in sentences]


@cache
def _false_breaks(word_characters: str) -> Any:
    """Where Unicode breaks a word that we keep whole: at an inner hyphen, or a mark that the user calls a letter."""
    pattern = rf"(?<={_LETTER}){_BREAK}(?=[-‐]{_BREAK}{_LETTER})|(?<={_LETTER}{_BREAK}[-‐]){_BREAK}(?={_LETTER})"
    if word_characters:
        mark = "[" + "".join(rf"\U{ord(character):08x}" for character in word_characters) + "]"
        pattern += rf"|(?<={mark}){_BREAK}(?={mark}|{_LETTER})|(?<={_LETTER}){_BREAK}(?={mark})"
    return regex.compile(pattern, regex.VERSION1)


def split_prose(sentences: list[str], settings: TextSettings) -> Sentences:
    rejoin = _false_breaks(settings.word_characters)
    marks = regex.compile(f"[{regex.escape('-‐' + settings.word_characters)}]", regex.VERSION0)

    def spaced(sentence: str) -> str:
        if not sentence.isascii():
            sentence = _LAYOUT_MARKS.sub("", sentence).replace("\u200b", " ")  # the zero-width space of Thai and Khmer
        broken = _BREAK.join(WordBreaker(sentence, "und"))
        return (rejoin.sub("", broken) if marks.search(sentence) else broken).replace(_BREAK, " ")

    return split_on_spaces(pa.array(map(spaced, sentences), STRING))
