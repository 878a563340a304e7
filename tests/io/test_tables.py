"""A folder with a table's log is a table, and only its live rows are text."""

import json
import struct
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from distcat import UserError, induce
from distcat.store.location import Location
from tests.io.test_readers import read, saved
from tests.toy import CLASSES, toy_text

ROWS = pa.table({"text": ["gone", "one", "two", "none"], "day": ["1", "1", "2 %/'", None]})


@pytest.fixture
def table(tmp_path):
    write_deltalake(folder := tmp_path / "lake/a table", ROWS, partition_by=["day"])
    DeltaTable(folder).delete("text = 'gone'")
    return folder


@pytest.mark.parametrize("way", ["", "..", "*", "**/*.parquet", "shell *", "shell */*.parquet", "link"])
def test_deleted_rows_are_not_read_however_the_table_is_named(table, tmp_path, way):
    (tmp_path / "link").symlink_to(table)
    paths = sorted(table.glob(way[6:])) if "shell" in way else [tmp_path / way if way == "link" else table / way]
    assert sorted(read(*paths)) == [["none"], ["one"], ["two"]]


def test_partitions_of_a_table(table):
    assert read(table / "day=1") == read(table, where=["day=1"]) == [["one"]]
    assert read(table, where=["day=2 %/'"]) == [["two"]]


def test_a_table_that_lost_a_live_file_is_refused(table):
    next(table.glob("day=2*/*.parquet")).unlink()
    with pytest.raises(UserError, match="missing"):
        read(table)


def test_a_table_without_rows_is_refused(table):
    DeltaTable(table).delete()
    with pytest.raises(UserError, match="corpus is empty"):
        read(table)


def mark_first_row_deleted(folder, day):
    """As Spark does it: a deletion vector, which is a portable Roaring bitmap in a file of its own."""
    actions = map(json.loads, (folder / f"_delta_log/{0:020}.json").read_text().splitlines())
    added = next(action["add"] for action in actions if action.get("add", {}).get("partitionValues") == {"day": day})
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + struct.pack("<IIHHIH", 12346, 1, 0, 0, 16, 0)
    content = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    file = saved(folder, "deletion_vector_0.bin", content)
    vector = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1, "sizeInBytes": len(bitmap)}
    removed = {"path": added["path"], "dataChange": True, "deletionTimestamp": 1}
    again = added | {"deletionVector": vector | {"cardinality": 1}}
    saved(folder, f"_delta_log/{1:020}.json", json.dumps({"remove": removed}) + "\n" + json.dumps({"add": again}))


def test_rows_that_a_deletion_vector_marks_are_not_read(tmp_path):
    write_deltalake(tmp_path, ROWS, partition_by=["day"], configuration={"delta.enableDeletionVectors": "true"})
    mark_first_row_deleted(tmp_path, "1")
    assert sorted(read(tmp_path)) == [["none"], ["one"], ["two"]]
    assert sorted(read(tmp_path, where=["day!=x"])) == [["one"], ["two"]]


def test_renamed_columns_are_read_by_their_names(tmp_path):
    write_deltalake(tmp_path, ROWS, partition_by=["day"], configuration={"delta.columnMapping.mode": "name"})
    assert sorted(read(tmp_path, where=["day=1"], column="text")) == [["gone"], ["one"]]


def test_compacting_a_table_changes_no_model(tmp_path):
    for seed in range(3):
        write_deltalake(tmp_path / "t", pa.table({"text": toy_text(100, seed).splitlines()}), mode="append")
    induce(tmp_path / "t", tmp_path / "run", classes=CLASSES, config="fast")
    DeltaTable(tmp_path / "t").optimize.compact()
    assert induce(tmp_path / "t", tmp_path / "run", classes=CLASSES, config="fast").version.number == 1


@pytest.mark.cluster
def test_a_table_on_s3(table, bucket):
    for file in (folder := Location.of(table)).files():
        (Location.of(bucket) / "t" / file.location.relative_to(folder)).write(file.location.read())
    assert sorted(read(bucket)) == sorted(read(f"{bucket}/t/*/*.parquet")) == [["none"], ["one"], ["two"]]
    assert read(f"{bucket}/t/day=1") == [["one"]]


def test_the_missing_extra_is_named(table, monkeypatch):
    monkeypatch.setattr("distcat.io.delta.find_spec", lambda _: None)
    with pytest.raises(UserError, match="delta extra"):
        read(table)


@pytest.mark.parametrize("way", ["t", "t/data", "t/data/a.parquet", "t/*/*.parquet", ""])
@pytest.mark.parametrize(
    ("log", "name"),
    [(".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg"), ("_spark_metadata/0", "stream")],
)
def test_other_tables_are_refused_by_name(tmp_path, log, name, way):
    saved(tmp_path / "t", log, "{}")
    pq.write_table(ROWS, saved(tmp_path, "t/data/a.parquet", ""))
    with pytest.raises(UserError, match=f"{name}.*DataFrame"):
        read(tmp_path / way)


@pytest.mark.parametrize("name", ["000000_0", "part-0.c000", "a.parq"])
def test_parquet_is_known_without_its_extension(tmp_path, name):
    pq.write_table(ROWS, saved(tmp_path, f"day=1/{name}", ""))
    saved(tmp_path, "notes", "PAR1 is text")
    assert read(tmp_path)[3:] == [["none"], ["PAR1", "is", "text"]]
