"""Fitting the arc scorer to trees: the shipped weights to treebanks, and a parser's own to corrected sentences."""

from collections.abc import Iterable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from distcat.arrays import take_rows
from distcat.parsing.model.scorer import Examples, Pass, Weights

_WARMING = 20
_BATCH_WORDS, _RATE, _LEXICAL_DROPOUT = 256, 2e-3, 0.3
_STEPS_BY_ROOT, _MOST_STEPS = 2.0, 3000


def descend(start: Weights, batches: Iterable[Examples], steps: int, rate: float, decay: float) -> Weights:
    """By AdamW, with a rate that falls to 0 over so many batches."""
    weights = {name: part.copy() for name, part in start.items()}
    moments = {name: np.zeros((2, *part.shape), np.float32) for name, part in weights.items()}
    with threadpool_limits(1):  # the number of threads would change the rounding
        for step, batch in zip(range(steps), batches, strict=False):
            now = rate * min((step + 1) / _WARMING, 1 - step / steps)
            for name, gradient in Pass(weights, *batch[:3]).loss(batch)[1].items():
                first, second = moments[name]
                first += 0.1 * (gradient - first)
                second += 0.01 * (gradient**2 - second)
                weights[name] -= now * (
                    first / (np.sqrt(second / (1 - 0.99 ** (step + 1))) + 1e-4) + decay * weights[name]
                )
    return weights


def adapted(weights: Weights, lexical_rows: int, trees: Examples) -> Weights:
    """The weights after going on from where they are. They gain a row for each key, and a last for a hidden one."""
    rng, words = np.random.default_rng(0), int(trees.offsets[-1])
    size = -(-_BATCH_WORDS * (len(trees.offsets) - 1) // words)

    def batches() -> Iterator[Examples]:
        while True:
            order = rng.permutation(len(trees.offsets) - 1)
            for rows in np.array_split(order, -(-len(order) // size)):
                offsets, own = take_rows(trees.offsets, rows)
                keys = np.where(
                    rng.random((len(trees.keys), len(own))) < _LEXICAL_DROPOUT, lexical_rows, trees.keys[:, own]
                )
                yield Examples(trees.features[own], keys, offsets, trees.heads[own], trees.labels[own])

    start = weights | {"lexical": np.zeros((lexical_rows + 1, weights["input"].shape[1]), np.float32)}
    return descend(start, batches(), min(int(_STEPS_BY_ROOT * words**0.5), _MOST_STEPS), _RATE, 0.0)
