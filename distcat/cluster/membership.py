"""Fuzzy memberships: sparse matrices, word by cluster, whose rows sum to one."""

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Float64s, Floats, Int32s, Int64s, Ints, offsets_of, rows_of

_NO_DISTANCE = 1e-5  # rounding leaves a lone member about this far from its own centroid


def from_columns(clusters: Ints, weights: Floats, size: int) -> sp.csr_array:
    """From clusters and their weights, both (rows, best). Weights of zero are left out, and the order is kept."""
    return sp.csr_array(compressed(clusters, weights), (len(weights), size))


def compressed(clusters: Ints, weights: Floats) -> tuple[Float64s, Int32s, Int64s]:
    """That matrix's data, indices and indptr."""
    is_kept = weights > 0
    shares = weights / np.maximum(weights.sum(1, keepdims=True), 1e-300 if weights.dtype == np.float64 else 1e-30)
    return shares[is_kept].astype(np.float64), clusters[is_kept].astype(np.int32), offsets_of(is_kept.sum(1))


def from_labels(labels: Ints, size: int) -> sp.csr_array:
    """A label of -1 gives an empty row."""
    return from_columns(labels[:, None], (labels[:, None] >= 0).astype(np.float64), size)


def strongest(weights: Floats, best: int, least_share: float = 0.0) -> sp.csr_array:
    """Each row's `best` weights, falling, without those below a share of the row's largest."""
    return from_columns(*strongest_columns(weights, best, least_share), weights.shape[1])


def strongest_columns(weights: Floats, best: int, least_share: float) -> tuple[Int32s, Floats]:
    rest, rows = weights.copy(), np.arange(len(weights))
    clusters = np.empty((len(weights), min(best, weights.shape[1])), np.int32)
    for place in clusters.T:
        place[:] = rest.argmax(1)
        rest[rows, place] = -1
    kept = weights[rows[:, None], clusters]
    return clusters, np.where(kept >= least_share * kept[:, :1], kept, 0)


def falling(memberships: sp.csr_array, least_share: float, best: int | None = None) -> sp.csr_array:
    """The same for a matrix with few entries a row, whose weights need not sum to one."""
    rows = rows_of(memberships.indptr)
    places = np.arange(len(rows)) - memberships.indptr[rows]
    weights = np.zeros((memberships.shape[0], places.max(initial=0) + 1))
    clusters = np.zeros(weights.shape, np.int32)
    weights[rows, places], clusters[rows, places] = memberships.data, memberships.indices
    order = np.argsort(-weights, axis=1, kind="stable")[:, :best]
    weights, clusters = np.take_along_axis(weights, order, 1), np.take_along_axis(clusters, order, 1)
    return from_columns(clusters, np.where(weights >= least_share * weights[:, :1], weights, 0), memberships.shape[1])


def best_of(memberships: sp.csr_array) -> Int32s:
    """Each row's likeliest cluster, or -1 for an empty row."""
    ordered = falling(memberships, 1.0)
    firsts = np.append(ordered.indices, -1)[ordered.indptr[:-1]]
    return np.where(np.diff(ordered.indptr) > 0, firsts, -1).astype(np.int32)


def smallest_distance(distances: Floats) -> float:
    """d₀: the smallest distance above zero."""
    return float(distances.min(initial=np.inf, where=distances > _NO_DISTANCE))


def fuzzy_memberships(distances: Floats, smallest: float, best: int) -> sp.csr_array:
    """Similarity is d₀ / (d + d₀); each word keeps its `best` clusters."""
    smallest = smallest if np.isfinite(smallest) else 1.0
    return strongest(smallest / (distances + smallest), best)
