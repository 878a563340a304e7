"""How well one labelling matches another, from the table of their joint counts. Scores are percentages."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from distcat.arrays import Array


def contingency(found: Array, gold: Array, shape: tuple[int, int]) -> Array:
    return np.bincount(found.astype(np.int64) * shape[1] + gold, minlength=shape[0] * shape[1]).reshape(shape)


def many_to_one(table: Array) -> float:
    return float(100 * table.max(1).sum() / table.sum())


def one_to_one(table: Array) -> float:
    return float(100 * table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def _entropy(counts: Array) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def v_measure(table: Array) -> float:
    """The harmonic mean of homogeneity and completeness, which is mutual information over the mean entropy."""
    entropies = _entropy(table.sum(0)) + _entropy(table.sum(1))
    return 200 * max(0.0, 1 - _entropy(table) / entropies) if entropies > 1e-12 else 100.0


def standard_scores(table: Array) -> dict[str, float]:
    return {"many_to_one": many_to_one(table), "one_to_one": one_to_one(table), "v_measure": v_measure(table)}


def meta_accuracy(first: Array, second: Array) -> float:
    """Map categories to tags on each of two parts, and score on the other."""

    def correct(learn: Array, test: Array) -> int:
        mapping = np.where(learn.any(1), learn.argmax(1), learn.sum(0).argmax())
        return int(test[np.arange(len(test)), mapping].sum())

    return float(100 * (correct(first, second) + correct(second, first)) / (first.sum() + second.sum()))
