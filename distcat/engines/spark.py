"""Spark as the batch engine. Tasks get paths and read Parquet themselves; only partial sums cross the shuffle."""

import os
import re
import shutil
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import RDD, SparkContext, cloudpickle
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import ArrayType, DataType, StringType, StructType

from distcat.engines.base import Item, Part, Result
from distcat.engines.remote import attempt, attempt_split, check_listening, outcome, patience, received, worker_check
from distcat.errors import DistcatError, UserError
from distcat.store.location import Location

Batches = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]
_ITEMS_PER_TASK = 8
_LEAST_BROADCAST = 1 << 16  # bytes; less travels faster with each task


class SparkEngine:
    def __init__(self, session: SparkSession) -> None:
        self._context = session.sparkContext

    def _wave(self) -> int:
        """Items to a job. Their results wait on the driver, so their number follows the cluster, not the corpus."""
        return max(16, 8 * self._context.defaultParallelism)

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        start, shared = 0, sent_once(self._context, task)
        while wave := items[start : start + self._wave()]:
            with _explained():
                results = self._spread(wave).map(lambda item: attempt(shared(), item)).collect()
            yield from map(outcome, results)
            start += len(wave)

    def shuffle(
        self,
        split: Callable[[Item], Sequence[Part]],
        merge: Callable[[int, Iterable[Part]], Result],
        items: Sequence[Item],
        partitions: int,
    ) -> Iterator[Result]:
        pieces = self._spread(items).flatMap(partial(_keyed_pieces, split, partitions)).partitionBy(partitions, int)
        merged, wave = pieces.mapPartitionsWithIndex(partial(_merged, merge)), self._wave()
        for start in range(0, partitions, wave):  # later jobs reuse the first one's shuffle files
            with _explained():
                results = self._context.runJob(merged, list, list(range(start, min(start + wave, partitions))))
            yield from map(outcome, results)

    def _spread(self, items: Sequence[object]) -> RDD:
        """A Python task costs a good part of a second before it does anything, so each takes several items."""
        tasks = max(self._context.defaultParallelism, ceil(len(items) / _ITEMS_PER_TASK))
        return self._context.parallelize(list(items), min(len(items), tasks))


def sent_once(context: SparkContext, value: Result) -> Callable[[], Result]:
    key, content = uuid.uuid4().hex, cloudpickle.dumps(value)
    if len(content) < _LEAST_BROADCAST:
        return lambda: received(key, lambda: content)
    sent = context.broadcast(content)
    return lambda: received(key, lambda: sent.value)


def _keyed_pieces(split: Callable[[Item], Sequence[object]], partitions: int, item: Item) -> Iterable[tuple[int, Any]]:
    return enumerate(attempt_split(split, item, partitions))


def _merged(merge: Callable[[int, Iterable[Any]], Any], partition: int, pairs: Iterable[tuple[int, Any]]) -> list[Any]:
    return [attempt(merge, partition, (outcome(piece) for _, piece in pairs))]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException) as error:
        raise DistcatError(f"a Spark job failed: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    """Spark's errors hold the stack traces of both the JVM and Python."""
    causes = re.findall(r"^[\w.: ]*(?:Error|Exception)\b.*", str(error), re.MULTILINE)
    return (causes or [str(error)])[-1][:500]


def _start(master: str) -> SparkSession:
    java = Path(home, "bin", "java") if (home := os.environ.get("JAVA_HOME")) else "java"
    if not shutil.which(java):
        raise UserError("Spark needs Java 17 or later: install it, and put java on the PATH or set JAVA_HOME")
    if master.startswith("spark://"):
        check_listening("the Spark master", master.removeprefix("spark://"))
    elif not re.fullmatch(r"local(\[.+])?|local-cluster\[.+]|yarn|k8s://.+", master):
        raise UserError(f"--spark takes local[N], spark://HOST:PORT, yarn or k8s://URL, not {master!r}")
    builder = SparkSession.builder.master(master).appName("distcat").config("spark.log.level", "ERROR")
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master.startswith("local"):  # a laptop's job is no business of its network
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
    try:
        return builder.getOrCreate()
    except Py4JError as error:
        raise UserError(f"cannot join Spark at {master}; check the address and port: {_cause(error)}") from None
    except PySparkException as error:
        raise UserError(f"Spark did not start (it needs Java 17 or later): {str(error).splitlines()[0]}") from None


def check_shared(session: SparkSession, shared: Location) -> None:
    """Run a first job, for a bounded time, which shows that there are executors and that they can do the work."""
    if not hasattr(session, "_jsc") or type(session).__module__.startswith("pyspark.sql.connect"):
        raise UserError("distcat needs a classic SparkSession; Spark Connect cannot run its tasks")
    context, tag = session.sparkContext, f"distcat-{uuid.uuid4().hex}"
    ended = threading.Event()

    def cancel_when_overdue(seconds: float) -> None:
        while not ended.wait(seconds):
            context.cancelJobsWithTag(tag)
            seconds = 1  # a slow driver may not have submitted the job yet

    watch = threading.Thread(target=cancel_when_overdue, args=[patience()], daemon=True)
    context.addJobTag(tag)
    watch.start()
    try:
        with _explained():
            problems = context.range(context.defaultParallelism).map(worker_check(shared)).collect()
    except DistcatError as error:
        if "cancelled" not in str(error):
            raise
        raise UserError(f"Spark ran no task in {patience():g} s: check that it has workers with room") from None
    finally:
        ended.set()
        context.removeJobTag(tag)
    if problem := next(filter(None, problems), None):
        raise UserError(f"Spark's executors {problem}")


@contextmanager
def connect(master: str | SparkSession, shared: Location) -> Iterator[SparkEngine]:
    """A session that was running before is left running."""
    session = SparkSession.getActiveSession() if isinstance(master, str) else master
    started = None if session else (session := _start(master))
    try:
        check_shared(session, shared)
        yield SparkEngine(session)
    finally:
        if started:
            started.stop()


def text_schema(dataframe: DataFrame) -> pa.Schema:
    """The columns, with Arrow types for text, and for lists and structs of it. Any other type is given as a number."""

    def arrow_type(kind: DataType) -> pa.DataType:
        if isinstance(kind, ArrayType):
            return pa.list_(arrow_type(kind.elementType))
        if isinstance(kind, StructType):
            return pa.struct([(field.name, arrow_type(field.dataType)) for field in kind])
        return pa.string() if isinstance(kind, StringType) else pa.int8()

    return pa.schema(arrow_type(dataframe.schema))


def select_paths(dataframe: DataFrame, paths: list[str]) -> DataFrame:
    """Some columns, from inside structs if need be. A dot may also be part of a name."""

    def routes(struct: StructType, rest: str) -> Iterator[list[str]]:
        if rest in struct.names:
            yield [rest]
        for field in struct:
            if isinstance(field.dataType, StructType) and rest.startswith(start := field.name + "."):
                yield from ([field.name, *route] for route in routes(field.dataType, rest.removeprefix(start)))

    def quoted(path: str) -> str:
        return ".".join("`" + name.replace("`", "``") + "`" for name in next(routes(dataframe.schema, path)))

    return dataframe.select(*(dataframe[quoted(path)].alias(path) for path in paths))


def _map_in_arrow(dataframe: DataFrame, function: Batches, schema: StructType) -> DataFrame:
    """Spark's own takes a dot in a column's name for a path, so the columns pass under plain names."""
    names = dataframe.columns

    def with_names(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return function(batch.rename_columns(names) for batch in batches)

    return dataframe.toDF(*(f"column{index}" for index in range(len(names)))).mapInArrow(with_names, schema)


def map_batches(dataframe: DataFrame, function: Batches, schema: pa.Schema) -> DataFrame:
    return _map_in_arrow(dataframe, function, from_arrow_schema(schema))


def add_columns(dataframe: DataFrame, function: Batches, added: pa.Schema) -> DataFrame:
    """`function` appends columns to each batch. The others keep their Spark types, which Arrow's do not all tell."""
    return _map_in_arrow(dataframe, function, StructType([*dataframe.schema, *from_arrow_schema(added)]))
