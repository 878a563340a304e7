"""What is quick on a few words must agree with the plain way."""

import pyarrow as pa
import pyarrow.compute as pc
import regex
from hypothesis import given
from hypothesis import strategies as st

from distcat.text.sentences import STRING, Index, Sentences, places_among, split_on_spaces
from distcat.text.spelling import CAPITAL, DIGIT, HYPHEN, SYMBOLS, shapes

WORDS = st.text("aÉ猫7٣½-.\u0301", max_size=3)


@given(st.lists(st.none() | st.text("ab猫 \t\x1c\xa0\u3000", max_size=12), max_size=5))
def test_every_kind_of_space_splits(lines):
    array = pa.array(lines, STRING)
    found, plain = split_on_spaces(array), Sentences.from_lists(pc.utf8_split_whitespace(array))
    assert found.to_lists() == [(line or "").split() for line in lines]
    assert found.words == plain.words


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
