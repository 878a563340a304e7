"""The tree over many classes, by Ward's linkage, so that a path's prefixes are useful features.

Joining by mutual information spends the top of the tree on function words, since they have most of the tokens.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import xlogy

from distcat.arrays import Float64s, Int32s, Int64s
from distcat.cluster.membership import from_labels
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.vectors import unit_rows
from distcat.text.spelling import CAPITAL

_COUNT_POWER = 0.25  # a class weighs more like its words than like its tokens
_NEIGHBOUR_WEIGHT, _CAPITAL_WEIGHT = 2.0, 0.7  # beside 1 for the centroid


def describe_classes(shortlist: Shortlist, labels: Int32s, sums: Int64s) -> tuple[Float64s, Float64s]:
    """A point and a weight for each class: its centroid, its neighbours by Hellinger distance, and its capitals."""
    classes, bigrams = len(sums), shortlist.bigrams
    member = from_labels(np.append(labels, classes), classes + 1)
    roots = sp.csr_array((np.sqrt(bigrams.data), bigrams.indices, bigrams.indptr), bigrams.shape)
    pairs = (member.T @ (roots @ member)).toarray()
    sides = [_NEIGHBOUR_WEIGHT * unit_rows(np.sqrt(side[:classes])) for side in (pairs, pairs.T)]
    capitals = np.bincount(labels, shortlist.counts * (shortlist.shapes & CAPITAL), classes)
    capitals = _CAPITAL_WEIGHT * capitals / np.maximum(np.bincount(labels, shortlist.counts, classes), 1)
    weights = np.bincount(labels[: shortlist.words], shortlist.counts[: shortlist.words] ** _COUNT_POWER, classes)
    return np.hstack([unit_rows(sums.astype(np.float64)), *sides, capitals[:, None]]), np.maximum(weights, 1)


def ward_tree(points: Float64s, weights: Float64s) -> Int32s:
    """The joins in SciPy's linkage numbering: always the pair that adds least to the weighted variance."""
    size, weights, squares = len(points), weights.astype(np.float64), np.square(points).sum(1)
    costs = (squares[:, None] + squares - 2 * points @ points.T) / (1 / weights[:, None] + 1 / weights)
    np.fill_diagonal(costs, np.inf)
    nodes, nearest, merges = np.arange(size), costs.argmin(1), np.empty((size - 1, 2), np.int32)
    for step in range(size - 1):
        a = int(costs[np.arange(size), nearest].argmin())
        b = int(nearest[a])
        joined = (weights[a] + weights) * costs[a] + (weights[b] + weights) * costs[b] - weights * costs[a, b]
        weights[a] += weights[b]
        costs[a] = costs[:, a] = joined / (weights[a] + weights)  # Lance and Williams
        costs[b] = costs[:, b] = np.inf
        merges[step], nodes[a] = sorted((nodes[a], nodes[b])), size + step
        nearest[b] = b
        # A union is no nearer than the nearer of its parts, so only their neighbours must look again.
        stale = np.flatnonzero(((nearest == a) | (nearest == b)) & (nearest != np.arange(size)))
        nearest[stale] = costs[stale].argmin(1)
    return merges


def information_along(pairs: Float64s, merges: Int32s) -> Float64s:
    """The bits of mutual information before any join and after each. `pairs` has the boundary last."""
    shares, places = pairs / max(pairs.sum(), 1.0), list(range(len(merges) + 1))

    def terms(*own: int) -> float:
        """Those that involve these classes."""
        rows, columns, within = shares[list(own)], shares[:, list(own)], shares[np.ix_(own, own)]
        return _terms(rows) + _terms(columns) - _terms(within) - _terms(rows.sum(1)) - _terms(columns.sum(0))

    information = [_terms(shares) - _terms(shares.sum(0)) - _terms(shares.sum(1))]
    for first, second in merges:
        a, b = places[first], places[second]
        before = terms(a, b)
        for table in (shares, shares.T):
            table[a] += table[b]
            table[b] = 0
        information.append(information[-1] - before + terms(a))
        places.append(a)
    return np.maximum(information, 0) / np.log(2)


def _terms(shares: Float64s) -> float:
    return float(xlogy(shares, shares).sum())
