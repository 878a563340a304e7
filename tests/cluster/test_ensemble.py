import pickle
from dataclasses import replace

import numpy as np
import pytest

from distcat.cluster.ensemble import cluster_once, plan_runs, refine
from distcat.cluster.settings import ClusterSettings
from distcat.cluster.shortlist import pool_shortlist
from tests.cluster.shortlists import ENDINGS, QUICK, cluster, planted_sentences, purity, shortlist_of

CLASSES = len(ENDINGS)
SENTENCES = planted_sentences(1100)
SHORTLIST, WORDS = shortlist_of(SENTENCES)


@pytest.mark.parametrize(
    "settings", [ClusterSettings(), ClusterSettings(spelling_weight=0), ClusterSettings(runs=1, run_words=1)]
)
def test_planted_categories_are_found(settings):
    assert purity(SHORTLIST, WORDS, cluster(SHORTLIST, CLASSES, settings)) > 0.95


def test_a_trillion_tokens_overflow_nothing():
    scale = 10**12 // SHORTLIST.counts.sum()
    huge = replace(SHORTLIST, counts=SHORTLIST.counts * scale, bigrams=SHORTLIST.bigrams * scale)
    assert purity(SHORTLIST, WORDS, cluster(huge, CLASSES)) > 0.95


def test_runs_depend_on_neither_their_order_nor_their_process():
    shared, runs = plan_runs(SHORTLIST, CLASSES, QUICK, 7, np.arange(SHORTLIST.items) % 9)
    before = pickle.dumps(shared)
    results = [cluster_once(shared, run) for run in runs]
    again = [cluster_once(*pickle.loads(pickle.dumps((shared, run)))) for run in reversed(runs)]
    np.testing.assert_equal(results, again[::-1])
    assert pickle.dumps(shared) == before


def test_staged_clusters_decide_between_equal_joins():
    shortlist, words = shortlist_of([[word] for word in ("aa", "bb", "cc", "dd")] * 5)
    for staged in ([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]):
        labels = cluster(shortlist, 2, staged=np.array(staged))
        assert len(set(zip(labels, staged, strict=True))) == 2, words


@pytest.mark.parametrize("sentences", [[["a", "b"]], [["a"], ["."]], [["a", "a", "A", "b", "1"]], SENTENCES[:20]])
def test_tiny_corpora_fill_every_class(sentences):
    shortlist = shortlist_of(sentences)[0]
    for classes in (2, shortlist.words):
        labels = cluster(shortlist, classes, ClusterSettings())
        assert labels.dtype == np.int32
        assert set(labels) == set(range(classes))
        assert set(refine(shortlist, np.full(shortlist.items, -1), classes, QUICK)) == set(range(classes))


def test_no_class_holds_only_pools():
    shortlist = pool_shortlist(SHORTLIST, 12, 5)[0]
    assert set(cluster(shortlist, 12)[:12]) == set(range(12))


def test_a_rerun_places_new_words_and_keeps_the_old():
    old_head, old_words = shortlist_of(SENTENCES[:1000])
    known = dict(zip(old_words, cluster(old_head, CLASSES), strict=True))
    start = np.array([known.get(word, -1) for word in WORDS])
    labels = start
    for _ in range(30):
        labels = refine(SHORTLIST, labels, CLASSES, QUICK)
    assert (start < 0).any()
    assert np.average((labels == start)[start >= 0], weights=SHORTLIST.counts[start >= 0]) >= 0.95
    assert purity(SHORTLIST, WORDS, labels) > 0.97


def test_a_misplaced_word_moves_unless_it_is_fixed():
    good = cluster(SHORTLIST, CLASSES)
    bad = good.copy()
    bad[40] = (good[40] + 1) % CLASSES
    assert refine(SHORTLIST, bad, CLASSES, QUICK)[40] == good[40]
    assert refine(SHORTLIST, bad, CLASSES, QUICK, np.arange(SHORTLIST.items) == 40)[40] == bad[40]


def test_a_rerun_refills_a_class_whose_words_are_gone():
    labels = cluster(SHORTLIST, CLASSES)
    assert set(refine(SHORTLIST, labels, CLASSES + 1, QUICK)) == set(range(CLASSES + 1))
