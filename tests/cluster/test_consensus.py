import numpy as np

from distcat.cluster.consensus import consensus


def test_runs_outvote_one_anothers_mistakes_whatever_their_numbering():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 6
    runs = [rng.permutation(6)[np.where(rng.random(600) < 0.15, rng.integers(0, 6, 600), truth)] for _ in range(15)]
    before = [run.copy() for run in runs]
    found = consensus(runs, np.ones(600), 6)
    assert len(set(zip(found, truth, strict=True))) == len(set(found)) == 6
    assert np.array_equal(runs, before)


def test_heavy_items_get_the_classes():
    runs = [np.array([0, 1, 1, 1]), np.array([0, 0, 0, 1])]
    assert consensus(runs, np.array([100, 100, 1, 1]), 2).tolist() == [0, 1, 1, 1]
    assert consensus(runs, np.array([1, 1, 100, 100]), 2).tolist() == [0, 0, 0, 1]
