"""How well one labelling matches another, from the table of their joint counts. Scores are percentages."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from distcat.arrays import Int32s, Int64s


def contingency(found: Int32s, gold: Int32s, shape: tuple[int, int]) -> Int64s:
    return np.bincount(found.astype(np.int64) * shape[1] + gold, minlength=shape[0] * shape[1]).reshape(shape)


def _entropy(counts: Int64s) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def standard_scores(table: Int64s) -> dict[str, float]:
    """Of a table (categories, tags). The V-measure is mutual information over the mean entropy."""
    entropies = _entropy(table.sum(0)) + _entropy(table.sum(1))
    return {
        "many_to_one": float(100 * table.max(1).sum() / table.sum()),
        "one_to_one": float(100 * table[linear_sum_assignment(table, maximize=True)].sum() / table.sum()),
        "v_measure": 200 * max(0.0, 1 - _entropy(table) / entropies) if entropies > 1e-12 else 100.0,
    }


def meta_accuracy(first: Int64s, second: Int64s) -> float:
    """Map categories to tags on each of two parts, and score on the other."""

    def correct(learn: Int64s, test: Int64s) -> int:
        mapping = np.where(learn.any(1), learn.argmax(1), learn.sum(0).argmax())
        return int(test[np.arange(len(test)), mapping].sum())

    return float(100 * (correct(first, second) + correct(second, first)) / (first.sum() + second.sum()))
