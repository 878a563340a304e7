"""Which line breaks end a sentence, and which only wrap a paragraph. Each paragraph is judged by its own lines."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Int32s, Int64s, Ints
from distcat.text import characters as ch
from distcat.text.characters import first_flags, last_flags
from distcat.text.forms import content_of
from distcat.text.sentences import STRING, numbers, text
from distcat.text.settings import TextSettings
from distcat.text.strings import buffers, cut_at

_CLOSERS, _OPENERS = "\"'”’“»«)]」』） \xa0\u202f", "\"'“‘„«»([¿¡"
_INNER_STOP = r"[^ .A-Z]{4}[.?!؟۔।։።] |[。！？]"
_NEIGHBOURS = 3  # the lines on each side that show the width
_FULL, _SHORT = 0.9, 0.6  # of the width, with the next line's first word added
_MOST_LINES = 5  # of one sentence, that count as evidence; a transcript without stops has many more
_LEAST_WIDTH = 30  # without stops, lines that are alike but shorter than this are a list or a poem

# Evidence that a paragraph is wrapped, roughly in log odds: from each break, and from the paragraph's end.
_IS_FULL, _HAS_ROOM, _AFTER_STOP, _BEFORE_CAPITAL, _BEFORE_LOWER = 1.0, -2.5, -1.5, -1.2, 3.5
_IS_NARROW, _STOPS_WITHIN, _HAS_LAST_STOP, _LACKS_LAST_STOP = -0.4, 1.5, 1.0, -4.0


def passages_of(texts: pa.Array, settings: TextSettings) -> tuple[pa.Array, Int64s, Int64s]:
    """The stretches that no sentence crosses, each on one line; the first of each text; and the line of each."""
    if b"\n" not in content_of(texts):  # there is no line break to judge
        return texts, np.arange(len(texts) + 1), np.arange(len(texts))
    by_text = pc.split_pattern(texts, "\n")
    lines, firsts = by_text.flatten(), numbers(by_text.offsets).astype(np.int64)
    is_filled = numbers(pc.binary_length(lines)) > 0
    is_filled &= ~numbers(pc.utf8_is_space(lines))
    goes_on = is_filled & np.append(is_filled[1:], False) & bool(settings.unwrap)
    goes_on[firsts[1:] - 1] = False
    if not goes_on.any():
        return lines, firsts, np.arange(len(lines))
    lines = pc.utf8_rtrim_whitespace(lines)
    bare = pc.utf8_ltrim_whitespace(lines)
    if settings.unwrap != "always":
        goes_on = _wraps(bare, numbers(pc.utf8_length(lines)), goes_on)
    openings = np.flatnonzero(np.append(True, ~goes_on))
    if goes_on.any():
        spaces = pc.if_else(goes_on & ~_is_inside_word(bare, settings), text(" "), text(""))
        starts, content = buffers(pc.binary_join_element_wise(bare, spaces, text("")))
        bare = cut_at(content, starts[openings])
    return bare, np.searchsorted(openings, firsts), openings[:-1]


def _next(values: Ints) -> Ints:
    return np.append(values[1:], 0)


def _is_inside_word(lines: pa.Array, settings: TextSettings) -> Bools:
    """Of each line's end: after a word's hyphen, or within a script that has no spaces."""
    last, following = last_flags(lines), _next(first_flags(lines))
    ending = pc.utf8_slice_codeunits(lines, -2).cast(STRING)
    has_hyphen = numbers(pc.match_substring_regex(ending, "[-‐\xad]$")) & (first_flags(ending) & ch.WORD > 0)
    unspaced = 0 if settings.tokenizer == "spaced" else ch.UNSPACED | ch.WIDE
    return (has_hyphen & (following & ch.WORD > 0)) | ((last & unspaced > 0) & (following & unspaced > 0))


def _ends_in_stop(lines: pa.Array) -> tuple[Bools, Int32s]:
    """And the flags of the last character, closing quotes aside."""
    ends = pc.utf8_rtrim(pc.utf8_slice_codeunits(lines, -8), _CLOSERS)
    last, before = last_flags(ends), first_flags(pc.utf8_slice_codeunits(ends, -2))
    is_borrowed = (before & ch.BORROWERS) << ch.BORROWED & last > 0
    return (last & (ch.STOP | ch.PERIOD | ch.ELLIPSIS) > 0) | is_borrowed, last


def _wraps(lines: pa.Array, lengths: Ints, goes_on: Bools) -> Bools:
    """Of the lines that another follows in their paragraph, those whose sentence may go on there."""
    is_first = np.append(True, ~goes_on[:-1])
    paragraph, width = np.cumsum(is_first) - 1, lengths.copy()
    for step in range(1, _NEIGHBOURS + 1):
        is_near = paragraph[step:] == paragraph[:-step]
        width[step:] = np.maximum(width[step:], lengths[:-step] * is_near)
        width[:-step] = np.maximum(width[:-step], lengths[step:] * is_near)
    beginnings = pc.utf8_slice_codeunits(lines, 0, 25)
    first, (has_stop, last) = first_flags(pc.utf8_ltrim(beginnings, _OPENERS)), _ends_in_stop(lines)
    first_word = numbers(pc.utf8_length(pc.list_element(pc.split_pattern(beginnings, " ", max_splits=1), 0)))
    needed = lengths + 1 + _next(np.where(first & ch.UNSPACED, 1, first_word))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(paragraph, values)

    is_closed = (has_stop | (last & ch.COMMA > 0))[~goes_on]
    is_full = (needed >= _FULL * width) & (is_closed[paragraph] | (width >= _LEAST_WIDTH))
    is_open, following = goes_on & ~has_stop, _next(first)
    is_narrow = (width < _LEAST_WIDTH) & (first & (ch.UNSPACED | ch.WIDE) == 0)  # short utterances are alike by chance
    may_be_last = has_stop & (width >= 2 * _LEAST_WIDTH)  # of a wrapped paragraph that no blank line follows
    evidence = np.where(is_full, np.where(is_narrow, _IS_NARROW, _IS_FULL), _HAS_ROOM * ~may_be_last)
    evidence += _AFTER_STOP * has_stop
    evidence += _BEFORE_CAPITAL * (is_open & (following & ch.UPPER > 0))
    evidence[is_open] += _STOPS_WITHIN * numbers(pc.match_substring_regex(lines.filter(is_open), _INNER_STOP))
    # A lower-case line says that a sentence goes on only where sentences start with capitals.
    starts_sentence = is_first | np.append(False, has_stop[:-1])
    uses_capitals = total(starts_sentence & (first & ch.LOWER > 0)) <= total(starts_sentence) / 4
    lower = np.minimum(total(is_open & (following & ch.LOWER > 0)), _MOST_LINES * total(starts_sentence))
    lower *= uses_capitals
    ending = np.where(is_closed, _HAS_LAST_STOP + _BEFORE_LOWER * lower, _LACKS_LAST_STOP + _BEFORE_LOWER * (lower > 0))
    is_wrapped = total(evidence * goes_on) + ending > 0
    is_heading = (needed < _SHORT * width) & (following & ch.LOWER == 0) & (last & ch.COMMA == 0)
    return goes_on & ((is_wrapped[paragraph] & ~is_heading) | numbers(pc.ends_with(lines, "\xad")))
