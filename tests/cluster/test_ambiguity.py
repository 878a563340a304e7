import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from distcat.cluster.ambiguity import find_alternatives, soften
from distcat.cluster.shortlist import Shortlist

WORDS = ["the", "dog", "will", "run", "duck", "odd"]
LABELS = np.array([0, 1, 2, 3, 1, 1], np.int32)
PAIRS = {
    ("", "the"): 5000, ("the", "dog"): 5000, ("dog", "will"): 5000, ("will", "run"): 5000, ("run", ""): 5000,
    ("the", "duck"): 60, ("duck", "will"): 60, ("will", "duck"): 40, ("duck", ""): 40,  # a noun and a verb
    ("the", "odd"): 60, ("will", "odd"): 40, ("odd", "will"): 100,  # unusual on its left only
}  # fmt: skip


def memberships(fixed=(), capitals=()):
    bigrams = np.zeros((7, 7), np.int64)
    for pair, count in PAIRS.items():
        bigrams[tuple([*WORDS, ""].index(word) for word in pair)] = count
    words = pa.array(WORDS, pa.large_string())
    shortlist = Shortlist(
        6, words, np.isin(WORDS, capitals).astype(np.uint8), bigrams.sum(1)[:-1], np.ones(6, int), sp.csr_array(bigrams)
    )
    found = soften(shortlist, LABELS, sp.csr_array((6, 4)), 4, np.isin(WORDS, fixed))
    return {word: found[[row]].indices.tolist() for row, word in enumerate(WORDS)}


def test_a_second_category_needs_evidence_on_both_sides():
    assert memberships() == {"the": [0], "dog": [1], "will": [2], "run": [3], "duck": [1, 3], "odd": [1]}


def test_a_second_category_must_have_words_of_that_shape():
    assert memberships(capitals=["duck"])["duck"] == [1]


def test_a_seed_has_no_second_category():
    assert memberships(fixed=["duck"])["duck"] == [1]


def test_alternatives_are_the_categories_that_other_runs_chose():
    labels, counts = np.repeat([0, 1, 2], 100), np.ones(300)
    dissenting = labels.copy()
    dissenting[0] = 2
    alternatives = find_alternatives([labels, (dissenting + 1) % 3], labels, counts, 3)  # each run has its own numbers
    assert [side.tolist() for side in alternatives.nonzero()] == [[0], [2]]
    assert alternatives.data == pytest.approx([0.5], abs=0.01)
    assert find_alternatives([labels] * 3 + [dissenting], labels, counts, 3).max() < 0.2
    assert find_alternatives([labels], labels, counts, 3).nnz == 0
