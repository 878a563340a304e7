from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from distcat.arrays import offsets_of
from distcat.cluster.vectors import Columns, find_basis, profile_rows, project, take_windows


def test_left_contexts_are_shifted_and_discounted_pmi():
    random = np.random.default_rng(0)
    ranks, offsets = random.integers(30, size=600, dtype=np.int32), offsets_of([20] * 30)
    counts, words = np.bincount(ranks), pa.array([f"w{rank}" for rank in range(30)], pa.large_string())
    profiles = profile_rows(words, counts, *take_windows(ranks, offsets, counts, 8), Columns.choose(words, counts))
    lefts = Counter((rank, 30 if place % 20 == 0 else ranks[place - 1]) for place, rank in enumerate(ranks))
    shares, expected = np.append(counts, 600 / 22) / (600 + 600 / 22), np.zeros((30, 31))
    for (word, left), count in lefts.items():
        expected[word, left] = max(np.log(count / counts[word] / shares[left]) - 0.5, 0) * count / (count + 1)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert profiles[:, [*range(30), 20_000]].toarray() == pytest.approx(expected, abs=0.005)


def test_cosines_are_those_of_an_exact_svd():
    rows = np.random.default_rng(0).normal(size=(25, 80)).astype(np.float32)
    left, singular, _ = np.linalg.svd(rows)
    expected = left[:, :5] * singular[:5] ** 0.75
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    vectors = project(sp.csc_array(rows), find_basis(sp.csc_array(rows), 5, 0))
    assert vectors @ vectors.T == pytest.approx(expected @ expected.T, abs=0.01)
