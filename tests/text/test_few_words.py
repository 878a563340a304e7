"""What is quick on a few words must agree with the plain way."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from hypothesis import given
from hypothesis import strategies as st

from distcat.text.characters import first_flags
from distcat.text.memo import Memo
from distcat.text.sentences import FEW_WORDS, STRING, Index, Sentences, matching, places_among, some_of, split_on_spaces
from distcat.text.spelling import CAPITAL, DIGIT, HYPHEN, SYMBOLS, EndingIndex, endings, shapes
from distcat.text.strings import places_in_order

WORDS = st.text("aÉ猫7٣½-.\u0301", max_size=3)


@given(st.lists(st.none() | st.text("ab猫 \t\x1c\xa0\u3000", max_size=12), max_size=5))
def test_every_kind_of_space_splits(lines):
    array = pa.array(lines, STRING)
    found, plain = split_on_spaces(array), Sentences.from_lists(pc.utf8_split_whitespace(array))
    assert found.to_lists() == [(line or "").split() for line in lines]
    assert found.words == plain.words


def test_each_space_splits_when_it_is_the_only_one():
    for space in filter(str.isspace, map(chr, range(sys.maxunicode))):
        assert split_on_spaces(pa.array([f"a{space}b"], STRING)).to_lists() == [["a", "b"]]


@given(st.lists(WORDS))
def test_shapes(words):
    tests = {CAPITAL: r"^\p{Lu}", DIGIT: r"\p{Nd}", HYPHEN: "-", SYMBOLS: r"^[^\pL\pN]*$"}
    expected = [sum(flag for flag, test in tests.items() if regex.search(test, word)) for word in words]
    assert shapes(pa.array(words, STRING)).tolist() == expected


@given(st.lists(WORDS), st.lists(WORDS))
def test_an_index_gives_the_same_however_often_it_is_asked(known, words):
    known, words = pa.array(known, STRING), pa.array(words, STRING)
    index = Index(known)
    assert all(index(words).tolist() == places_among(words, known).tolist() for _ in range(12))
    ordered = known.unique().sort()
    assert places_in_order(words, ordered, 99).tolist() == places_among(words, ordered, 99).tolist()


@given(st.lists(WORDS), st.lists(WORDS), st.integers(0, 2))
def test_the_longest_ending_is_found(known, words, longest):
    def keys(some, length):
        return endings(pa.array(some, STRING), np.array([len(word) % 2 for word in some], np.uint8), length).to_pylist()

    listed = [key for length in range(longest + 1) for key in keys(known[length::2], length)]
    each = zip(*(keys(words, length) for length in range(longest, -1, -1)), strict=True)
    expected = [next((listed.index(key) for key in own if key in listed), -1) for own in each]
    flags = np.array([len(word) % 2 for word in words], np.uint8)
    assert EndingIndex(pa.array(listed, STRING), longest)(pa.array(words, STRING), flags).tolist() == expected


@given(st.lists(WORDS, min_size=1, max_size=5))
def test_a_few_words_get_what_they_would_among_many(words):
    def found(some):
        array, rows = pa.array(some, STRING), np.arange(len(words))
        has_digit = matching(array, r"\p{Nd}", np.ones(len(some), bool))
        return some_of(array, rows[::-1]), first_flags(array)[rows].tolist(), has_digit[rows].tolist()

    assert found(words) == found(words + ["x"] * FEW_WORDS)


def test_a_memo_asks_only_about_new_words_and_stays_small():
    memo, asked = Memo(2), []

    def lengths(words):
        asked.append(words)
        return map(len, words)

    calls = ["a", "bb", "a"], ["bb"], ["ccc", "a"], ["a"]
    assert [memo(words, lengths) for words in calls] == [[1, 2, 1], [2], [3, 1], [1]]
    assert asked == [["a", "bb"], ["ccc"], ["a"]]
