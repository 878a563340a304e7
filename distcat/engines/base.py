"""What pipelines ask of an engine. Tasks are picklable, and may run more than once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from distcat.learn.model import Expectation, ShardPool
from distcat.progress import activity
from distcat.store.location import Location

Item = TypeVar("Item")
Part = TypeVar("Part")
Result = TypeVar("Result")


class BatchEngine(Protocol):
    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """The results in the items' order. Bind what all items share with `functools.partial`: it is sent once."""

    def shuffle(
        self,
        split: Callable[[Item], Sequence[Part]],
        merge: Callable[[int, Iterable[Part]], Result],
        items: Sequence[Item],
        partitions: int,
    ) -> Iterator[Result]:
        """Sum by key: `split` cuts an item into a piece for each partition; `merge` sums one's pieces, in any order.

        A failed split raises where its piece is taken, so `merge` must take them all before it writes anything.
        """


class TrainingEngine(BatchEngine, Protocol):
    def pool(self, expectation: Expectation, shards: Sequence[Location]) -> AbstractContextManager[ShardPool]:
        """Workers that hold the shards and run E-steps until the block ends."""


def tracked(title: str, results: Iterable[Result], sizes: Sequence[float], unit: str) -> Iterator[Result]:
    """Show progress as results arrive, each worth its size."""
    with activity(title, sum(sizes), unit) as advance:
        for result, size in zip(results, sizes, strict=True):
            advance(size)
            yield result
