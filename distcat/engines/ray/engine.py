"""Ray tasks for the steps that map over partitions, and for clustering runs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ray
from ray.exceptions import RayError

from distcat.engines.base import Item, Part, Result
from distcat.engines.ray.actors import ActorPool
from distcat.engines.ray.transport import last_line, pack, unpack, wait_for
from distcat.engines.remote import attempt, attempt_split, received
from distcat.errors import DistcatError
from distcat.learn.model import Expectation, ShardPool
from distcat.store.location import Location


def _run(task: list[ray.ObjectRef], item: object) -> bytes:
    """The task is in a list, or Ray would fetch it whether or not this worker has it."""
    return pack(attempt(received(task[0].hex(), lambda: ray.get(task[0])), item))


def _split(split: bytes, item: Item, partitions: int) -> Any:
    packed = [pack(piece) for piece in attempt_split(unpack(split), item, partitions)]
    return packed if partitions > 1 else packed[0]


def _merge(merge: bytes, partition: int, pieces: list[Any]) -> bytes:
    return pack(attempt(unpack(merge), partition, (unpack(ray.get(piece)) for piece in pieces)))


class RayEngine:
    def __init__(self, workers: int | None, memory_bytes: int) -> None:
        self._workers, self._memory_bytes = workers, memory_bytes

    @property
    def _cores(self) -> int:
        return self._workers or max(1, int(ray.cluster_resources().get("CPU", 1)))

    def _in_order(self, references: Iterable[ray.ObjectRef]) -> Iterator[Any]:
        """Tasks are submitted only a little ahead of their results being used."""
        pending: deque[Any] = deque()
        for reference in references:
            pending.append(reference)
            if len(pending) >= 4 * self._cores:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        shared, run = ray.put(pack(task)), ray.remote(_run)
        return self._in_order(run.remote([shared], item) for item in items)

    def shuffle(
        self,
        split: Callable[[Item], Sequence[Part]],
        merge: Callable[[int, Iterable[Part]], Result],
        items: Sequence[Item],
        partitions: int,
    ) -> Iterator[Result]:
        splitter, merger = ray.put(pack(split)), ray.put(pack(merge))
        cut, join = ray.remote(num_returns=partitions)(_split), ray.remote(_merge)
        pieces = [cut.remote(splitter, item, partitions) for item in items]
        pieces = pieces if partitions > 1 else [[piece] for piece in pieces]
        for piece in pieces:  # a merge that waited for its pieces would hold a worker process
            wait_for(piece[0])
        return self._in_order(join.remote(merger, p, [piece[p] for piece in pieces]) for p in range(partitions))

    @contextmanager
    def pool(self, expectation: Expectation, shards: Sequence[Location]) -> Iterator[ShardPool]:
        pool = ActorPool(expectation, shards, min(self._cores, len(shards)), self._memory_bytes)
        try:
            yield pool
        finally:
            pool.close()


def _result(reference: ray.ObjectRef) -> Any:
    wait_for(reference)
    try:
        return unpack(ray.get(reference))
    except RayError as error:
        raise DistcatError(f"a Ray task failed: {last_line(error)}") from None
