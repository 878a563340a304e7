"""This process's requests to stores: counting them, and doing other work while they are answered."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LONGEST_QUEUE = 5  # seconds

_counts, _counting = Counter[str](), threading.Lock()
_thread = threading.local()


def record(**amounts: int) -> None:
    with _counting:
        _counts.update(amounts)


def traffic() -> Counter[str]:
    """`requests`, `read_bytes` and `written_bytes` since the process began."""
    with _counting:
        return _counts.copy()


def on_a_core(cores: threading.Semaphore, task: Callable[..., Result], *arguments: object) -> Result:
    """Run a task on one of the cores, which it lends to other tasks whenever it is `waiting`."""
    cores.acquire()
    _thread.cores = cores
    try:
        return task(*arguments)
    finally:
        if vars(_thread).pop("cores", None):
            cores.release()


@contextmanager
def waiting() -> Iterator[None]:
    if cores := vars(_thread).pop("cores", None):
        cores.release()
    try:
        yield
    finally:
        # The tasks that have the cores may be waiting for a lock that this one holds, so it does not queue for ever.
        if cores and cores.acquire(timeout=_LONGEST_QUEUE):
            _thread.cores = cores


@contextmanager
def thread_pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """An error waits for the calls under way, so that none writes after it is reported. An interrupt does not."""
    threads = ThreadPoolExecutor(size)
    try:
        yield threads
    except Exception:
        threads.shutdown(cancel_futures=True)
        raise
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def overlapped(call: Callable[[Item], Result], items: Iterable[Item], at_once: int) -> Iterator[Result]:
    """The results in order, with so many calls under way."""
    pending: deque[Future[Result]] = deque()

    def oldest() -> Result:
        if pending[0].done():
            return pending.popleft().result()
        with waiting():
            return pending.popleft().result()

    with thread_pool(at_once) as threads:
        for item in items:
            pending.append(threads.submit(call, item))
            if len(pending) > at_once:
                yield oldest()
        while pending:
            yield oldest()
