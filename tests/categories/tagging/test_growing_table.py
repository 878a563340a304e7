"""`tag --out` adds to a table: no row is lost or doubled, and every value comes back as it was."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import UserError, load, tag_corpus
from distcat.errors import DistcatWarning
from distcat.store.location import Location
from distcat.store.tables import read_table
from tests.io.test_columns import STORED, table
from tests.io.test_readers import saved

LAST, FINE = datetime(9999, 12, 31), 1_700_000_000_123_456_789


@pytest.fixture
def tag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for day in (1, 2):
        table(tmp_path / f"hive/day={day}", "a.jsonl", {"text": f"d{day}", f"only{day}": day})

    def run(*paths, drop_missing=False, **settings):
        tag_corpus(load(STORED / "categories"), paths, "T", {"input": settings}, drop_missing=drop_missing)
        rows = pq.read_table("T").to_pylist()
        assert len(duckdb.sql("SELECT * FROM 'T/**/*.parquet'").fetchall()) == len(rows)
        assert not Location.of("T/_work").files()
        return sorted((" ".join(row["tokens"]), row.get("day")) for row in rows)

    return run


BOTH = [("d1", 1), ("d2", 2)]


def test_days_add_up_however_they_are_named(tag, tmp_path):
    assert tag("hive/day=1") == BOTH[:1]
    assert tag("hive", where=["day=2"]) == BOTH
    (tmp_path / "link").symlink_to("hive/day=1")
    for paths in (["hive"], ["hive/*"], ["hive/day=1", "hive/day=2"], ["hive/day=2/a.jsonl"], ["link"]):
        assert tag(*paths) == BOTH
    assert pq.read_table("T")["only2"].to_pylist() == [None, 2]
    for row in pq.read_table("T/_parts").to_pylist():
        assert pq.read_schema(f"T/{row['part']}").metadata[b"distcat.version"] == b"%d" % row["version"]
    with pytest.raises(UserError, match="lies in"):
        tag(f"T/{row['part']}")


def test_a_moved_corpus_keeps_its_rows_and_a_missing_one_goes_on_request(tag, tmp_path):
    tag("hive")
    shutil.move("hive", "moved")
    assert tag("moved") == BOTH
    shutil.copytree("moved", "copy")
    with pytest.warns(DistcatWarning, match="counts as a copy"):
        assert tag("copy") == BOTH
    shutil.rmtree("copy/day=1")
    assert tag("copy", drop_missing=True) == BOTH
    shutil.rmtree("moved")
    with pytest.warns(DistcatWarning, match="drop_missing=True"):
        assert tag("copy") == BOTH
    assert tag(".", drop_missing=True) == BOTH[1:]


@pytest.mark.filterwarnings("ignore:Set 1 bad")
def test_namesakes_pipes_and_their_bad_rows_add_up(tag, tmp_path, monkeypatch):
    for name in "xyx":
        tag(saved(tmp_path / name, "a.jsonl", f'"{name}"\n{{'), skip_bad_rows=True)
    for text in (b"p", b"q", b"p"):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
        tag("-")
    assert tag("hive") == [*BOTH, *((text, None) for text in "pqxy")]
    assert len(pq.read_table("T/_bad-rows")) == 2
    assert not (tmp_path / "T").stat().st_mode & 0o007


def test_overlapping_runs_lose_nothing(tag):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda day: tag_corpus(load(STORED / "categories"), [f"hive/day={day}"], "T"), (1, 2)))
    assert sorted(pq.read_table("T")["text"].to_pylist()) == ["d1", "d2"]


@pytest.mark.parametrize("moves", range(4))
def test_the_next_run_finishes_what_a_crash_left(tag, monkeypatch, moves):
    tag("hive/day=1")
    allowed = iter([Location.move_to] * moves)
    with monkeypatch.context() as patch:
        patch.setattr(Location, "move_to", lambda *files: next(allowed)(*files))
        with pytest.raises(StopIteration):
            tag("hive/day=2")
    assert tag("hive/day=1") == BOTH


def test_a_table_without_records_is_known_by_its_words(tag, tmp_path):
    tag("hive")
    for number, file in enumerate(list(tmp_path.glob("T/*/*.parquet"))):
        file.rename(file.with_name(f"a.jsonl-{0:013}-{number:04}-0123abcd.tagged.parquet"))
    (tmp_path / "T/_inputs").unlink()
    assert tag("hive") == BOTH


def test_a_delta_table_s_rewritten_files_are_replaced(tag):
    deltalake = pytest.importorskip("deltalake")
    for text, day in (("a", 1), ("b", 1), ("c", 2)):
        deltalake.write_deltalake("D", pa.table({"text": [text], "day": [day]}), partition_by=["day"], mode="append")
    tag("D")
    deltalake.DeltaTable("D").optimize.compact()
    assert tag("D", where=["day=1"]) == [("a", 1), ("b", 1), ("c", 2)]
    deltalake.DeltaTable("D").delete("text != 'b'")
    assert tag("D") == [("b", 1)]


def test_partitions_come_back_exactly(tag, tmp_path):
    for folder in ("_x=1/k=a%2Fb é%25", "_x=2/k=__HIVE_DEFAULT_PARTITION__"):
        saved(tmp_path / "odd" / folder, "a.txt", "a")
    tag("odd")
    assert pq.read_table("T").select(["_x", "k"]).to_pylist() == [{"_x": 1, "k": "a/b é%"}, {"_x": 2, "k": None}]


def write_int96():
    nested = pa.StructArray.from_arrays([pa.array([[LAST]]), pa.array([FINE], pa.timestamp("ns"))], ["last", "fine"])
    rows = pa.table({"text": ["a"], "until": [LAST], "nested": nested})
    pq.write_table(rows, "old.parquet", use_deprecated_int96_timestamps=True, store_schema=False)


def test_int96_timestamps_keep_their_range_and_nanoseconds(tag):
    write_int96()
    for path in ("old.parquet", "hive"):  # the second rewrites the first's part
        tag_corpus(load(STORED / "categories"), [path], "T")
        query = "SELECT until, nested.last FROM 'T/**/*.parquet' WHERE text = 'a'"
        assert duckdb.sql(query).fetchall() == [(LAST, [LAST])]
        assert pq.read_table("T").flatten()["nested.fine"].drop_null()[0].value == FINE


def test_int96_joins_other_timestamps(tag):
    write_int96()
    pq.write_table(pa.table({"text": ["b"], "until": [LAST]}), "new.parquet")
    tag_corpus(load(STORED / "categories"), ["old.parquet", "new.parquet"], "T")
    assert pq.read_table("T")["until"].to_pylist() == [LAST, LAST]


@pytest.mark.parametrize(("first", "second"), [(Decimal("0.1"), 0.5), ("a", b"\xff")])
def test_a_day_that_would_change_earlier_values_is_refused(tag, tmp_path, first, second):
    tag(table(tmp_path, "a.parquet", {"text": "a", "n": first}))
    with pytest.raises(UserError, match="one table cannot hold both"):
        tag(table(tmp_path, "b.parquet", {"text": "b", "n": second}))
    assert pq.read_table("T")["n"].to_pylist() == [first]


def test_true_does_not_become_a_number(tag, tmp_path):
    with pytest.raises(UserError, match="true or false"):
        tag(table(tmp_path, "a.jsonl", {"text": "a", "n": [0.5, True]}))


@pytest.mark.cluster
def test_a_table_grows_in_an_object_store(tag, bucket):
    for path in ("hive/day=1", "hive/day=2", "hive"):
        tag_corpus(load(STORED / "categories"), [path], bucket)
    parts = [Location(bucket) / part for part in read_table(Location(bucket) / "_parts")["part"].to_pylist()]
    assert sorted(read_table(part)["text"][0].as_py() for part in parts) == ["d1", "d2"]
    assert (Location(bucket) / "_SUCCESS").stat()


@pytest.mark.cluster
def test_spark_reads_the_timestamps_and_keeps_namesake_columns(tag, spark, tmp_path):
    write_int96()
    (tmp_path / "_x=1").mkdir()
    tag_corpus(tagger := load(STORED / "categories"), [shutil.move("old.parquet", "_x=1")], "T")
    frame = spark.read.parquet(str(tmp_path / "T")).selectExpr("text", "_x", "2 AS _x", "until", "nested.fine")
    tagged = tagger.tag_dataframe(frame)
    assert [kind for _, kind in tagged.dtypes[3:5]] == ["timestamp"] * 2
    assert tagged.first()[:3] == ("a", 1, 2)
