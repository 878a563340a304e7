import numpy as np
import pytest

from distcat.cluster.cues import Cues
from distcat.cluster.ensemble import cluster_once, combine, plan_runs
from distcat.cluster.evidence import gather_evidence
from distcat.cluster.exchange import class_pairs
from distcat.cluster.placing import _likes
from distcat.cluster.traits import gather_traits
from tests.cluster.shortlists import QUICK, planted_sentences, shortlist_of

SENTENCES = planted_sentences(300)


def cue_rows(sentences, labels):
    shortlist = shortlist_of(sentences)[0]
    pairs = class_pairs(gather_evidence(shortlist, QUICK), labels, labels.max() + 1)
    return Cues.of(gather_traits(shortlist, None), pairs, labels).rows(slice(None))


def test_cues_depend_on_neither_the_letters_nor_the_numbers_of_the_classes():
    labels = np.arange(shortlist_of(SENTENCES)[0].items, dtype=np.int32) % 2
    shifted = [["".join(chr(ord(letter) + 2) for letter in word) for word in words] for words in SENTENCES]
    rows = cue_rows(SENTENCES, labels)
    assert np.isfinite(rows).all()
    np.testing.assert_allclose(cue_rows(shifted, 1 - labels), rows, atol=0.02)


def test_words_that_differ_by_an_affix_share_a_stem():
    shortlist, words = shortlist_of([["talossa", "talon", "kitabu", "vitabu", "zzz", "学生", "学校"]])
    by_suffix, by_prefix = (np.triu((stems @ stems.T).toarray(), 1) for stems in gather_traits(shortlist, None).stems)
    assert {(words[a], words[b]) for a, b in np.argwhere(by_suffix)} == {("talon", "talossa"), ("学校", "学生")}
    assert {(words[a], words[b]) for a, b in np.argwhere(by_prefix)} == {("kitabu", "vitabu")}


def test_a_word_is_no_evidence_for_its_own_category():
    view = gather_traits(shortlist_of(SENTENCES)[0], None).spreads["prefix 2"]
    labels, usual = np.arange(view.shape[0], dtype=np.int32) % 3, np.full(3, 1 / 3, np.float32)
    before = _likes(view, labels, usual)
    labels[7] += 1
    after = _likes(view, labels, usual)
    assert after[7] == pytest.approx(before[7], abs=1e-5)
    assert not np.allclose(after, before)


def test_alternatives_are_weaker_than_a_word_s_category_and_differ_from_it():
    shortlist = shortlist_of(SENTENCES)[0]
    shared, runs = plan_runs(shortlist, 9, QUICK, 0, None)
    labels, others = combine(shortlist, shared, [cluster_once(shared, run) for run in runs])
    assert others.shape == (shortlist.items, 9)
    assert 0 < others.data.min() <= others.data.max() <= 0.5
    assert not others[np.arange(shortlist.items), labels].any()
