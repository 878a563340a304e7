"""Sending values to Spark's executors and back, and waiting for a job."""

import hashlib
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession

from distcat.engines.base import Result
from distcat.engines.remote import received, waiting
from distcat.errors import DistcatError, StorageError
from distcat.progress import notice
from distcat.store.location import Location

_LEAST_BROADCAST = 1 << 16  # bytes; less travels faster with each task
_MOST_IN_A_PLAN = 8 << 20  # bytes; every task gets the whole plan, and a Connect server refuses one over 128 MB
_ABORT_ON_NEW_BYTES = "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch"


class Parcel(NamedTuple):
    """A pickle that is too large for Spark's messages, and goes through the store."""

    file: Location
    checksum: bytes

    @classmethod
    def of(cls, content: bytes, folder: Location) -> "Parcel":
        (file := folder / uuid.uuid4().hex).write(content)
        return cls(file, hashlib.sha256(content).digest())

    def read(self) -> memoryview:
        """Unpickling runs code, so whoever can write to the store must not choose the content."""
        with suppress(FileNotFoundError):
            if hashlib.sha256(content := self.file.read()).digest() == self.checksum:
                return content
        raise StorageError(f"{self.file} was changed or removed while the job ran; run again to resume")


def is_classic(session: SparkSession) -> bool:
    return not any(kind.__module__.startswith("pyspark.sql.connect") for kind in type(session).__mro__)


def sent_once(
    session: SparkSession, value: Result, parcels: Location | None = None, role: str = "task"
) -> Callable[[], Result]:
    """A function that gives a worker the value, which it unpickles only once."""
    content = cloudpickle.dumps(value)
    receive = partial(received, uuid.uuid4().hex, role=role)
    if is_classic(session) and len(content) >= _LEAST_BROADCAST:
        sent = session.sparkContext.broadcast(content)
        return partial(receive, lambda: sent.value)
    if parcels and len(content) > _MOST_IN_A_PLAN:
        return partial(receive, Parcel.of(content, parcels).read)
    return partial(receive, lambda: content)


@contextmanager
def allowing_new_bytes(session: SparkSession) -> Iterator[None]:
    """Since 4.1, Spark aborts a job if a redone task's rows are other bytes, as pickles of the same counts may be.

    Where the setting is off already, that may be another job's doing, which must not be restored as the user's.
    """
    before: str | None = "false"
    with suppress(Exception):  # a serverless Spark allows few settings
        if (found := session.conf.get(_ABORT_ON_NEW_BYTES, None)) != "false":
            session.conf.set(_ABORT_ON_NEW_BYTES, "false")
            before = found
    try:
        yield
    finally:
        with suppress(Exception):  # a lost cluster must not hide the first error
            if before is None:
                session.conf.unset(_ABORT_ON_NEW_BYTES)
            elif before != "false":
                session.conf.set(_ABORT_ON_NEW_BYTES, before)


def collect(frame: DataFrame, attempts: int = 3) -> list[Any]:
    try:
        with waiting(partial(_progress, frame.sparkSession)):
            return frame.collect()
    except Exception as error:  # of Py4J, gRPC or PySpark, and an install may lack either of the first two
        kind, _, message = (reason := cause(error)).partition(": ")
        if kind.endswith(StorageError.__name__):
            raise StorageError(message) from None
        if attempts == 1 or "stage with indeterminate output" not in str(error):
            raise DistcatError(f"a Spark job failed: {reason}") from None
    notice("Spark gave up a shuffle after losing an executor; doing it again.")
    return collect(frame.select("*"), attempts - 1)  # a new plan, without the old one's shuffle files


def _progress(session: SparkSession) -> str:
    if not is_classic(session):
        return "a job on Spark Connect"
    tracker = session.sparkContext.statusTracker()
    stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
    done, running, tasks = (
        sum(getattr(stage, count) for stage in stages) for count in ("numCompletedTasks", "numActiveTasks", "numTasks")
    )
    return f"Spark: {done:,} of {tasks:,} tasks done, {running:,} running"


def cause(error: Exception) -> str:
    """Spark's errors hold the stack traces of both the JVM and Python."""
    causes = re.findall(r"^[\w.: ]*(?:Error|Exception)\b.*", str(error), re.MULTILINE)
    return (causes or [" ".join(str(error).split())])[-1].lstrip(": ")[:500]
