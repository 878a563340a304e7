"""From text to tokens: by white space, or by Unicode's rules for prose."""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from icu4py.breakers import SentenceBreaker, WordBreaker

from distcat.arrays import Ints
from distcat.text.sentences import STRING, Sentences, numbers
from distcat.text.settings import TextSettings, Tokenizer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_OR_WIDE = rf"[{_UNSPACED}\u3001-\u303f\u30fc\uff01-\uff65]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"

_ATTACHED = regex.compile(
    rf"[\p{{L}}\p{{M}}](?:[,;!?،؟।]+(?!\S)|[，。、！？])|(?:\p{{Ll}}|\p{{Lo}}){{3}}\.(?!\S)|[{_UNSPACED}]{{20}}"
)
_SET_OFF = regex.compile(r"(?<!\S)[,.;!?،؟।，。、！？]+(?!\S)")
_WRAP_WITHOUT_SPACE = regex.compile(rf"(?<={_UNSPACED_OR_WIDE})[^\S\n]*\n[^\S\n]*(?={_UNSPACED_OR_WIDE})")
_WRAP_AT_HYPHEN = regex.compile(r"(?<=\w[-\xad])[^\S\n]*\n[^\S\n]*(?=\w)")
_WRAP = regex.compile(r"(?<=\S[^\S\n]*)\n(?=[^\S\n]*\S)")
# An initial, or a capital and consonants as in Dr, Mrs and Sr, seldom ends a sentence.
_ABBREVIATION = regex.compile(r"(?r)(?<!\w)(?:\p{Lu}[bcdfghjklmnpqrstvwxz]{0,2}|Prof)\.[^\S\n]+\Z")
# Soft hyphens, direction marks and word joiners guide layout, and are no part of a word's spelling.
_LAYOUT_MARKS = regex.compile(r"[\xad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")
_BREAK = "\0"


def choose_tokenizer(sample: str) -> Tokenizer:
    """Text whose punctuation mostly touches its words is prose."""
    return "unicode" if len(_ATTACHED.findall(sample)) > len(_SET_OFF.findall(sample)) else "whitespace"


def split_on_spaces(lines: pa.Array) -> Sentences:
    return Sentences.from_lists(pc.utf8_split_whitespace(lines))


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


def normalise(sentences: Sentences, settings: TextSettings) -> Sentences:
    """The forms that a model knows words by. The tokens stay as many, in the same places."""
    words = sentences.words
    if settings.fold_case:
        words = pc.utf8_lower(words)
    if not pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        words = pc.utf8_normalize(words, "NFC")
    return sentences.respelt(words)


def tokenise(column: pa.Array, settings: TextSettings) -> tuple[Sentences, Ints]:
    """A column of text or of token lists as sentences, and how many each row gave: at least one, maybe empty."""
    if column.type != STRING:
        return Sentences.from_lists(column), np.ones(len(column), int)
    texts = column.fill_null("")
    content = (texts.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    if settings.tokenizer != "unicode" and not any(mark.encode() in content for mark in "\n\r\ufeff"):
        return split_on_spaces(texts), np.ones(len(texts), int)  # the usual case, in one pass
    texts = pc.replace_substring(texts, "\ufeff", "")
    texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
    if settings.tokenizer == "unicode":
        each = [prose_sentences(prose, settings) or [""] for prose in texts.to_pylist()]
        return split_prose([one for some in each for one in some], settings), np.array(list(map(len, each)), int)
    lines = pc.split_pattern(pc.utf8_rtrim_whitespace(texts), "\n")
    return split_on_spaces(lines.flatten()), numbers(pc.list_value_length(lines))
