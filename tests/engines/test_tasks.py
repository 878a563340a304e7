"""Maps and shuffles on each engine. A task that fails ends the job with one line, and leaves no false result."""

import logging
import time
from functools import partial

import pytest

from distcat import DistcatError, Execution, UserError
from distcat.engines.execution import open_engines
from distcat.errors import StorageError
from distcat.store.location import Location

CLUSTERS = [pytest.param(name, marks=pytest.mark.cluster) for name in ("spark", "connect", "ray")]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module", params=["local", *CLUSTERS])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def engine(name, request, corpus, work):
    option, fixture = ("ray", "ray_address") if name == "ray" else ("spark", name)
    where = {} if name == "local" else {option: request.getfixturevalue(fixture)}
    with open_engines(Execution(**where), Location.of(corpus), Location.of(work)) as opened:
        yield opened.tables.engine
    assert not Location.of(work).files()


def test_results_come_in_order_whatever_their_size(engine, name, work, monkeypatch):
    if name in ("spark", "connect"):
        monkeypatch.setattr(engine, "_wave", 2)
        monkeypatch.setattr("distcat.engines.spark.engine._RESULT_BYTES", 0)
    large, sizes = bytes(range(256)) * 40_000, [3, 0, 1 << 20, 5, 1 << 19, 1, 2]
    assert list(engine.map(lambda size: large[:size], sizes)) == [large[:size] for size in sizes]
    assert list(engine.map(len, [])) == []
    assert (work / "parcels").exists() or name in ("local", "ray")
    assert len(Location.of(work).files()) == (name == "connect")  # which cannot broadcast the task


@pytest.mark.parametrize(("items", "partitions"), [(5, 7), (3, 1), (0, 2)])
def test_each_piece_reaches_its_partition_once(engine, items, partitions):
    def split(item):
        return [f"{item} {part} " * 9000 * item for part in range(partitions)]

    merged = engine.shuffle(split, lambda part, pieces: (part, sorted(pieces)), range(items), partitions)
    assert list(merged) == [(part, sorted(split(item)[part] for item in range(items))) for part in range(partitions)]


@pytest.mark.parametrize("kind", [StorageError, UserError])
def test_a_failed_split_lets_no_merge_write(engine, tmp_path, kind):
    def split(item):
        if item == 2:
            raise kind("s3://bucket: the store is away")
        return [item] * 3

    def merge(folder, partition, pieces):
        (folder / f"sum-{partition}").write_text(str(sum(pieces)))

    with pytest.raises(kind, match=r"^s3://bucket: the store is away$"):
        list(engine.shuffle(split, partial(merge, tmp_path), [1, 2], 3))
    assert not list(tmp_path.iterdir())


def test_an_ordinary_exception_is_named(engine, name):
    with pytest.raises(ZeroDivisionError if name == "local" else DistcatError, match=r"\A[^\n]*division by zero\Z"):
        list(engine.map(lambda item: 1 / item, [1, 0]))


@pytest.mark.parametrize("name", CLUSTERS, indirect=True)
def test_a_worker_that_was_cut_off_from_the_store_is_waited_for(engine, tmp_path, monkeypatch, caplog):
    def task(flag):
        if not flag.exists():
            flag.touch()
            time.sleep(1.3)
            raise StorageError("cannot reach the store")
        return "done"

    monkeypatch.setenv("DISTCAT_CLUSTER_PATIENCE", "4")
    monkeypatch.setattr(logging.getLogger("distcat"), "handlers", [caplog.handler])
    with caplog.at_level(logging.INFO, "distcat"):
        assert list(engine.map(task, [tmp_path / "flag"])) == ["done"]
    assert "Waiting 1 s for " in caplog.text


@pytest.mark.parametrize("name", CLUSTERS[:1], indirect=True)
def test_each_partition_has_a_task_of_its_own(engine):
    from pyspark import TaskContext

    def merge(_, pieces):
        return sum(pieces) and TaskContext.get().partitionId()

    assert list(engine.shuffle(lambda item: [item] * 12, merge, [1], 12)) == list(range(12))


@pytest.mark.parametrize("name", CLUSTERS[2:], indirect=True)
def test_the_driver_has_no_object_for_each_piece_and_lost_pieces_are_made_again(engine):
    import ray

    def merge(_, pieces):
        time.sleep(0.02)
        return sum(pieces)

    merged = engine.shuffle(lambda item: [item * part for part in range(50)], merge, range(50), 50)
    assert next(merged) == 0
    assert len(ray._private.worker.global_worker.core_worker.get_all_reference_counts()) < 50
    (keeper,) = ray.util.list_named_actors()
    ray.kill(ray.get_actor(keeper))
    assert list(merged) == [part * sum(range(50)) for part in range(1, 50)]


@pytest.mark.parametrize("name", CLUSTERS[2:], indirect=True)
def test_a_failed_job_leaves_no_task_on_a_connection_that_stays_open(engine, ray_address, corpus):
    import ray

    def task(item):
        if not item:
            raise UserError("a bad row")
        time.sleep(600)

    with pytest.raises(UserError), open_engines(Execution(ray=ray_address), Location.of(corpus)) as borrowing:
        list(borrowing.tables.engine.map(task, range(20)))
    assert ray.get(ray.remote(num_cpus=2)(lambda: "free").remote(), timeout=60) == "free"


@pytest.mark.cluster
def test_a_spark_parcel_that_was_changed_is_not_unpickled(has_spark, tmp_path):
    from distcat.engines.spark.transport import Parcel

    (parcel := Parcel.of(b"ours", Location.of(tmp_path))).file.write(b"theirs")
    with pytest.raises(StorageError, match="was changed"):
        parcel.read()
