import numpy as np
import pytest
from scipy.special import xlogy

from distcat.cluster.evidence import EMPHASIS, GRAINS, SMOOTHING, gather_evidence
from distcat.cluster.exchange import UNPLACED, _growth, class_pairs, exchange
from distcat.cluster.shortlist import pool_shortlist
from tests.cluster.shortlists import QUICK, planted_sentences, shortlist_of

CLASSES = 4


def random_head(seed):
    """A dozen words in any order, so that many follow themselves or have one class on both sides."""
    rng = np.random.default_rng(seed)
    words = ["a", "the", "The", "cat", "cats", "mat", "sat", "runs", "42", "x-ray", ",", "."]
    return shortlist_of([list(rng.choice(words, 6, p=np.arange(1, 13) / 78)) for _ in range(30)])[0]


def objective(evidence, labels, item):
    """The class-bigram log likelihood, plus the item's spelling and class size given the other items."""
    right = evidence.neighbours.toarray()[:, : evidence.items + 1] / GRAINS
    members = np.eye(CLASSES + 1)[np.append(labels, CLASSES)]
    pairs, totals = members.T @ right @ members, evidence.mass @ members / GRAINS
    peers = np.flatnonzero((labels == labels[item]) & (np.arange(len(labels)) != item))
    alike = (evidence.spelling[peers] == evidence.spelling[item]).sum(0)
    spelling = evidence.weights @ np.log((alike + SMOOTHING) / (len(peers) + SMOOTHING * evidence.sizes))
    emphasis = max(1, evidence.mass[item] / GRAINS) ** EMPHASIS
    return (
        xlogy(pairs, pairs).sum() - 2 * xlogy(totals, totals).sum() + emphasis * (spelling + np.log(len(peers) + 0.5))
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_move_gains_what_recomputing_the_objective_says(seed):
    evidence = gather_evidence(random_head(seed), QUICK)
    labels = np.random.default_rng(seed).permutation(evidence.items) % CLASSES
    moves = 0
    for item in range(evidence.items):
        is_item = np.arange(evidence.items) == item
        values = np.array([objective(evidence, np.where(is_item, c, labels), item) for c in range(CLASSES)])
        gain, slack = values.max() - values[labels[item]], 0.02 * evidence.mass[item] / GRAINS

        held = exchange(evidence, labels, CLASSES, 1, np.where(is_item, gain + slack, np.inf))
        assert held.tolist() == labels.tolist()
        if gain > slack:
            moved = exchange(evidence, labels, CLASSES, 1, np.where(is_item, gain - slack, np.inf))[item]
            assert moved != labels[item]
            assert values[moved] >= values.max() - slack
            moves += 1
    assert moves


@pytest.mark.parametrize("cell", [0, 1, 3, 20, 100, 512, 1e4, 1e9])
@pytest.mark.parametrize("added", [1, 100, 1e4, 1e8])
def test_growth_keeps_its_precision_at_any_size(cell, added):
    exact = added * np.log(cell + added) + (cell * np.log1p(added / cell) if cell else 0) - added
    assert _growth(np.float32(cell), np.float32(added)) == pytest.approx(exact, abs=added / 25)


def test_unplaced_items_get_a_class_and_none_is_emptied():
    evidence = gather_evidence(shortlist_of(planted_sentences(200))[0], QUICK)
    labels = np.where(np.arange(evidence.items) < 30, np.arange(evidence.items), UNPLACED)
    assert set(exchange(evidence, labels, 30, 5)) == set(range(30))


def test_pooling_keeps_every_count():
    shortlist = shortlist_of(planted_sentences(300))[0]
    pooled, item_of = pool_shortlist(shortlist, 20, 10)
    members = np.eye(pooled.items + 1)[np.append(item_of, pooled.items)]
    assert pooled.words == 20 < pooled.items < shortlist.items
    assert np.array_equal(pooled.bigrams.toarray(), members.T @ shortlist.bigrams.toarray() @ members)
    assert (pooled.counts.sum(), pooled.types.sum()) == (shortlist.counts.sum(), shortlist.items)
    suffixes = pooled.forms.take(item_of).to_pylist()
    assert all(form.endswith(suffix) for form, suffix in zip(shortlist.forms.to_pylist(), suffixes, strict=True))


def test_class_pairs_add_up_the_damped_bigrams():
    shortlist = random_head(0)
    labels = np.arange(shortlist.items) % CLASSES
    members = np.eye(CLASSES + 1)[np.append(labels, CLASSES)]
    expected = members.T @ shortlist.bigrams.toarray() ** QUICK.damping @ members
    assert class_pairs(gather_evidence(shortlist, QUICK), labels, CLASSES) == pytest.approx(expected, rel=1e-3)
