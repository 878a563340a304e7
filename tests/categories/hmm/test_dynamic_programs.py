from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given
from hypothesis import strategies as st

from distcat.arrays import offsets_of
from distcat.categories.hmm import dense, lattice
from distcat.categories.hmm.expectation import cut_batches
from distcat.learn.model import UNIT

WORDS = 4


def random_case(seed, states, order, is_dense, longest=5):
    random = np.random.default_rng(seed)
    sizes = np.full(WORDS, states) if is_dense else random.integers(1, states + 1, WORDS)
    categories = np.concatenate([np.sort(random.permutation(states)[:size]) for size in sizes])
    transitions = random.dirichlet(np.ones(states + 1), (states + 1) ** order)
    graph = lattice.Lattice.of(
        offsets_of(sizes), categories, random.uniform(0.01, 1, len(categories)), transitions, states + 1
    )
    offsets = offsets_of(random.integers(1, longest + 1, 3))
    return random.integers(0, WORDS, offsets[-1]).astype(np.int32), offsets, graph


def enumerate_paths(ids, offsets, graph, hard=False):
    """Expected counts, the log-likelihood and the best candidates, from every path in turn."""
    width = graph.transitions.shape[1]
    emitted, moved, likelihood, best = np.zeros(len(graph.emissions)), np.zeros(graph.transitions.shape), 0.0, []
    for words in np.split(ids, offsets[1:-1]):
        paths = []
        for path in product(*(range(graph.starts[word], graph.starts[word + 1]) for word in words)):
            states = [width - 1, width - 1, *graph.categories[list(path)], width - 1]
            steps = [((a * width + b) % len(moved), c) for a, b, c in zip(states, states[1:], states[2:], strict=False)]
            paths.append(
                (graph.emissions[list(path)].prod() * np.prod([graph.transitions[s] for s in steps]), path, steps)
            )
        best.append(max(paths)[0])
        paths = [max(paths)] if hard else paths
        total = sum(weight for weight, _, _ in paths)
        likelihood += np.log(total)
        for weight, path, steps in paths:
            np.add.at(emitted, list(path), weight / total)
            np.add.at(moved, tuple(zip(*steps, strict=True)), weight / total)
    return emitted[:-1], moved, likelihood, best


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 2))
def test_forward_backward_matches_enumeration(seed, states, order):
    case = random_case(seed, states, order, is_dense=False)
    emitted, moved, likelihood = lattice.expect(*case)
    wanted = enumerate_paths(*case)
    np.testing.assert_allclose(emitted[:-1] / UNIT, wanted[0], atol=2e-5)
    np.testing.assert_allclose(moved / UNIT, wanted[1], atol=2e-5)
    assert likelihood / UNIT == pytest.approx(wanted[2], abs=1e-5)


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 2))
def test_viterbi_and_hard_counts_match_enumeration(seed, states, order):
    case = random_case(seed, states, order, is_dense=False)
    emitted, moved, likelihood = lattice.expect_best(*case)
    wanted = enumerate_paths(*case, hard=True)
    np.testing.assert_array_equal(emitted[:-1] / UNIT, wanted[0])
    np.testing.assert_array_equal(moved / UNIT, wanted[1])
    assert likelihood / UNIT == pytest.approx(wanted[2], abs=1e-5)


def run_dense(ids, offsets, graph):
    emissions = graph.emissions[:-1].reshape(WORDS, -1)
    emitted, moved = np.zeros(emissions.shape, np.int64), np.zeros(graph.transitions.shape, np.int64)
    likelihood = dense.expect(ids, offsets, emissions, graph.transitions, emitted, moved)
    return emitted.ravel() / UNIT, moved / UNIT, likelihood / UNIT


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_the_dense_kernel_matches_enumeration(seed, states):
    case = random_case(seed, states, 1, is_dense=True)
    for found, wanted in zip(run_dense(*case), enumerate_paths(*case), strict=False):
        np.testing.assert_allclose(found, wanted, atol=2e-5)


def test_all_kernels_match_hmmlearn_on_many_long_sentences():
    random, states = np.random.default_rng(0), 11
    peer = CategoricalHMM(states, n_features=WORDS, implementation="scaling")
    peer.startprob_, peer.transmat_ = random.dirichlet(np.ones(states)), random.dirichlet(np.ones(states), states)
    peer.emissionprob_ = random.dirichlet(np.ones(WORDS), states)
    # hmmlearn has no end of sentence, which is the same as a weight of 1 for ending from any state.
    transitions = np.ones((states + 1, states + 1))
    transitions[:-1, :-1], transitions[-1, :-1] = peer.transmat_, peer.startprob_
    starts, categories = np.arange(WORDS + 1) * states, np.tile(np.arange(states), WORDS)
    graph = lattice.Lattice.of(starts, categories, peer.emissionprob_.T.ravel(), transitions, states + 1)
    lengths = random.integers(1, 900, 70)
    ids, offsets = random.integers(0, WORDS, lengths.sum()).astype(np.int32), offsets_of(lengths)

    likelihood, posteriors = peer.score_samples(ids[:, None], lengths)
    wanted = np.stack([posteriors[ids == word].sum(0) for word in range(WORDS)]).ravel()
    emitted, moved, sparse_likelihood = lattice.expect(ids, offsets, graph)
    dense_emitted, dense_moved, dense_likelihood = run_dense(ids, offsets, graph)
    np.testing.assert_allclose([emitted[:-1] / UNIT, dense_emitted], [wanted, wanted], rtol=1e-4)
    np.testing.assert_allclose([sparse_likelihood / UNIT, dense_likelihood], likelihood, rtol=1e-6)
    np.testing.assert_allclose(dense_moved, moved / UNIT, rtol=1e-4, atol=1e-3)
    best = peer.decode(ids[:, None], lengths)[0]  # paths can tie, so their scores are compared
    assert lattice.expect_best(ids, offsets, graph)[2] / UNIT == pytest.approx(best, rel=1e-6)


@given(st.lists(st.integers(0, 2500), max_size=60))
def test_batches_hold_every_token_once(lengths):
    offsets = offsets_of(lengths)
    batches = cut_batches(np.arange(offsets[-1]), offsets)
    assert sorted(token for ids, _ in batches for token in ids.tolist()) == list(range(offsets[-1]))
    assert all(0 < length <= 1000 for _, offsets in batches for length in np.diff(offsets))


@pytest.mark.parametrize("states", [15, 16, 17, 45])
def test_dense_matches_the_lattice_across_several_vectors(states):
    ids, offsets, graph = random_case(states, states, 1, is_dense=True, longest=30)
    emitted, moved = np.zeros((WORDS, states), np.int64), np.zeros((states + 1,) * 2, np.int64)
    emissions = graph.emissions[:-1].reshape(WORDS, states)
    likelihood = dense.expect(ids, offsets, emissions, graph.transitions, emitted, moved)
    wanted = lattice.expect(ids, offsets, graph)
    np.testing.assert_allclose(emitted.ravel() / UNIT, wanted[0][:-1] / UNIT, atol=1e-3)
    np.testing.assert_allclose(moved / UNIT, wanted[1] / UNIT, atol=1e-3)
    assert likelihood == pytest.approx(wanted[2], rel=1e-5)
