"""The E-step over shards, and the harmonic start."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from distcat.arrays import Float64s, Int64s, offsets_of
from distcat.learn.distribution import Distribution
from distcat.learn.model import UNIT, Batch, Expected
from distcat.parsing.model.charts import count_decisions
from distcat.parsing.model.grammar import NO_PRIOR, Biases, Inventory, shaped
from distcat.parsing.tagged import Tagged
from distcat.store.location import Location

_BATCH_SENTENCES = 1024
_START_STEPS = 20


@dataclass(frozen=True)
class TreeExpectation:
    inventory: Inventory
    biases: Biases
    max_words: int
    read: Callable[[Location], Tagged]

    def prepare(self, shard: Location) -> list[Batch]:
        """Batches of distinct sentences of one length, with how often each occurs."""
        sentences = self.read(shard).bare.tags
        tags, lengths = self.inventory.encode(sentences), sentences.lengths
        batches: list[Batch] = []
        for length in np.unique(lengths[(lengths > 0) & (lengths <= self.max_words)]):
            starts = sentences.offsets[:-1][lengths == length]
            rows, repeats = np.unique(tags[starts[:, None] + np.arange(length)], axis=0, return_counts=True)
            cuts = range(_BATCH_SENTENCES, len(rows), _BATCH_SENTENCES)
            batches += zip(np.split(np.ascontiguousarray(rows), cuts), np.split(repeats, cuts), strict=True)
        return batches

    def expect(self, batch: Batch, probabilities: Mapping[str, Float64s], hard: bool, counts: dict[str, Int64s]) -> int:
        rows, repeats = batch
        offsets = offsets_of(np.full(len(rows), rows.shape[1]))
        factors = self.biases.factors(probabilities)
        return count_decisions(rows.ravel(), offsets, repeats, factors, NO_PRIOR, 1.0, hard, shaped(counts))

    def harmonic_counts(self, shard: Location) -> Expected:
        """Counts as if any word were the root, and every other word chose its head in proportion to 1/distance."""
        tags = len(self.inventory)
        root, attach = np.zeros(tags, np.int64), np.zeros((tags, 2, tags), np.int64)
        for rows, repeats in self.prepare(shard):
            n = rows.shape[1]
            ahead = np.arange(n) - np.arange(n)[:, None]  # by head, then dependent
            nearness = (ahead != 0) / np.maximum(np.abs(ahead), 1)
            shares = np.rint(UNIT * (n - 1) / n * nearness / np.maximum(nearness.sum(axis=0), 1)).astype(np.int64)
            np.add.at(root, rows, repeats[:, None] * (UNIT // n))
            sides = (ahead > 0).astype(int)
            np.add.at(attach, (rows[:, :, None], sides, rows[:, None, :]), repeats[:, None, None] * shares)
        return Expected({"root": root, "attach": attach.ravel()}, 0)


def start_weights(
    tables: Mapping[str, Distribution], harmonic: Expected, inventory: Inventory, verb_root: float
) -> dict[str, Float64s]:
    """Weights fitted to the harmonic counts. Stopping starts at even odds."""
    weights = {name: np.zeros(table.weight_shape) for name, table in tables.items()}
    counts = {name: table / UNIT for name, table in harmonic.counts.items()}
    counts["root"][inventory.is_in("verb")] *= verb_root
    return weights | {name: tables[name].maximise(weights[name], counts[name], _START_STEPS) for name in counts}
