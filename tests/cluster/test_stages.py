"""The staged clustering, against small examples worked out by hand."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

import distcat
from distcat.cluster.membership import fuzzy_memberships, smallest_distance
from distcat.cluster.profiles import Sides, Totals, agglomerate, bounds_from, dense, distances_to, profiles_of
from distcat.cluster.settings import StageSettings
from distcat.cluster.stages import Stages, stage_ends
from tests.cluster.shortlists import ENDINGS, planted_sentences, shortlist_of
from tests.toy import CLASSES, toy_conllu, toy_sentences


def profiles(left, right=None, kind="nrpmi"):
    counts = Sides(sp.csr_array(np.array(left)), sp.csr_array(np.array(right or left)))
    return profiles_of(counts, Totals.of(counts), kind)


def test_stages_are_evenly_spaced_in_log_rank():
    assert stage_ends(100_000, 100, 4) == [100, 1000, 10_000, 100_000]
    assert stage_ends(100_000, 100, 1) == [100_000]
    assert stage_ends(50, 100, 4) == [50]
    assert stage_ends(102, 100, 10) == [100, 101, 102]


def test_nrpmi():
    # Rows sum to 8 and 8, columns to 8, 4 and 4. The PMI ratios are 3/2, 1/2, 1/2 and 1/2, 3/2, 3/2.
    np.testing.assert_allclose(dense(profiles([[6, 1, 1], [2, 3, 3]]))[:, :3], [[1, 0, 0], [0, 0.5, 0.5]], atol=1e-6)


def test_an_unseen_pair_gets_the_floor_of_the_seen_ones():
    # The ratios are 2, 1/2, unseen and unseen, 3/2, 2. Less the smallest: log 4, 0, 0 and 0, log 3, log 4.
    wanted = [[1, 0, 0], [0, np.log(3) / np.log(12), np.log(4) / np.log(12)]]
    np.testing.assert_allclose(dense(profiles([[3, 1, 0], [0, 3, 1]]))[:, :3], wanted, atol=1e-6)


def test_a_half_that_sums_to_zero_is_uniform():
    np.testing.assert_allclose(dense(profiles([[0, 0], [3, 1]], [[1, 0], [0, 1]]))[0], [0.5, 0.5, 0.5, 0.5])


def test_counts_drop_unclustered_neighbours_and_totals_come_from_the_stage():
    memberships = sp.csr_array(np.array([[1.0, 0], [0.25, 0.75]]))  # the third item has no cluster yet
    neighbours = sp.csr_array(np.array([[2, 4, 100, 1]]))  # the last is the sentence boundary
    counts = Sides(neighbours, neighbours).over(bounds_from(memberships, items=3))
    np.testing.assert_allclose(counts.left.toarray() / counts.left.sum(), [[3 / 7, 3 / 7, 1 / 7]])
    np.testing.assert_array_equal(Totals.of(counts).counts[0], counts.left.toarray()[0])


def test_fuzzy_membership():
    distances = np.array([[0.0, 1, 3], [2, 5, 1]])  # d₀ is 1, so similarities are 1, 1/2, 1/4 and 1/3, 1/6, 1/2
    memberships = fuzzy_memberships(distances, smallest_distance(distances), best=2)
    np.testing.assert_allclose(memberships.toarray(), [[2 / 3, 1 / 3, 0], [0.4, 0, 0.6]])


@given(st.integers(0, 10**6))
def test_distances_match_scipy(seed):
    random = np.random.default_rng(seed)
    left, right = (random.poisson(0.7, (6, 5)).tolist() for _ in range(2))
    rows, centres = profiles(left, right, "conditional"), random.random((3, 10)).astype(np.float32)
    np.testing.assert_allclose(
        distances_to(rows, centres, "nrpmi"), cdist(dense(rows), centres, "cityblock"), atol=1e-5
    )
    for row, found in zip(dense(rows), distances_to(rows, centres, "conditional"), strict=True):
        if np.ptp(row):
            np.testing.assert_allclose(found, [1 - spearmanr(row, centre)[0] for centre in centres], atol=1e-5)


def test_agglomeration_finds_as_many_clusters_as_asked_even_among_ties():
    rows = profiles([[9, 1], [1, 9], [9, 1], [1, 9], [9, 1]], kind="conditional")
    assert agglomerate(rows, 2, "nrpmi", "average").tolist() == [0, 1, 0, 1, 0]
    assert len(set(agglomerate(rows, 4, "nrpmi", "average"))) == 4


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"stages.largest": 10},
        {"stages.profile": "conditional"},
        {"stages.newcomers": "attach"},
        {"stages.count": 1},
    ],
)
def test_the_faithful_preset_learns_the_toy_language(tmp_path, changes):
    (tmp_path / "gold.conllu").write_text(toy_conllu())
    settings = {"stages.first": 25, "stages.count": 3, "stages.best": 2, "train.rounds": 0} | changes
    distcat.induce(tmp_path / "gold.conllu", tmp_path / "run", classes=CLASSES + 4, config="jurish", settings=settings)
    assert distcat.evaluate(tmp_path / "run", tmp_path / "gold.conllu")["many_to_one"] > 85


def test_a_word_with_no_clustered_neighbour_goes_by_its_spelling(tmp_path):
    corpus = [*toy_sentences(), ["the", "qa", "zzzized", "qb", "."]]
    settings = {"stages.first": 25, "stages.count": 3, "stages.best": 1, "train.rounds": 0}
    tagger = distcat.induce(corpus, tmp_path, classes=CLASSES + 4, config="jurish", settings=settings)
    assert tagger.tag(["zzzized"]) == tagger.tag(["babized"]) != tagger.tag(["babtion"])


def test_on_a_rerun_spelling_places_a_new_word_unless_many_neighbours_outweigh_it():
    alone, misleading = [f"new{ending}" for ending in ENDINGS], [["aaik", "newnewa", "aaet"]] * 20
    shortlist, words = shortlist_of(planted_sentences(2000) + [["qq", word, "qq"] for word in alone] + misleading)
    labels = np.array([ENDINGS.index(word[2:]) if word[2:] in ENDINGS else -1 for word in words])
    neighbours = Sides(shortlist.bigrams.T.tocsr()[:-1], shortlist.bigrams[:-1])

    class Targets:
        def totals(self, bounds):
            return Totals.of(neighbours.over(bounds))

        def profiles(self, bounds, totals, kind):
            return profiles_of(neighbours.over(bounds), totals, kind)

    found = Stages(shortlist, len(ENDINGS), StageSettings()).extend(labels, Targets())
    assert [found[words.index(word)] for word in [*alone, "newnewa"]] == [0, 1, 2, 3, 4, ENDINGS.index("on")]
    assert (found == labels)[labels >= 0].all()
