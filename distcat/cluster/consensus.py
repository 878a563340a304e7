"""One labelling from many."""

import numpy as np

from distcat.arrays import Array
from distcat.compiled import kernel

_ROUNDS = 10
_STARTS = 6


def consensus(runs: list[Array], weights: Array, classes: int) -> Array:
    """Weighted k-means over the items' labels in all runs, started from each of several runs."""
    if len(runs) == 1:
        return runs[0]
    sizes = np.array([run.max() + 1 for run in runs])
    votes = (np.stack(runs, 1) + (np.cumsum(sizes) - sizes)).astype(np.int32)
    starts = [run.astype(np.int32) for run in runs[:_STARTS]]
    agreements = [_settle(votes, weights.astype(np.float64), labels, classes, int(sizes.sum())) for labels in starts]
    return starts[int(np.argmax(agreements))]


@kernel
def _settle(votes: Array, weights: Array, labels: Array, classes: int, options: int) -> float:
    """Improve `labels` in place; returns how closely the items then fit their centres."""
    fit = np.zeros(classes, np.float32)
    agreement = 0.0
    for _ in range(_ROUNDS):
        centres, totals = np.zeros((options, classes), np.float32), np.full(classes, 1e-30)
        for item in range(len(labels)):
            totals[labels[item]] += weights[item]
        for item in range(len(labels)):
            for run in range(votes.shape[1]):
                centres[votes[item, run], labels[item]] += weights[item] / totals[labels[item]]
        lengths = np.zeros(classes, np.float32)
        for option in range(options):
            for c in range(classes):
                lengths[c] += centres[option, c] * centres[option, c]
        agreement, moved = 0.0, 0
        for item in range(len(labels)):
            for c in range(classes):
                fit[c] = np.float32(-0.5) * lengths[c]
            for run in range(votes.shape[1]):
                row = centres[votes[item, run]]
                for c in range(classes):
                    fit[c] += row[c]
            best = labels[item]
            for c in range(classes):
                if fit[c] > fit[best]:
                    best = c
            agreement += weights[item] * fit[best]
            moved += best != labels[item]
            labels[item] = best
        if moved <= len(labels) // 500:
            break
    return agreement
