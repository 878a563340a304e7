"""Finding or starting a Spark session, and checking that its executors can do the work."""

import os
import re
import shutil
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyspark
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from distcat.engines.remote import check_listening, patience, raise_first, waiting, worker_check
from distcat.engines.spark.engine import SparkEngine
from distcat.engines.spark.frames import map_batches
from distcat.engines.spark.transport import cause, collect, is_classic
from distcat.errors import DistcatError, UserError
from distcat.store.location import Location


def _running() -> SparkSession | None:
    """The user's, in any thread. Spark's builder would hand it back as if it were new, and ours to stop."""
    if hasattr(pyspark, "SparkContext") and pyspark.SparkContext._active_spark_context:  # a Connect client has none
        return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
    with suppress(PySparkException):
        if not is_classic(session := SparkSession.active()):
            return session
    return None


def _start(master: str) -> SparkSession:
    java = Path(home, "bin", "java") if (home := os.environ.get("JAVA_HOME")) else "java"
    if not shutil.which(java):
        raise UserError("Spark needs Java 17 or later: install it, and put java on the PATH or set JAVA_HOME")
    if master.startswith("spark://"):
        check_listening("the Spark master", master.removeprefix("spark://"))
    elif not re.fullmatch(r"local(\[.+])?|local-cluster\[.+]|yarn|k8s://.+", master):
        kinds = "local[N], spark://HOST:PORT, sc://HOST:PORT, yarn, k8s://URL, or auto where a session is running"
        raise UserError(f"--spark takes {kinds}, not {master.partition(';')[0]!r}")
    builder = SparkSession.builder.master(master).appName("distcat").config("spark.log.level", "ERROR")
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master.startswith("local"):  # a laptop's job is no business of its network
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
    try:
        return builder.getOrCreate()
    except PySparkException as error:
        raise UserError(f"Spark did not start (it needs Java 17 or later): {str(error).splitlines()[0]}") from None
    except Exception as error:
        raise DistcatError(f"cannot join Spark at {master}; check the address and port: {cause(error)}") from None


def _join(url: str) -> SparkSession:
    """The URL may hold a token, so no message repeats it. The session is private, and replaces none of the user's."""
    try:
        import grpc
        from pyspark.sql.connect import client, session
    except ImportError as error:
        raise UserError(f"Spark Connect needs pip install 'pyspark[connect]': {cause(error)}") from None
    try:
        server = getattr(client, "DefaultChannelBuilder", client.ChannelBuilder)(url)  # Spark 4 renamed it
        with server.toChannel() as channel:  # the session itself would retry for ten minutes
            grpc.channel_ready_future(channel).result(min(patience(), 15))
    except ValueError:
        raise UserError("a Spark Connect URL has the form sc://HOST:PORT or sc://HOST:PORT/;KEY=VALUE;...") from None
    except grpc.FutureTimeoutError:
        raise DistcatError(f"cannot reach a Spark Connect server at {server.endpoint}") from None
    return session.SparkSession(server)


def check_shared(session: SparkSession, shared: Location) -> None:
    """Run a first job, for a bounded time, which shows that there are executors and that they can do the work."""
    if is_classic(session):
        context = session.sparkContext
        add_tag, cancel, remove_tag = context.addJobTag, context.cancelJobsWithTag, context.removeJobTag
    else:
        add_tag, cancel, remove_tag = session.addTag, session.interruptTag, session.removeTag
    tag, check = f"distcat-{uuid.uuid4().hex}", worker_check(shared)
    schema = pa.schema({"problem": pa.string()})
    ended, overdue = threading.Event(), threading.Event()

    def cancel_when_overdue(seconds: float) -> None:
        while not ended.wait(seconds):
            overdue.set()
            cancel(tag)
            seconds = 1  # a slow driver may not have submitted the job yet

    def report(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch([[check(list(batches)) or ""]], schema=schema)

    add_tag(tag)
    threading.Thread(target=cancel_when_overdue, args=[patience()], daemon=True).start()
    try:
        problems = collect(map_batches(session.range(1000), report, schema))  # a task for each core
    except DistcatError:
        if not overdue.is_set():
            raise
        advice = "check that a worker has room for spark.executor.cores and spark.executor.memory"
        raise DistcatError(f"Spark ran no task in {patience():g} s: {advice}") from None
    finally:
        ended.set()
        remove_tag(tag)
    raise_first("Spark's executors", (row.problem for row in problems))


@contextmanager
def connect(master: str | SparkSession, shared: Location, work: Location) -> Iterator[SparkEngine]:
    """A session that was running before is left running, as it was."""
    with ExitStack() as stack:
        if not isinstance(master, str):
            session = master
        elif master.startswith("sc://"):
            stack.callback(_tidily, (session := _join(master)).stop)
        elif not (session := _running()):
            with waiting(lambda: "Spark to start"):  # YARN queues an application for as long as it has no room
                stack.callback((session := _start(master)).stop)
        check_shared(session, shared)
        stack.callback(_tidily, (parcels := work / "parcels" / uuid.uuid4().hex).delete_folder)
        yield SparkEngine(session, parcels)


def _tidily(chore: Callable[[], object]) -> None:
    """A lost cluster or store must not hide the first error."""
    with suppress(Exception):
        chore()
