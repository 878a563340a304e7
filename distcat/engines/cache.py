"""A worker's shards: kept in memory while they fit, read again each round when they do not."""

import threading
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from distcat.arrays import Float64s
from distcat.learn.model import Batch, Expectation, Expected
from distcat.store.location import Location


def _size(batches: list[Batch]) -> int:
    return sum(getattr(part, "nbytes", 0) for batch in batches for part in batch)


class ShardCache:
    def __init__(self, expectation: Expectation, shards: Sequence[Location], memory_bytes: int) -> None:
        self.expectation = expectation
        self.shards = shards
        self.held: dict[int, list[Batch]] = {}
        self._room = memory_bytes
        self._lock = threading.Lock()

    def batches(self, index: int) -> list[Batch]:
        if index in self.held:
            return self.held[index]
        batches = self.expectation.prepare(self.shards[index])
        size = _size(batches)
        with self._lock:
            if size <= self._room:
                self._room -= size
                self.held[index] = batches
        return batches

    def keep_only(self, indices: Collection[int]) -> None:
        for index in self.held.keys() - set(indices):
            self._room += _size(self.held.pop(index))

    def expect(self, batches: Iterable[Batch], probabilities: Mapping[str, Float64s], hard: bool) -> Expected:
        counts = {name: np.zeros(table.shape, np.int64) for name, table in probabilities.items()}
        likelihood = sum(int(self.expectation.expect(batch, probabilities, hard, counts)) for batch in batches)
        return Expected(counts, likelihood)
