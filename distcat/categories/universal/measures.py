"""Sums and means over the words of a sample."""

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Array, Float32s, Ints, rows_of

_FARTHEST = 2.5


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sp.csr_array:
    """How often each pair occurs."""
    return sp.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def side_by_side(*parts: Array) -> Float32s:
    """Columns and tables as one table."""
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)


def shares(table: sp.csr_array) -> sp.csr_array:
    """With each row summing to 1."""
    totals = (table.sum(1) + 1e-9)[rows_of(table.indptr)]
    return sp.csr_array((table.data / totals, table.indices, table.indptr), table.shape)


def entropy(table: sp.csr_array) -> Array:
    """Of each row."""
    own = shares(table).data
    return -np.bincount(rows_of(table.indptr), own * np.log(own), table.shape[0])


def relative(values: Float32s, weights: Array) -> Float32s:
    """In standard deviations from the sample's own mean, which is what makes languages comparable."""
    weights = (weights / weights.sum()).astype(np.float32)
    centred = values - weights @ values
    centred /= np.sqrt(weights @ centred**2 + np.float32(1e-3))
    return np.clip(centred, -_FARTHEST, _FARTHEST, out=centred)


class Groups:
    """Several partitions of the words, over which all results are averaged."""

    def __init__(self, labels: Ints, weights: Array) -> None:
        partitions, size = labels.shape
        self.labels = labels + (labels.max() + 1) * np.arange(partitions)[:, None]
        self.members = tally(self.labels.ravel(), np.tile(np.arange(size), partitions), (self.labels.max() + 1, size))
        self._spread = self.members.T.tocsr() / np.float32(partitions)
        self._means = shares(self.members.multiply(weights.astype(np.float32)).tocsr())

    def spread(self, values: Array) -> Float32s:
        """From a row for each group to a row for each word."""
        return self._spread @ values

    def mean(self, values: Array) -> Float32s:
        """For each word, that of its groups."""
        return self.spread(self._means @ values)
