"""What is quick on megabytes of text must agree with the plain way."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from hypothesis import given, settings
from hypothesis import strategies as st

from distcat.text.bulk import WORTHWHILE_BYTES, labelled_lines, split_and_encode
from distcat.text.sentences import STRING, Sentences, split_on_spaces

PIECES = st.lists(st.sampled_from(["a", "b", "猫", "\0", "\x08", "\x0e", "aaaaaaa"]), max_size=5).map("".join)
LINES = st.lists(PIECES | st.text(" \t\n\v\f\r", max_size=2), max_size=8).map("".join)


@settings(deadline=None)
@given(st.lists(LINES, max_size=6), st.integers(0, 2))
def test_splitting_gives_what_arrow_does(lines, start):
    array = pa.array(lines, STRING)[start:]
    (words, ids, offsets), plain = split_and_encode(array), Sentences.from_lists(pc.ascii_split_whitespace(array))
    assert (words, ids.tolist(), offsets.tolist()) == (plain.words, plain.ids.tolist(), plain.offsets.tolist())


def test_many_long_words_that_differ_in_one_byte_stay_apart():
    random = np.random.default_rng(0)
    letters = random.choice(np.frombuffer(b"ab \n", np.uint8), WORTHWHILE_BYTES.start, p=[0.9, 0.04, 0.05, 0.01])
    lines = [*letters.tobytes().decode().split("\n"), "a\u3000b"]
    found = split_on_spaces(pa.array(lines, STRING))
    assert found.to_lists() == [line.split() for line in lines]
    assert len(found.words.unique()) == len(found.words)


@settings(deadline=None)
@given(st.lists(st.lists(st.tuples(PIECES.filter(bool), PIECES), max_size=3), max_size=4))
def test_labelled_lines(pairs):
    sentences = Sentences.of([[word for word, _ in line] for line in pairs])
    labels = pa.array([label for line in pairs for _, label in line], STRING)
    printed = labelled_lines(sentences.words, sentences.ids, sentences.offsets, labels)
    assert printed.decode() == "".join(" ".join(map("/".join, line)) + "\n" for line in pairs)
