"""Ray tasks for the steps that map over partitions, and for clustering runs."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

import ray
from ray.exceptions import RayError

from distcat.engines.base import Item, Result
from distcat.engines.ray.actors import ActorPool
from distcat.engines.ray.shuffle import Shuffler
from distcat.engines.ray.transport import cancel, fetch, last_line, pack, unpack
from distcat.engines.remote import attempt, received, waiting
from distcat.errors import DistcatError, StorageError
from distcat.learn.model import Expectation, ShardPool
from distcat.store.location import Location

_LEAST_AHEAD = 32  # tasks


def _run(task: list[ray.ObjectRef], item: object) -> bytes:
    """The task is in a list, or Ray would fetch it whether or not this worker has it."""
    return pack(attempt(received(task[0].hex(), lambda: ray.get(task[0])), item))


class RayEngine:
    def __init__(self, workers: int | None, memory_bytes: int) -> None:
        self._workers, self._memory_bytes = workers, memory_bytes
        self._run = ray.remote(retry_exceptions=[StorageError])(_run)
        self._shuffler = Shuffler(self)
        self.shuffle = self._shuffler.shuffle
        self._unanswered: set[ray.ObjectRef] = set()  # kept here, since a traceback keeps a failed map from ending

    def close(self) -> None:
        cancel(self._unanswered)
        self._shuffler.close()

    @property
    def _cores(self) -> int:
        return self._workers or max(1, int(ray.cluster_resources().get("CPU", 1)))

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Enough tasks are pending to make an autoscaler add nodes, but too few for their results to pile up."""
        shared, done = ray.put(pack(task)), 0
        unsent = (self._submit(shared, item) for item in items)
        pending: deque[ray.ObjectRef] = deque()
        with waiting(lambda: f"Ray: {done:,} of {len(items):,} tasks done"):
            while done < len(items):
                if done + len(pending) < len(items):
                    pending += islice(unsent, max(0, max(_LEAST_AHEAD, 4 * self._cores) - len(pending)))
                yield self._answer(pending.popleft())
                done += 1

    def _submit(self, task: ray.ObjectRef, item: object) -> ray.ObjectRef:
        self._unanswered.add(reference := self._run.remote([task], item))
        return reference

    def _answer(self, reference: ray.ObjectRef) -> Any:
        result = _result(reference)
        self._unanswered.remove(reference)
        return result

    @contextmanager
    def pool(self, expectation: Expectation, shards: Sequence[Location]) -> Iterator[ShardPool]:
        most = min(self._workers or len(shards), len(shards))
        with closing(ActorPool(expectation, shards, min(self._cores, most), most, self._memory_bytes)) as pool:
            yield pool


def _result(reference: ray.ObjectRef) -> Any:
    try:
        return unpack(fetch(reference))
    except RayError as error:
        if isinstance(cause := getattr(error, "cause", None), StorageError):
            raise cause from None
        raise DistcatError(f"a Ray task failed: {last_line(error)}") from None
