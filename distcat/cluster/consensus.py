"""One labelling from many."""

import numpy as np

from distcat.arrays import Float32s, Float64s, Int32s, Int64s, Ints, Mapper
from distcat.compiled import kernel

_ROUNDS = 10
_STARTS = 6
_MOST_CELLS_A_THREAD = 20_000_000


def consensus(runs: list[Ints], weights: Int64s | Float64s, classes: int, mapper: Mapper = map) -> Int32s:
    """Weighted k-means over the items' labels in all runs, started from each of several runs."""
    if len(runs) == 1:
        return runs[0]
    votes, options = ballots(runs)
    weights = weights.astype(np.float64)

    def settle(start: Ints) -> tuple[float, Int32s]:
        labels, agreement = start.astype(np.int32), 0.0
        for _ in range(_ROUNDS):
            centres, fit = np.zeros((options, classes), np.float32), np.zeros(classes, np.float32)
            _add_votes(votes, weights / np.bincount(labels, weights)[labels], labels, centres)
            agreement, moved = _reassign(votes, weights, centres, np.einsum("ij,ij->j", centres, centres), fit, labels)
            if moved <= len(labels) // 500:
                break
        return agreement, labels

    mapper = mapper if options * classes <= _MOST_CELLS_A_THREAD else map
    return max(mapper(settle, runs[:_STARTS]), key=lambda result: result[0])[1]


def ballots(runs: list[Ints]) -> tuple[Int32s, int]:
    """Each class numbered after those of the earlier runs, (items, runs), and how many classes there are in all."""
    starts = np.cumsum([0, *(run.max() + 1 for run in runs)])
    return (np.stack(runs, 1) + starts[:-1]).astype(np.int32), int(starts[-1])


@kernel
def _add_votes(votes: Int32s, shares: Float64s, labels: Int32s, centres: Float32s) -> None:
    for item in range(len(labels)):
        for run in range(votes.shape[1]):
            centres[votes[item, run], labels[item]] += shares[item]


@kernel
def _reassign(
    votes: Int32s, weights: Float64s, centres: Float32s, lengths: Float32s, fit: Float32s, labels: Int32s
) -> tuple[float, int]:
    """Give each item its nearest of `centres`, (options, classes). Returns how closely they fit, and how many moved."""
    agreement, moved = 0.0, 0
    for item in range(len(labels)):
        for c in range(len(fit)):
            fit[c] = np.float32(-0.5) * lengths[c]
        for run in range(votes.shape[1]):
            option = votes[item, run]
            for c in range(len(fit)):
                fit[c] += centres[option, c]
        best = labels[item]
        for c in range(len(fit)):
            if fit[c] > fit[best]:
                best = c
        agreement += weights[item] * fit[best]
        moved += best != labels[item]
        labels[item] = best
    return agreement, moved
