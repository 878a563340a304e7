"""What the arc scorer is told: of a language, by its tags' statistics, and of each word in a sentence."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Float32s, Floats, Int32s, Int64s, Ints, rows_of
from distcat.categories.universal.tags import TAGS
from distcat.compiled import kernel
from distcat.parsing.tagged import Tagged
from distcat.text.sentences import BY_FREQUENCY, numbers, some_of
from distcat.text.spelling import prefixes, suffixes
from distcat.text.strings import places_in_order

_KINDS = ("NOUN PROPN", "VERB", "ADP", "ADJ DET NUM", "PRON", "AUX", "ADJ", "DET", "SCONJ", "PART", "ADV", "CCONJ")
_IS_KIND = np.array([[tag in kind.split() for kind in _KINDS] for tag in TAGS], np.float32)
_BREAK, _EDGE = len(_KINDS), len(_KINDS) + 1  # a word's neighbour may also be punctuation, or a sentence's edge
_TELLING = [0, 1, 2, 3, 4, _BREAK]  # the neighbours by which a word differs from others of its tag
_TYPICAL = [TAGS.index(tag) for tag in ("NOUN", "VERB", "ADP")]  # the tags whose order describes a language
_WINDOW = 3
_LEAST_COUNT, _MOST_WORDS, _DOUBT = 3, 4000, 4
_MARKS = {"Ps": 1, "Pi": 1, "Pe": 2, "Pf": 2, "Pd": 3}  # by Unicode's categories: opening, closing, a dash
_IN_PLACE = 2 * 6


class Bare:
    """Sentences without their punctuation, of which each word keeps what stood beside it."""

    def __init__(self, tokens: Tagged) -> None:
        self._tokens, kept = tokens, (~tokens.is_mark).nonzero()[0]
        self.words, self.tags = (column.keep_tokens(~tokens.is_mark) for column in (tokens.words, tokens.tags))
        self.forms, self.universal = pc.utf8_lower(self.words.words), tokens.universal.take(kept, axis=0)
        self.categories = None if tokens.categories is None else tokens.categories[kept]

    @cached_property
    def endings(self) -> pa.Array:
        return suffixes(self.forms, 2)

    @cached_property
    def in_place(self) -> Float32s:
        """(words, sides, cues): an edge, any mark, each kind of mark, and a neighbour that ends in the same letter."""
        words, is_mark = self._tokens.words, self._tokens.is_mark
        marks, kinds = np.unique(words.ids[is_mark]), np.zeros(len(words.words), np.int32)
        kinds[marks] = [_MARKS.get(unicodedata.category(mark[0]), 0) for mark in some_of(words.words, marks)]
        letters = numbers(suffixes(self.forms, 1).dictionary_encode().indices)
        cues = np.zeros((len(self.words.ids), 2, _IN_PLACE // 2), np.float32)
        _look_around(np.where(is_mark, -1 - kinds[words.ids], letters[words.ids]), words.offsets, cues)
        return cues


@kernel
def _look_around(codes: Int32s, offsets: Int64s, cues: Float32s) -> None:
    """A word's code is its last letter, and a mark's is minus one minus its kind."""
    word = 0
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        for token in range(start, end):
            if codes[token] >= 0:
                for side in range(2):
                    other = token + 2 * side - 1
                    while start <= other < end and codes[other] < 0:
                        cues[word, side, 1] = cues[word, side, -codes[other]] = 1
                        other += 2 * side - 1
                    if not start <= other < end:
                        cues[word, side, 0] = 1
                    elif codes[other] == codes[token]:
                        cues[word, side, -1] = 1
                word += 1


def _beside(text: Bare) -> list[list[Floats]]:
    """For each side, and each distance up to the window: the kind of what stands there, unless a break is nearer."""
    kinds, found = np.pad(text.universal.astype(float) @ _IS_KIND, ((0, 0), (0, 2))), []
    for side, step in enumerate((1, -1)):
        is_edge, is_break = text.in_place[:, side, 0], text.in_place[:, side, :2].max(1)
        near = np.roll(kinds, step, axis=0) * (1 - is_break[:, None])
        near[:, _BREAK], near[:, _EDGE] = is_break, is_edge
        found.append([near])
        for _ in range(_WINDOW - 1):
            found[-1].append(np.roll(found[-1][-1], step, axis=0) * (1 - is_break[:, None]))
    return found


def _sums(rows: Ints, size: int, values: Floats) -> Floats:
    return np.column_stack([np.bincount(rows, column, size) for column in values.T])


def _commonest(strings: pa.Array, ids: Ints) -> pa.Array:
    """Of the strings that the ids name, in code point order."""
    distinct = strings.dictionary_encode()
    counts = np.bincount(numbers(distinct.indices)[ids], minlength=len(distinct.dictionary))
    table = pa.table({"word": distinct.dictionary, "count": counts}).filter(counts >= _LEAST_COUNT)
    return table.sort_by(BY_FREQUENCY)["word"].combine_chunks()[:_MOST_WORDS].sort()


def _rows(known: pa.Array, strings: pa.Array) -> Int64s:
    return places_in_order(strings, known, len(known)).astype(np.int64)


@dataclass(frozen=True)
class Habits:
    """How often the commoner words occur, and how their neighbours differ from those of their tags."""

    forms: pa.Array
    endings: pa.Array
    by_form: Float32s  # the last row is for any other word
    by_ending: Float32s

    @classmethod
    def of(cls, text: Bare) -> "Habits":
        tags, ids = text.universal.astype(float), text.words.ids
        near = np.hstack([side[0][:, _TELLING] for side in _beside(text)])
        surplus = near - tags @ (tags.T @ near / (tags.sum(0)[:, None] + 1e-3))
        keys, tables = [], []
        for strings in (text.endings, text.forms):  # a word's own habits are those that its ending does not explain
            keys.append(_commonest(strings, ids))
            rows, size = _rows(keys[-1], strings)[ids], len(keys[-1]) + 1
            counts = np.bincount(rows, minlength=size)
            means = _sums(rows, size, surplus) / (counts + _DOUBT)[:, None]
            means[-1] = counts[-1] = 0
            surplus = surplus - means[rows]
            frequency = np.log1p(2000 * counts / (len(ids) + 1000)) / 3 * (strings is text.forms)
            tables.append(np.column_stack([4 * means, frequency]).astype(np.float32))
        return cls(keys[1], keys[0], tables[1], tables[0])

    def look_up(self, text: Bare) -> tuple[Float32s, Int64s, Int64s]:
        """For each word of the sentences: its features, of which the tags come first, and its two rows here."""
        forms, endings, ids = _rows(self.forms, text.forms), _rows(self.endings, text.endings), text.words.ids
        is_capital = numbers(pc.utf8_is_upper(prefixes(text.words.words, 1)))
        own = np.column_stack([self.by_form[forms] + self.by_ending[endings], is_capital]).take(ids, axis=0)
        return np.hstack([text.universal, own, text.in_place.reshape(len(ids), _IN_PLACE)]), forms[ids], endings[ids]


def describe(text: Bare) -> Float32s:
    """A row of statistics for each tag: its own, then the language's. Where the text says little, they are near 0."""
    tags, (before, after) = text.universal.astype(float), _beside(text)
    totals, offsets, sentence = tags.sum(0), text.words.offsets, rows_of(text.words.offsets)
    doubt = 2 + len(tags) / 3000
    left, right = (tags.T @ side[0] + doubt for side in (before, after))
    wide_left, wide_right = (tags.T @ sum(side) + _WINDOW * doubt for side in (before, after))
    chance = np.outer(totals, before[0].mean(0)) + doubt
    places = (np.arange(len(tags)) - offsets[sentence] + 0.5) / np.diff(offsets)[sentence] - 0.5
    order = np.column_stack([np.log(right / left), 1.5 * np.log(wide_right / wide_left)])
    order = np.column_stack([order, 10 * (places @ tags) / (totals + 10 * doubt)])
    own = np.column_stack([np.tanh(order / 2), np.tanh(np.log((left + right) / (2 * chance)) / 2)])
    shares = np.sqrt(totals / (len(tags) + 100)) * 3 - 0.5 * len(tags) / (len(tags) + 100)
    language = np.concatenate([own[_TYPICAL, : order.shape[1]].ravel(), shares, [4 * (1 - tags.max(1).mean())]])
    return np.column_stack([own, shares, np.tile(language, (len(TAGS), 1))]).astype(np.float32)
