"""What `induce` keeps from step to step and from version to version."""

from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp

from distcat import induce, rollback
from distcat.categories.steps.lineage import Clusters, inherited_clusters
from distcat.categories.steps.training import Learnt
from distcat.categories.stored import HEAD
from distcat.cluster import ensemble
from distcat.cluster.items import Items
from distcat.cluster.seeding import Seeds, claim_classes
from distcat.store.run import Run
from distcat.store.tables import read_arrays
from tests.toy import CLASSES, toy_sentences


def test_renumbering_moves_every_table_alike(tmp_path):
    table, number = sp.csr_array([[0.7, 0.3, 0], [0, 0, 1]]), np.array([2, 0, 1])
    job = SimpleNamespace(run=Run(tmp_path))
    learnt = Learnt(
        job.run.work.step("train"),
        table,
        np.arange(16).reshape(4, 4),
        Clusters(np.array([0, 2]), table),
        {"A": 0},
        None,
    )
    learnt = learnt.renumbered(job, number)
    assert learnt.names == {"A": 2}
    assert learnt.clusters.labels.tolist() == [2, 1]
    for moved in (learnt.memberships, learnt.clusters.alternatives):
        assert moved.toarray().tolist() == [[0.3, 0, 0.7], [0, 1, 0]]
    assert learnt.transitions[2].tolist() == [1, 2, 0, 3]


@pytest.mark.parametrize(("classes", "names"), [(2, [0, 0, 0, -1]), (3, [0, -1, 0, -1]), (4, [0, -1, -1, -1])])
def test_seeds_leave_a_class_for_every_other_category(classes, names):
    seeds = Seeds({"noun": 0}, np.array([0, 2, 4]), np.zeros(3, int))
    counts = np.array([9, 1, 1, 9, 5, 5, 1, 1])
    labels, found = claim_classes(seeds, np.arange(8) // 2, counts, np.ones((5, 5)), classes)
    assert found.tolist() == names
    assert found[labels[seeds.items]].tolist() == [0, 0, 0]


def test_one_ambiguous_seed_claims_no_class_even_if_it_is_the_most_frequent():
    article, noun, other_noun, to, verb, edge = range(6)
    pairs = np.zeros((6, 6))
    for first, second in ((article, noun), (article, other_noun), (noun, to), (other_noun, to), (to, verb)):
        pairs[first, second] = 50
    pairs[verb, article] = pairs[edge, article] = 50
    seeds = Seeds({"NOUN": 0}, 2 * np.array([noun, other_noun, verb]), np.zeros(3, int))
    counts = np.array([50, 50, 5, 45, 5, 45, 50, 50, 20, 30])
    labels, names = claim_classes(seeds, np.arange(10) // 2, counts, pairs, 3)
    assert names[labels].tolist() == [-1, -1, 0, 0, 0, 0, -1, -1, 0, -1]


def test_a_seed_takes_effect_when_it_enters_the_corpus(tmp_path):
    (seeds := tmp_path / "seeds.tsv").write_text("dog\tNOUN\nzorp\tWIDGET\n")
    for more in ([], [["the", "zorp", "."]]):
        tagger = induce(toy_sentences() + more, tmp_path / "run", classes=CLASSES + 1, seeds=seeds)
    assert tagger.tag(["zorp"]) == [tagger.version.manifest.facts["names"]["WIDGET"]]


def test_a_new_twin_starts_from_the_category_of_its_old_capital(tmp_path, monkeypatch):
    sentences = toy_sentences() + [["Bob", "saw", "a", "cat", "."]] * 2
    head = read_arrays(induce(sentences, tmp_path, classes=CLASSES).version.file(HEAD))
    monkeypatch.setattr(ensemble, "_INERTIA", 1e6)  # no old word moves
    more = ["the", "dog", "saw", "a", "cat", "bob"]
    later = read_arrays(induce([*sentences, more], tmp_path, classes=CLASSES).version.file(HEAD))

    def label(stored, word):
        return stored["labels"][stored["words"].index(word).as_py()]

    assert label(later, "bob") == label(later, "Bob") == label(head, "Bob") != label(head, ".")


def test_pools_keep_their_categories(tmp_path):
    version = induce(toy_sentences(), tmp_path, classes=CLASSES, config="fast", settings={"head.words": 18}).version
    head = read_arrays(version.file(HEAD))
    stored = head["labels"][len(head["words"]) :].tolist()
    inherited = inherited_clusters(version, Items(head["words"][:0], head["pools"][::-1], None)).labels.tolist()
    assert len(set(stored)) > 1
    assert inherited == stored[::-1]


def test_fresh_clusters_again_after_a_rollback(tmp_path):
    for sentences in (200, 260):
        induce(toy_sentences(sentences), tmp_path, classes=CLASSES)
    rollback(tmp_path, 1)
    numbers = [
        induce(toy_sentences(260), tmp_path, classes=CLASSES, fresh=f).version.number for f in (False, True, True)
    ]
    assert numbers == [3, 4, 4]


@pytest.mark.parametrize("config", ["default", "jurish"])
def test_without_features_words_outside_the_sample_keep_their_clusters(tmp_path, config):
    def categories(name, **train):
        settings = {"hmm.sample_tokens": 100, "stages.first": 25, "train": {"features": False} | train}
        induce(toy_sentences(), tmp_path / name, classes=10, config=config, settings=settings)
        return np.array(pq.read_table(tmp_path / name / "lexicon.parquet")["category"])

    before, after = categories("before", rounds=0), categories("after", rounds=1)
    table = np.zeros((10, 10))
    np.add.at(table, (before, after), 1)
    assert table.max(0).sum() > 0.85 * len(before)
