import numpy as np
from scipy.cluster.hierarchy import linkage

from distcat.cluster.ward import ward_tree


def test_equal_weights_give_scipys_tree():
    points = np.random.default_rng(0).normal(size=(60, 5))
    assert np.array_equal(ward_tree(points, np.ones(60)), linkage(points, "ward")[:, :2])
