"""Profiles, which say how a word's left and right neighbours spread over the bounds, and how far apart they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Float32s, Float64s, Int32s, Int64s, Ints
from distcat.cluster.settings import Profile
from distcat.compiled import kernel

_SHARES = 1024  # memberships count in whole shares, so that totals do not depend on the order of summing
_FARTHEST = 4.01  # just over the distance of two profiles that share no bound
_SURE_COUNT = 20


class Sides(NamedTuple):
    """Two matrices with the same rows."""

    left: sp.csr_array
    right: sp.csr_array

    @property
    def rows(self) -> int:
        return self.left.shape[0]

    def take(self, rows: Ints | slice) -> "Sides":
        return Sides(self.left[rows], self.right[rows])

    def over(self, bounds: sp.csr_array) -> "Sides":
        """From counts of neighbouring items to counts of their bounds."""
        return Sides(self.left @ bounds, self.right @ bounds)

    @staticmethod
    def stack(parts: Iterable["Sides"]) -> "Sides":
        return Sides(*(sp.vstack(side, format="csr") for side in zip(*parts, strict=True)))


def bounds_from(memberships: sp.csr_array, items: int) -> sp.csr_array:
    """Item by bound. Items without memberships count for nothing; the sentence boundary is the last bound."""
    shares = memberships.copy()
    shares.data = np.rint(shares.data * _SHARES).astype(np.int64)
    shares.eliminate_zeros()
    shares.resize((items, shares.shape[1]))
    return sp.csr_array(sp.block_diag([shares, sp.csr_array([[_SHARES]])], "csr", np.int64))


def _row_shares(matrix: sp.csr_array) -> Float64s:
    """Each entry over its row's sum; 0 in a row that sums to 0."""
    totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return matrix.data / np.where(totals > 0, totals, 1)


@dataclass(frozen=True)
class Totals:
    """All that one row's profile needs to know of the other rows of its stage. Each array is (2 sides, bounds)."""

    counts: Int64s
    least_shares: Float64s  # the smallest P(bound | word) among the pairs that were seen

    @classmethod
    def of(cls, counts: Sides) -> "Totals":
        least = np.full((2, counts.left.shape[1]), np.inf)
        for side, matrix in zip(least, counts, strict=True):
            np.minimum.at(side, matrix.indices, _row_shares(matrix))
        return cls(np.stack([matrix.sum(axis=0) for matrix in counts]), least)

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.counts + other.counts, np.minimum(self.least_shares, other.least_shares))


def profiles_of(counts: Sides, totals: Totals, kind: Profile) -> Sides:
    """Each half sums to 1, or is left empty, which stands for uniform.

    An unseen pair has no PMI. NRPMI gives it the floor, which is the smallest PMI of any pair that was seen.
    """
    halves = []
    for matrix, columns, least in zip(counts, totals.counts, totals.least_shares, strict=True):
        half = sp.csr_array((_row_shares(matrix), matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
        half.sort_indices()  # a row's sum must not depend on how its counts were gathered
        if kind != "conditional" and half.nnz:
            rarity = columns.sum() / np.maximum(columns, 1)
            ratios = half.data * rarity[half.indices]
            half.data = np.log2(ratios / (least * rarity).min() if kind == "nrpmi" else 1 + ratios)
            half.data = _row_shares(half)
            half.eliminate_zeros()
        halves.append(half.astype(np.float32))
    return Sides(*halves)


def dense(profiles: Sides) -> Float32s:
    """The left half followed by the right: (rows, 2 * bounds)."""
    halves = [side.toarray() for side in profiles]
    return np.hstack([half + (half.sum(1, keepdims=True) == 0) / np.float32(half.shape[1]) for half in halves])


def centroids_of(profiles: Sides, labels: Ints, clusters: int) -> Float32s:
    """The mean of each cluster's profiles: (clusters, 2 * bounds)."""
    sizes = np.bincount(labels, minlength=clusters)
    mean = sp.csr_array((1 / sizes[labels], (labels, np.arange(len(labels)))), (clusters, len(labels)))
    uniform = [(mean @ (np.diff(side.indptr) == 0))[:, None] / side.shape[1] for side in profiles]
    halves = [(mean @ side).toarray() + share for side, share in zip(profiles, uniform, strict=True)]
    return np.hstack(halves).astype(np.float32)


def distances_to(profiles: Sides, centres: Float32s, kind: Profile) -> Float32s:
    """(profiles, centres): Spearman's for conditional probabilities, and otherwise L1. The centres are dense."""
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


def nearness(profiles: Sides, centres: Float32s, counts: Ints | Float64s) -> Float64s:
    """(profiles, centres): odds, which are the surer the oftener a word was seen. A centre of zeros has none."""
    overlaps = _FARTHEST - distances_to(profiles, centres, "nrpmi")
    return overlaps ** (2 * np.sqrt(np.minimum(counts, _SURE_COUNT)))[:, None] * centres.any(1)


@kernel
def _add_l1(offsets: Int64s, bounds: Int32s, values: Float32s, centres: Float32s, distances: Float32s) -> None:
    """Correct the distance of an all-zero profile by the entries that are not zero."""
    for row in range(len(distances)):
        own = distances[row]
        for j in range(offsets[row], offsets[row + 1]):
            value, column = values[j], centres[bounds[j]]
            for c in range(len(own)):
                own[c] += abs(value - column[c]) - column[c]


def _standard_ranks(rows: Float32s) -> Float64s:
    from scipy.stats import rankdata  # slow to import, and seldom needed

    ranks = rankdata(rows, axis=1) - (rows.shape[1] + 1) / 2
    return ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-12)


def agglomerate(profiles: Sides, clusters: int, kind: Profile, linkage: str, sizes: Float64s | None = None) -> Int64s:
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
