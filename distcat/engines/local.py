"""Threads on this machine. Kernels and Arrow release the GIL, so they run side by side."""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

from distcat.arrays import Float64s
from distcat.engines.base import Item, Part, Result
from distcat.engines.cache import ShardCache
from distcat.errors import UserError
from distcat.learn.model import Batch, Expectation, Expected, ShardPool, total
from distcat.store.backends import explained
from distcat.store.location import Location
from distcat.store.traffic import thread_pool

_SHUFFLE_MEMORY = 256 << 20


class LocalEngine:
    def __init__(self, workers: int | None = None, memory_bytes: int = 1 << 30) -> None:
        if workers and workers < 0:
            raise UserError(f"`workers` must be 1 or more, not {workers}")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.workers = workers or cores or 1
        self._memory_bytes = memory_bytes

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        if self.workers == 1:
            yield from map(task, items)
            return
        pending: deque[Future[Result]] = deque()
        with thread_pool(self.workers) as threads:
            for item in items:
                pending.append(threads.submit(task, item))
                if len(pending) > 2 * self.workers:  # finished results must not pile up
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def shuffle(
        self,
        split: Callable[[Item], Sequence[Part]],
        merge: Callable[[int, Iterable[Part]], Result],
        items: Sequence[Item],
        partitions: int,
    ) -> Iterator[Result]:
        with TemporaryFile(buffering=0) as file:
            spill = _Spill(file, partitions)
            deque(self.map(lambda item: spill.add(split(item)), items), maxlen=0)
            yield from self.map(lambda partition: merge(partition, spill.take(partition)), range(partitions))

    @contextmanager
    def meanwhile(self, chore: Callable[[], object]) -> Iterator[None]:
        """Do a chore beside the block. With one worker it is done first."""
        with ThreadPoolExecutor(1) as thread:
            done = thread.submit(chore)
            if self.workers == 1:
                done.result()
            yield
            done.result()

    @contextmanager
    def pool(self, expectation: Expectation, shards: Sequence[Location]) -> Iterator[ShardPool]:
        yield _ThreadPool(self, ShardCache(expectation, shards, self._memory_bytes))


class _Spill:
    """A shuffle's pieces by partition: in memory at first, then in a scratch file."""

    def __init__(self, file: IO[bytes], partitions: int) -> None:
        self._file = file
        self._held: list[deque[Any]] = [deque() for _ in range(partitions)]
        self._spilt: list[list[tuple[int, int]]] = [[] for _ in range(partitions)]
        self._room = _SHUFFLE_MEMORY
        self._lock = threading.Lock()

    def add(self, pieces: Sequence[object]) -> None:
        buffers: list[pickle.PickleBuffer] = []
        size = len(pickle.dumps(pieces, protocol=5, buffer_callback=buffers.append))  # measures without copying
        with self._lock:
            self._room -= size + sum(memoryview(buffer).nbytes for buffer in buffers)
            fits = self._room >= 0
        for held, spilt, piece in zip(self._held, self._spilt, pieces, strict=True):
            if fits:
                held.append(piece)
                continue
            unwritten = memoryview(pickle.dumps(piece, protocol=5))
            with self._lock, explained(gettempdir()):
                spilt.append((len(unwritten), self._file.tell()))
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]

    def take(self, partition: int) -> Iterator[Any]:
        while self._held[partition]:
            yield self._held[partition].popleft()
        for place in self._spilt[partition]:
            yield pickle.loads(os.pread(self._file.fileno(), *place))


class _ThreadPool:
    def __init__(self, engine: LocalEngine, cache: ShardCache) -> None:
        self._engine, self._cache = engine, cache

    def expect(self, probabilities: Mapping[str, Float64s], hard: bool) -> Expected:
        cache = self._cache
        # Held shards are shared out batch by batch, so that even a single shard keeps every thread busy.
        unread = deque(index for index in range(len(cache.shards)) if index not in cache.held)
        ready = deque(chain.from_iterable(cache.held.values()))

        def next_batches() -> Iterator[Batch]:
            while True:
                try:
                    yield ready.popleft()
                    continue
                except IndexError:
                    pass
                try:
                    index = unread.popleft()
                except IndexError:
                    return
                ready.extend(cache.batches(index))

        def stop() -> None:
            unread.clear()
            ready.clear()

        def work(_: int) -> Expected:
            try:
                return cache.expect(next_batches(), probabilities, hard)
            except Exception:
                stop()
                raise

        try:
            return total(self._engine.map(work, range(self._engine.workers)))
        finally:
            stop()  # after an interrupt
