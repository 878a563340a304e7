import pickle

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from distcat.cluster.tail import fit_naive_bayes, score_words
from tests.cluster.shortlists import ENDINGS, QUICK, planted_sentences, shortlist_of

SHORTLIST, WORDS = shortlist_of(planted_sentences(1000))
LABELS = np.array([ENDINGS.index(word[2:]) for word in WORDS], np.int32)
FROZEN = pickle.loads(pickle.dumps(fit_naive_bayes(SHORTLIST, LABELS, len(ENDINGS), QUICK)))
LEFT, RIGHT = SHORTLIST.bigrams.T.tocsr()[:-1], SHORTLIST.bigrams[:-1]


def no_contexts(words):
    return [sp.csr_array((words, SHORTLIST.items + 1), dtype=np.int64)] * 2


@pytest.mark.parametrize("scale", [1, 10**9])
def test_shortlist_words_get_their_own_class_first(scale):
    top, probabilities = score_words(FROZEN, pa.array(WORDS), LEFT * scale, RIGHT * scale, 3)
    assert (top.dtype, probabilities.dtype) == (np.int32, np.float32)
    assert np.average(top[:, 0] == LABELS, weights=SHORTLIST.counts) > 0.95
    assert probabilities.sum(1) == pytest.approx(1, abs=1e-6)
    assert (np.diff(probabilities) <= 0).all()


def test_spelling_alone_places_unseen_words():
    words = pa.array(["zz" + ending for ending in ENDINGS], pa.large_string())
    assert score_words(FROZEN, words, *no_contexts(len(words)), 1)[0].ravel().tolist() == list(range(len(ENDINGS)))


def test_contexts_alone_place_words_of_unknown_spelling():
    top, _ = score_words(FROZEN, pa.array(["字"] * 20), LEFT[:20], RIGHT[:20], 1)
    assert top.ravel().tolist() == LABELS[:20].tolist()


def test_a_row_does_not_depend_on_the_others():
    whole = score_words(FROZEN, pa.array(WORDS), LEFT, RIGHT, 2)
    rows = np.arange(len(WORDS))[::-7]
    part = score_words(FROZEN, pa.array(WORDS).take(rows), LEFT[rows], RIGHT[rows], 2)
    assert all(np.array_equal(some, every[rows]) for some, every in zip(part, whole, strict=True))


def test_no_words_and_more_places_than_classes():
    assert score_words(FROZEN, pa.array([], pa.string()), *no_contexts(0), 2)[0].shape == (0, 2)
    assert sorted(score_words(FROZEN, pa.array(["x"]), *no_contexts(1), 9)[0][0]) == list(range(len(ENDINGS)))
