"""A user's own Spark session, which is left running as it was, and its DataFrames."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from distcat.job import dataframes
from distcat.store.location import Location
from distcat.store.work import Work

pytestmark = pytest.mark.cluster
KEY = "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch"


@pytest.mark.parametrize("master", ["local[1]", "auto"])
def test_a_job_on_another_thread_borrows_the_session(spark, master, tmp_path, monkeypatch):
    from distcat.engines.spark import connection

    def borrowed():
        with connection.connect(master, Location.of(tmp_path), Location.of(tmp_path)) as engine:
            return engine._session

    monkeypatch.setattr(connection, "check_shared", lambda *_: None)  # it takes a job
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(borrowed).result() is spark
    assert not spark.sparkContext._jsc.sc().isStopped()
    assert spark.conf.get("spark.master") == "local[2,2]"


@pytest.mark.parametrize("before", ["true", None])
@pytest.mark.parametrize("kind", ["spark", "connect"])
def test_shuffles_that_overlap_leave_the_setting_as_it_was(request, kind, before):
    from distcat.engines.spark.transport import allowing_new_bytes

    session = request.getfixturevalue(kind)
    session.conf.set(KEY, before) if before else session.conf.unset(KEY)
    with ExitStack() as ends_last, allowing_new_bytes(session):
        ends_last.enter_context(allowing_new_bytes(session))
        assert session.conf.get(KEY) == "false"
    assert session.conf.get(KEY, None) == before


def test_the_setting_is_off_only_while_a_shuffle_runs(spark, tmp_path, monkeypatch):
    from distcat.engines.spark.engine import SparkEngine

    engine = SparkEngine(spark, Location.of(tmp_path))
    monkeypatch.setattr(engine, "_keys", lambda _: [0])
    monkeypatch.setattr(engine, "_results", lambda *_: [spark.conf.get(KEY)])
    assert next(results := engine.shuffle(str, max, [1], 1)) == "false"
    assert spark.conf.get(KEY, None) is None
    assert not list(results)


def test_equal_partitions_may_write_their_file_twice(spark, tmp_path, monkeypatch):
    from distcat.engines.spark import connection, transport

    def collect_and_write_again(frame, collect=transport.collect):
        rows = collect(frame)
        (file := Location(rows[0].url)).write(file.read())
        return rows

    monkeypatch.setattr(connection, "check_shared", lambda *_: None)
    monkeypatch.setattr(transport, "collect", collect_and_write_again)
    frame = spark.range(2, numPartitions=2).selectExpr("'the same words' AS text")
    first, second = dataframes.store_dataframe(frame, Work(Location.of(tmp_path)), [None], [])
    assert first == second
    first.check_unchanged()
