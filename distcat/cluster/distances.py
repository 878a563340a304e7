"""Distances between profiles, and agglomeration by them."""

import numpy as np

from distcat.arrays import Array
from distcat.cluster.profiles import Sides, dense
from distcat.cluster.settings import Profile
from distcat.compiled import kernel


def distances_to(profiles: Sides, centres: Array, kind: Profile) -> Array:
    """From each profile to each dense one: Spearman's for conditional probabilities, and otherwise L1."""
    if kind == "conditional":
        return np.maximum(1 - _standard_ranks(dense(profiles)) @ _standard_ranks(centres).T, 0).astype(np.float32)
    distances = np.zeros((profiles.rows, len(centres)), np.float32)
    for side, half in zip(profiles, np.hsplit(centres, 2), strict=True):
        is_empty = np.diff(side.indptr) == 0
        starts = np.stack([half.sum(1), np.abs(half - 1 / half.shape[1]).sum(1)]).astype(np.float32)
        distances += starts[is_empty.astype(np.intp)]
        by_bound = np.ascontiguousarray(half.T, np.float32)
        _add_l1(side.indptr.astype(np.int64), side.indices.astype(np.int32), side.data.copy(), by_bound, distances)
    return np.maximum(distances, 0)


@kernel
def _add_l1(offsets: Array, bounds: Array, values: Array, centres: Array, distances: Array) -> None:
    """Correct the distance of an all-zero profile by the entries that are not zero."""
    for row in range(len(distances)):
        own = distances[row]
        for j in range(offsets[row], offsets[row + 1]):
            value, column = values[j], centres[bounds[j]]
            for c in range(len(own)):
                own[c] += abs(value - column[c]) - column[c]


def _standard_ranks(rows: Array) -> Array:
    from scipy.stats import rankdata  # slow to import, and seldom needed

    ranks = rankdata(rows, axis=1) - (rows.shape[1] + 1) / 2
    return ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-12)


def agglomerate(profiles: Sides, clusters: int, kind: Profile, linkage: str, sizes: Array | None = None) -> Array:
    """The cluster of each row, numbered in order of first member. `sizes` says how many words each row stands for."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    rows = profiles.rows
    if rows <= clusters:
        return np.arange(rows)
    distances = distances_to(profiles, dense(profiles), kind)
    if sizes is not None:
        distances *= 2 / (1 / sizes[:, None] + 1 / sizes)  # Ward's factor, which is 1 for two single words
    tree = hierarchy.linkage(squareform(distances, checks=False), linkage)
    # SciPy's own cuts go by height, and so find too few clusters where heights tie.
    root = np.arange(2 * rows - clusters)
    for node, children in reversed(list(enumerate(tree[: rows - clusters, :2].astype(int), rows))):
        root[children] = root[node]
    _, firsts, labels = np.unique(root[:rows], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[labels]
