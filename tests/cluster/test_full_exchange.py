from contextlib import nullcontext

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import xlogy

from distcat.cluster import full_exchange as full
from distcat.compiled import interpreted

WORDS, CLASSES = 30, 5  # the shortlist then holds every class
VECTOR_WEIGHT = 22.0


def corpus(seed):
    random = np.random.default_rng(seed)
    size = WORDS + full.FIXED
    bigrams = full.damped(random.integers(1, 40, (size, size)) * (random.random((size, size)) < 0.3))
    bigrams[WORDS:, WORDS:] = 0  # no move changes these, so no block holds them
    vectors = random.normal(size=(WORDS, 200)) + 2 * random.normal(size=(3, 200))[random.integers(3, size=WORDS)]
    vectors = full.quantised(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    neighbours = sp.csr_array(np.hstack((bigrams, bigrams.T))[:WORDS])
    labels = np.append(random.permutation(WORDS) % CLASSES, [CLASSES, CLASSES + 1]).astype(np.int32)
    return bigrams, full.Block(np.arange(WORDS), random.integers(3, 99, WORDS), vectors, neighbours), labels


def by_definition(bigrams, block, labels):
    member = np.eye(CLASSES + full.FIXED, dtype=np.int64)[labels]
    return full.Table(member.T @ bigrams @ member, (member[:WORDS, :CLASSES].T * block.weights) @ block.vectors)


def objective(table):
    pairs = table.pairs / full.GRAINS
    likelihood = xlogy(pairs, pairs).sum() - sum(xlogy(side, side).sum() for side in (pairs.sum(0), pairs.sum(1)))
    return likelihood + VECTOR_WEIGHT * np.linalg.norm(table.sums / 127, axis=1).sum()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("is_exact", "tolerance"), [(True, 0.005), (False, 1.0)])
def test_gains_are_changes_in_the_objective(seed, is_exact, tolerance, monkeypatch):
    if is_exact:  # without the fast logarithm and the rounding of centroids
        monkeypatch.setattr(full, "_CENTROID_SCALE", 1 << 22)
        monkeypatch.setattr(full, "_growth", full._exact_growth)
    bigrams, block, labels = corpus(seed)
    table = by_definition(bigrams, block, labels)
    gains = np.zeros((WORDS, CLASSES))
    for word, label in np.ndindex(gains.shape):
        moved = labels.copy()
        moved[word] = label
        gains[word, label] = objective(by_definition(bigrams, block, moved)) - objective(table)
    with interpreted() if is_exact else nullcontext():
        moves = full.propose(block, full.Frozen.of(table, labels), VECTOR_WEIGHT)
    assert len(moves.ranks) > 10
    assert moves.gains == pytest.approx(gains[moves.ranks, moves.labels], abs=tolerance)
    assert np.bincount(moves.ranks, moves.gains, WORDS) == pytest.approx(gains.max(1), abs=tolerance)


@pytest.mark.parametrize("seed", range(5))
def test_changes_are_exact_when_neighbours_move_together(seed):
    bigrams, block, old = corpus(seed)
    table = full.tally(block, old, old < CLASSES, CLASSES)
    new = full.admit(full.propose(block, full.Frozen.of(table, old), VECTOR_WEIGHT), old, table)
    assert (old != new).sum() > 1
    assert set(new) == set(old)
    before, after = (full.tally(block, labels, old != new, CLASSES) for labels in (old, new))
    for whole, less, more, expected in zip(table, before, after, by_definition(bigrams, block, new), strict=True):
        assert np.array_equal(whole - less + more, expected)
