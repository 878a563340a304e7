"""Counting what a job uses. Each task measures itself, and its figures come back with its result."""

import pickle
import resource
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from distcat.arrays import Float64s, Int64s
from distcat.engines.base import BatchEngine, Item, Part, Result, TrainingEngine
from distcat.learn.model import Batch, Expectation, Expected, ShardPool, Slices, sliced
from distcat.store.location import Location
from distcat.store.traffic import on_a_core, traffic

Usage = Counter[str]
Engine = TypeVar("Engine", bound=BatchEngine, covariant=True)

_TRAFFIC = ("requests", "read_bytes", "written_bytes")
_COUNTED = (*_TRAFFIC, "tasks", "shuffle_pieces", "shuffled_bytes", "returned_bytes", "task_cpu_ms", "driver_cpu_ms")
_OF_AN_E_STEP = (*_TRAFFIC, "task_cpu_ns")
_AS_A_TABLE = "_usage"  # of an E-step, so that it is summed with the expected counts

_reported = Usage()


def _unreported() -> Usage:
    """A worker process's traffic since it was last asked. It runs one task at a time."""
    _reported.update(new := traffic() - _reported)
    return new


def _size(value: object) -> int:
    buffers: list[pickle.PickleBuffer] = []
    size = len(pickle.dumps(value, protocol=5, buffer_callback=buffers.append))  # measures without copying
    return size + sum(memoryview(buffer).nbytes for buffer in buffers)


def _peak_memory() -> int:
    with suppress(OSError, IndexError):  # Linux starts a process's ru_maxrss at its parent's
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) << 10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << (0 if sys.platform == "darwin" else 10)


def _run(is_remote: bool, sent: str, task: Callable[..., Result], *arguments: object) -> tuple[Result, Usage]:
    start = time.thread_time_ns()
    result = task(*arguments)
    spent = time.thread_time_ns() - start
    used = Usage({"tasks": 1, "task_cpu_ns": spent, sent: _size(result)})
    return result, used + (_unreported() if is_remote else Usage(own_task_cpu_ns=spent))


def _split(run: Callable[..., Any], split: Callable[[Item], Sequence[Part]], item: Item) -> list[tuple[Part, Any]]:
    pieces, used = run("shuffled_bytes", split, item)
    used["shuffle_pieces"] = len(pieces)
    return [(piece, None if number else used) for number, piece in enumerate(pieces)]


def _merge(run: Callable[..., Any], merge: Callable[..., Any], partition: int, pieces: Iterable[Any]) -> Any:
    of_splits = Usage()

    def bare() -> Iterator[Any]:
        for piece, used in pieces:
            of_splits.update(used)
            yield piece

    result, used = run("returned_bytes", merge, partition, bare())
    return result, used + of_splits


class Meter:
    """All that this process has used since the meter was made, and what its tasks used elsewhere."""

    def __init__(self) -> None:
        self._start, self._tasks, self._lock = self._own(), Usage(), threading.Lock()

    @staticmethod
    def _own() -> Usage:
        return traffic() + Usage(driver_cpu_ns=time.process_time_ns())

    def add(self, used: Mapping[str, int]) -> None:
        with self._lock:
            self._tasks.update(used)

    def read(self, since: Mapping[str, int] | None = None) -> dict[str, int]:
        """`since` is an earlier reading. The peak of memory is always that of the process's whole life."""
        with self._lock:
            used = self._own() - self._start + self._tasks
        used["task_cpu_ms"] = used["task_cpu_ns"] // 10**6
        used["driver_cpu_ms"] = (used["driver_cpu_ns"] - used["own_task_cpu_ns"]) // 10**6
        counted = {name: max(0, used[name] - (since or {}).get(name, 0)) for name in _COUNTED}
        return counted | {"driver_peak_bytes": _peak_memory()}


@dataclass(frozen=True)
class Metered(Generic[Engine]):
    engine: Engine
    meter: Meter
    is_remote: bool
    crowd: tuple[BatchEngine, threading.Semaphore] | None = None  # more local threads than cores, and those cores

    @property
    def _run(self) -> Callable[..., Any]:
        return partial(on_a_core, self.crowd[1], _run, False) if self.crowd else partial(_run, self.is_remote)

    @property
    def _batch(self) -> BatchEngine:
        return self.crowd[0] if self.crowd else self.engine

    def _counted(self, results: Iterable[tuple[Result, Usage]]) -> Iterator[Result]:
        for result, used in results:
            self.meter.add(used)
            yield result

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        return self._counted(self._batch.map(partial(self._run, "returned_bytes", task), items))

    def shuffle(
        self,
        split: Callable[[Item], Sequence[Part]],
        merge: Callable[[int, Iterable[Part]], Result],
        items: Sequence[Item],
        partitions: int,
    ) -> Iterator[Result]:
        tasks = partial(_split, self._run, split), partial(_merge, self._run, merge)
        return self._counted(self._batch.shuffle(*tasks, items, partitions))

    @contextmanager
    def pool(
        self: "Metered[TrainingEngine]", expectation: Expectation, shards: Sequence[Location]
    ) -> Iterator[ShardPool]:
        with self.engine.pool(_Reporting(expectation) if self.is_remote else expectation, shards) as pool:
            yield _MeteredPool(pool, self.meter) if self.is_remote else pool


@dataclass
class _Reporting:
    """Each actor has its own copy."""

    expectation: Expectation
    preparing_ns: int = 0  # not yet reported

    def sliced(self, shards: Sequence[Location]) -> tuple[Expectation, Slices]:
        start = time.thread_time_ns()
        own, slices = sliced(self.expectation, shards)
        return _Reporting(own, self.preparing_ns + time.thread_time_ns() - start), slices

    def prepare(self, shard: Location) -> list[Batch]:
        start = time.thread_time_ns()
        batches = self.expectation.prepare(shard)
        self.preparing_ns += time.thread_time_ns() - start
        return batches

    def expect(self, batch: Any, probabilities: Mapping[str, Float64s], hard: bool, counts: dict[str, Int64s]) -> int:
        start, names = time.thread_time_ns(), [name for name in probabilities if name != _AS_A_TABLE]
        own = {name: counts[name] for name in names}
        likelihood = self.expectation.expect(batch, {name: probabilities[name] for name in names}, hard, own)
        counts |= own
        used = _unreported() + Usage(task_cpu_ns=self.preparing_ns + time.thread_time_ns() - start)
        counts[_AS_A_TABLE] += [used[name] for name in _OF_AN_E_STEP]
        self.preparing_ns = 0
        return likelihood


@dataclass(frozen=True)
class _MeteredPool:
    pool: ShardPool
    meter: Meter

    def expect(self, probabilities: Mapping[str, Float64s], hard: bool) -> Expected:
        expected = self.pool.expect({**probabilities, _AS_A_TABLE: np.zeros(len(_OF_AN_E_STEP))}, hard)
        self.meter.add(dict(zip(_OF_AN_E_STEP, expected.counts.pop(_AS_A_TABLE).tolist(), strict=True)))
        return expected
