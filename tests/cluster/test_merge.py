from itertools import combinations

import numpy as np
import pytest
from scipy.special import xlogy

from distcat.cluster.merge import merge_tree, tree_paths
from distcat.cluster.ward import information_along


def information(pairs, groups):
    members = np.array([np.isin(np.arange(len(pairs)), group) for group in [*groups, [len(pairs) - 1]]], float)
    shares = members @ pairs @ members.T / pairs.sum()
    entropies = [-xlogy(p, p).sum() for p in (shares.sum(0), shares.sum(1), shares)]
    return (entropies[0] + entropies[1] - entropies[2]) / np.log(2)


@pytest.mark.parametrize("scale", [1, 10**10])
@pytest.mark.parametrize("classes", [2, 3, 7, 13])
def test_each_join_is_the_best_by_enumeration(classes, scale):
    rng = np.random.default_rng(classes)
    pairs = rng.integers(0, 50, (classes + 1,) * 2) * (rng.random((classes + 1,) * 2) < 0.7) * scale
    bits = information_along(pairs, merges := merge_tree(pairs))
    groups = {c: [c] for c in range(classes)}

    def joined(a, b):
        return [group for node, group in groups.items() if node not in (a, b)] + [groups[a] + groups[b]]

    assert len(bits) == classes
    assert bits[0] == pytest.approx(information(pairs, groups.values()), abs=1e-10)
    for step, (a, b) in enumerate(merges):
        best = max(information(pairs, joined(*pair)) for pair in combinations(groups, 2))
        groups[classes + step] = groups.pop(a) + groups.pop(b)
        assert information(pairs, groups.values()) == pytest.approx(best, abs=1e-10)
        assert bits[step + 1] == pytest.approx(best, abs=1e-10)


def test_classes_without_counts_still_get_a_path():
    bits = information_along(pairs := np.zeros((5, 5), np.int64), merges := merge_tree(pairs))
    assert len(set(tree_paths(merges))) == 4
    assert bits.tolist() == [0] * 4


def test_paths_spell_the_way_down_from_the_root():
    assert tree_paths(np.array([[1, 3], [0, 4], [2, 5]])) == ["10", "110", "0", "111"]
