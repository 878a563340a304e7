import numpy as np
import pytest

from distcat.learn.model import UNIT
from distcat.parsing.model.charts import Factors, arc_marginals, choose_heads, count_decisions
from distcat.parsing.model.grammar import NO_PRIOR
from tests.parsing.trees import is_projective_tree, projective_trees

TAGS = 3


def random_case(length, seed):
    chance = np.random.default_rng([length, seed])
    shapes = TAGS, (TAGS, 2, 2), (TAGS, 2, 2, TAGS), length + 1
    return chance.integers(TAGS, size=length, dtype=np.int32), Factors(*(chance.random(shape) for shape in shapes))


def no_counts(kind=float):
    return [np.zeros(shape, kind) for shape in (TAGS, (TAGS, 2, 2, 2), (TAGS, 2, TAGS))]


def generate(tags, heads, factors):
    """A tree's weight and its decisions, by telling the generative story."""
    root, stop, attach = counts = no_counts()
    root[tags[heads.index(0)]] = 1
    weight = factors.root[tags[heads.index(0)]]
    for h, tag in enumerate(tags):
        for side, outwards in enumerate((range(h - 1, -1, -1), range(h + 1, len(tags)))):
            valence = 0
            for d in (d for d in outwards if heads[d] == h + 1):
                weight *= factors.arc[tag, side, valence, tags[d]] * factors.reach[abs(h - d)]
                stop[tag, side, valence, 1] += 1
                attach[tag, side, tags[d]] += 1
                valence = 1
            weight *= factors.stop[tag, side, valence]
            stop[tag, side, valence, 0] += 1
    return weight, np.concatenate([table.ravel() for table in counts])


def arcs_of(heads):
    """The cells of a prior that a tree takes."""
    return [(head - 1 if head else d) * len(heads) + d for d, head in enumerate(heads)]


def counted(tags, factors, hard, repeats=1, prior=NO_PRIOR):
    counts = no_counts(np.int64)
    sentence = tags, np.array([0, len(tags)]), np.array([repeats])
    likelihood = count_decisions(*sentence, factors, prior, 1.0, hard, tuple(counts))
    return likelihood / UNIT, np.concatenate([table.ravel() for table in counts]) / UNIT


@pytest.mark.parametrize("length", range(1, 7))
def test_charts_match_enumeration(length):
    trees = projective_trees(length)
    assert len(trees) == [1, 2, 7, 30, 143, 728][length - 1]
    for seed in range(4):
        tags, factors = random_case(length, seed)
        weights, decisions = map(np.array, zip(*(generate(tags, tree, factors) for tree in trees), strict=True))
        prior = np.random.default_rng(seed).random(length**2, np.float32) if seed % 2 else NO_PRIOR
        if len(prior):
            weights *= prior[list(map(arcs_of, trees))].astype(float).prod(1)
        posterior = weights / weights.sum()

        likelihood, counts = counted(tags, factors, hard=False, prior=prior)
        assert likelihood == pytest.approx(np.log(weights.sum()), abs=1e-6)
        assert counts == pytest.approx(posterior @ decisions, abs=1e-5)

        likelihood, counts = counted(tags, factors, hard=True, prior=prior)
        assert likelihood == pytest.approx(np.log(weights.max()), abs=1e-6)
        assert (decisions[np.isclose(weights, weights.max(), atol=0)] == counts).all(axis=1).any()

        right = (np.array(trees)[:, None] == np.array(trees)).sum(axis=2) @ posterior
        for by_posterior, merits in ((False, weights), (True, right)):
            chosen = choose_heads(tags, np.array([0, length]), factors, prior, by_posterior)
            assert merits[trees.index(tuple(chosen))] == pytest.approx(merits.max(), rel=1e-9, abs=0)


def test_arc_marginals_match_enumeration():
    priors = [np.random.default_rng(length).random(length**2, np.float32) for length in (4, 1, 0, 5)]
    marginals, logarithm = arc_marginals(np.concatenate(priors), np.array([0, 4, 5, 5, 10]))
    expected = []
    for prior in filter(len, priors):
        cells = np.array([arcs_of(tree) for tree in projective_trees(round(len(prior) ** 0.5))])
        weights = prior[cells].astype(float).prod(1)
        expected += list(np.bincount(cells.ravel(), np.repeat(weights, cells.shape[1])) / weights.sum())
        logarithm -= np.log(weights.sum())
    assert marginals == pytest.approx(expected, abs=1e-6)
    assert logarithm == pytest.approx(0, abs=1e-9)


def test_a_repeated_sentence_counts_exactly_as_its_copies():
    case = random_case(7, 0)
    once, thrice = counted(*case, hard=False), counted(*case, hard=False, repeats=3)
    assert thrice[0] == 3 * once[0]
    assert (thrice[1] == 3 * once[1]).all()


@pytest.mark.parametrize("scale", [1e-60, 0.0])
def test_the_best_tree_stands_in_when_the_sum_underflows(scale):
    tags, factors = random_case(12, 0)
    factors = factors._replace(arc=factors.arc * scale)
    likelihood, counts = counted(tags, factors, hard=False)
    assert -1e5 < likelihood < -1000
    assert (counts == counted(tags, factors, hard=True)[1]).all()
    assert is_projective_tree(choose_heads(tags, np.array([0, 12]), factors, NO_PRIOR, True).tolist())
