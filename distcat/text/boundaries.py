"""Where sentences end, among the tokens of a passage."""

import unicodedata
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Int32s, Int64s, Ints, UInt8s
from distcat.compiled import kernel
from distcat.text.characters import (
    ABBREVIATION,
    ASCII,
    BORROWED,
    BORROWERS,
    CLOSES,
    CLOSING_QUOTE,
    COMMA,
    DASH,
    DIGIT,
    ELLIPSIS,
    INITIAL,
    LETTER,
    LOWER,
    OPENER,
    OPENING_QUOTE,
    OPENS,
    PERIOD,
    QUOTATIVE,
    QUOTE,
    SHORT,
    STOP,
    UNIT,
    UNSPACED,
    UPPER,
    WORD,
    character_flags,
    first_flags,
    pattern,
)  # fmt: skip
from distcat.text.languages import ORDINAL, icu_abbreviations, moses_abbreviations
from distcat.text.sentences import STRING, Index, Sentences, numbers, some_of, text, unified
from distcat.text.settings import TextSettings

_STARTS, _JOINS = 1, 2  # a token starts a sentence, or is a full stop that belongs to the word before it
_SHORT_WORD, _LONGEST_ABBREVIATION = 4, 12
_LONGEST_ASIDE = 40  # tokens; a bracket that stays open longer was never closed
_ENDING, _FULL_STOP = STOP | PERIOD | ELLIPSIS, PERIOD | ASCII

# What looks abbreviated in any language: an initial, a title such as Dr or Mrs, letters with stops between them, and
# Thai, which has no other use for a full stop. Lower-case consonants may be a unit, as in "5 km."
_CONSONANT = "[bcdfghjklmnpqrstvwxz]"
_SHAPES = (
    rf"(?P<abbreviation>\p{{Lu}}{_CONSONANT}{{0,2}}|Prof|(?:\p{{L}}{{1,2}}\.)+\p{{L}}{{1,2}}|(?:\p{{Lu}}\.?-)+\p{{Lu}}"
    rf"|\p{{Thai}}+|[\p{{Lo}}--\p{{Hangul}}--\p{{Han}}--\p{{Hiragana}}--\p{{Katakana}}])|(?P<unit>{_CONSONANT}{{1,4}})"
)


def split_sentences(tokens: Sentences, follows_space: Bools, settings: TextSettings) -> tuple[Sentences, Int64s]:
    """From passages to sentences, none of them empty; and the first token of each passage."""
    marks = np.zeros(len(tokens.ids) + 1, np.uint8)
    marks[-1] = _STARTS
    _mark(tokens.offsets, _word_flags(tokens, settings)[tokens.ids], follows_space, marks)
    offsets, stops = (marks == _STARTS).nonzero()[0], (marks == _JOINS).nonzero()[0]
    if not len(stops):
        return Sentences(tokens.words, tokens.ids, offsets), tokens.offsets
    abbreviated, which = np.unique(tokens.ids[stops - 1], return_inverse=True)
    with_stops = pc.binary_join_element_wise(tokens.words.take(abbreviated), text("."), text(""))
    words, (_, renumbered) = unified([tokens.words, with_stops])
    ids = tokens.ids.copy()
    ids[stops - 1] = renumbered[which]
    sentences = Sentences(words, ids, offsets).keep_tokens(marks[:-1] != _JOINS)
    return sentences, tokens.offsets - np.searchsorted(stops, tokens.offsets)


@lru_cache(64)
def _index_of(words: tuple[str, ...]) -> Index:
    return Index(pa.array(words, STRING))


def _word_flags(tokens: Sentences, settings: TextSettings) -> Int32s:
    words = tokens.words
    flags, lengths = first_flags(words), numbers(pc.utf8_length(words))
    for index in ((flags & WORD == 0) & (lengths > 1)).nonzero()[0]:
        flags[index] = _long_mark_flags(words[index].as_py(), flags[index])
    is_word = flags & WORD > 0
    flags[is_word & (lengths <= _SHORT_WORD)] |= SHORT
    flags[(flags & LETTER > 0) & (lengths == 1)] |= INITIAL
    if settings.openers:
        flags[_index_of(settings.openers)(words) >= 0] |= OPENER

    is_dotted = np.zeros(len(words), bool)
    is_dotted[tokens.ids[:-1][(flags & _FULL_STOP == _FULL_STOP)[tokens.ids[1:]]]] = True
    if len(dotted := (is_dotted & is_word & (lengths <= _LONGEST_ABBREVIATION)).nonzero()[0]):
        flags[dotted] |= _abbreviation_flags(some_of(words, dotted), settings)
    return flags


def _long_mark_flags(mark: str, first: int) -> int:
    if mark == "፡፡":
        return STOP
    if mark[0] in "#@":
        return LETTER
    if letter := pattern(r"\p{L}").search(mark):  # as in 'ama
        return character_flags(letter[0])
    return first ^ (PERIOD | ELLIPSIS) if first & PERIOD else first


def _abbreviation_flags(words: list[str], settings: TextSettings) -> Int32s:
    words = [unicodedata.normalize("NFC", word) for word in words]
    known, shape = set(settings.abbreviations), pattern(_SHAPES).fullmatch
    if settings.language:
        known |= moses_abbreviations(settings.language) | icu_abbreviations(settings.language, words)

    def flag(word: str) -> int:
        if word in known or word.lower() in known or (ORDINAL in known and len(word) <= 2 and word.isdigit()):
            kind = ABBREVIATION
        else:
            kind = 0 if not (found := shape(word)) else ABBREVIATION if found.lastgroup == "abbreviation" else UNIT
        return kind | INITIAL * bool(kind and "." in word)

    return np.array(list(map(flag, words)), np.int32)


@kernel
def _mark(offsets: Ints, flags: Int32s, follows_space: Bools, marks: UInt8s) -> None:
    for passage in range(len(offsets) - 1):
        start, end = offsets[passage], offsets[passage + 1]
        if start < end:
            marks[start] = _STARTS
        first_word = last_word = 0  # their flags, in this sentence
        aside = -1  # where a bracket opened in the middle of it
        is_quoted = False  # by straight quotes
        place = start
        while place < end:
            flag, after = flags[place], place + 1
            if flag & WORD:
                first_word, last_word = first_word or flag, flag
            elif flag & OPENS and flag & ASCII and first_word:
                aside = place
            elif flag & CLOSES:
                aside = -1
            elif flag & QUOTE:
                is_quoted = not is_quoted
            elif flag & _ENDING or flag & (last_word & BORROWERS) << BORROWED:
                after, is_quoted = _past_closers(flags, follows_space, place, end, is_quoted)
                is_period = flag & PERIOD and place > start and not follows_space[place] and flags[place - 1] & WORD
                is_abbreviated = is_period and _is_abbreviated(flags, place, start, end)
                is_aside = aside >= 0 and place - aside < _LONGEST_ASIDE and _is_closed(flags, place, end)
                if after == end:
                    break
                if (
                    first_word
                    and not is_aside
                    and _ends(flags, follows_space, place, after, end, is_abbreviated, first_word)
                ):
                    marks[after], start, first_word, last_word, aside = _STARTS, after, 0, 0, -1
                else:
                    if is_abbreviated or (is_period and flags[place - 1] & SHORT and after == place + 1):
                        marks[place] = _JOINS
                    for closer in range(place, after):
                        aside = -1 if flags[closer] & CLOSES else aside
            place = after


@kernel
def _is_closed(flags: Int32s, place: int, end: int) -> bool:
    """Whether a bracket closes soon."""
    for later in range(place, min(end, place + _LONGEST_ASIDE)):
        if flags[later] & (OPENS | CLOSES):
            return flags[later] & CLOSES != 0
    return False


@kernel
def _past_closers(flags: Int32s, follows_space: Bools, place: int, end: int, is_quoted: bool) -> tuple[int, bool]:
    """The first token after a stop and all that goes with it: more stops, closing marks and footnotes such as [1]."""
    place += 1
    while place < end:
        flag, is_apart = flags[place], follows_space[place]
        if flag & QUOTE:
            is_followed = place + 1 < end and not follows_space[place + 1]
            is_followed = is_followed and not flags[place + 1] & (_ENDING | COMMA | CLOSES)
            if is_apart == is_followed:  # the spaces tell, whichever way a language turns its quotes
                closes = not is_apart
            else:
                closes = flag & CLOSING_QUOTE != 0 or (is_quoted and not flag & OPENING_QUOTE)
            if not closes and place + 1 < end:
                break
            is_quoted = False
        elif flag & OPENS and flag & ASCII and not is_apart and place + 2 < end and flags[place + 1] & DIGIT:
            if not flags[place + 2] & CLOSES:
                break
            place += 2
        elif not flag & (CLOSES | STOP | PERIOD) and (is_apart or not flag & ELLIPSIS):
            break
        place += 1
    return place, is_quoted


@kernel
def _is_abbreviated(flags: Int32s, stop: int, start: int, end: int) -> bool:
    word, before = flags[stop - 1], flags[stop - 2] if stop - 2 >= start else 0
    if word & ABBREVIATION or (word & UNIT and not before & DIGIT) or (word & DIGIT and stop - 1 == start):
        return True
    is_paired = stop + 2 < end and flags[stop + 1] & INITIAL and flags[stop + 2] & PERIOD  # as in z. B.
    return bool(word & INITIAL and not word & UNSPACED and (is_paired or before & PERIOD))


@kernel
def _ends(
    flags: Int32s, follows_space: Bools, stop: int, after: int, end: int, is_abbreviated: bool, first_word: int
) -> bool:
    """Whether a sentence starts at `after`."""
    flag, place = flags[stop], after
    while place + 1 < end and place < after + 4 and flags[place] & (OPENS | QUOTE | DASH):
        place += 1
    following, is_enclosed = flags[place], flags[after - 1] & (QUOTE | CLOSES) != 0
    if following & COMMA or (is_enclosed and flags[after] & QUOTATIVE):
        return False
    if flag & STOP and not flag & ASCII:
        return True
    if is_abbreviated:
        # A title stands before a name, whatever the name; so does an item's number before its text.
        is_title = flags[stop - 1] & (UPPER | INITIAL) == UPPER or (first_word & DIGIT and flags[stop - 1] & DIGIT)
        is_initial = following & INITIAL and place + 1 < end and flags[place + 1] & PERIOD
        return bool(following & OPENER and not is_title and not is_initial)
    if not follows_space[after]:
        return bool(following & UNSPACED and not flag & ELLIPSIS) or bool(flag & STOP and following & UPPER)
    if flag & ELLIPSIS:
        return following & UPPER != 0
    if following & LOWER:  # only text that does without capitals
        return first_word & LOWER != 0 and not is_enclosed
    is_label = flag & PERIOD and flags[stop - 1] & SHORT and flags[stop - 1] & (UPPER | LOWER)  # as in Fig. 3
    return not (is_label and flags[after] & DIGIT and not is_enclosed)
