import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from distcat.cluster.merge import merge_tree
from distcat.cluster.ward import information_along, ward_tree


def test_equal_weights_give_scipys_tree():
    points = np.random.default_rng(0).normal(size=(60, 5))
    assert np.array_equal(ward_tree(points, np.ones(60)), linkage(points, "ward")[:, :2])


def test_information_agrees_with_the_greedy_tree():
    pairs = np.random.default_rng(0).integers(0, 9, (13, 13)).astype(float) ** 3
    merges, information = merge_tree(pairs)
    assert information_along(pairs, merges) == pytest.approx(information)
