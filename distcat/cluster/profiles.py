"""A word's profile: how its left and its right neighbours spread over the bounds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.cluster.settings import Profile

_SHARES = 1024  # memberships count in whole shares, so that totals do not depend on the order of summing


class Sides(NamedTuple):
    """Two matrices with the same rows."""

    left: sp.csr_array
    right: sp.csr_array

    @property
    def rows(self) -> int:
        return self.left.shape[0]

    def take(self, rows: Array | slice) -> "Sides":
        return Sides(self.left[rows], self.right[rows])

    def over(self, bounds: sp.csr_array) -> "Sides":
        """From counts of neighbouring items to counts of their bounds."""
        return Sides(self.left @ bounds, self.right @ bounds)

    @staticmethod
    def stack(parts: Iterable["Sides"]) -> "Sides":
        return Sides(*(sp.vstack(side, format="csr") for side in zip(*parts, strict=True)))


def bounds_from(memberships: sp.csr_array, items: int) -> sp.csr_array:
    """Item by bound. Items without memberships count for nothing; the sentence boundary is the last bound."""
    shares = whole_shares(memberships)
    shares.resize((items, shares.shape[1]))
    return sp.csr_array(sp.block_diag([shares, sp.csr_array([[_SHARES]])], "csr", np.int64))


def whole_shares(memberships: sp.csr_array) -> sp.csr_array:
    shares = memberships.copy()
    shares.data = np.rint(shares.data * _SHARES).astype(np.int64)
    shares.eliminate_zeros()
    return shares


def summed_counts(counts: Sides, memberships: sp.csr_array) -> Sides:
    """Pseudo-targets: each cluster's members' counts, weighted by membership and summed."""
    return Sides(*((memberships.T @ side).tocsr().ceil().astype(np.int64) for side in counts))


def _row_shares(matrix: sp.csr_array) -> Array:
    """Each entry over its row's sum; 0 in a row that sums to 0."""
    totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return matrix.data / np.where(totals > 0, totals, 1)


@dataclass(frozen=True)
class Totals:
    """All that one row's profile needs to know of the other rows of its stage. Each array is side by bound."""

    counts: Array
    least_shares: Array  # the smallest P(bound | word) among the pairs that were seen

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


def dense(profiles: Sides) -> Array:
    """The left half followed by the right."""
    halves = [side.toarray() for side in profiles]
    return np.hstack([half + (half.sum(1, keepdims=True) == 0) / np.float32(half.shape[1]) for half in halves])


def centroids_of(profiles: Sides, labels: Array, clusters: int) -> Array:
    """The mean of each cluster's profiles."""
    sizes = np.bincount(labels, minlength=clusters)
    mean = sp.csr_array((1 / sizes[labels], (labels, np.arange(len(labels)))), (clusters, len(labels)))
    uniform = [(mean @ (np.diff(side.indptr) == 0))[:, None] / side.shape[1] for side in profiles]
    halves = [(mean @ side).toarray() + share for side, share in zip(profiles, uniform, strict=True)]
    return np.hstack(halves).astype(np.float32)
