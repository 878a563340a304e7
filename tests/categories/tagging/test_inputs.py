"""Rows stay for as long as an input that gave them exists, and go when a Delta table deletes them."""

import gzip
import io
import shutil
import warnings
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from distcat import UserError, load, tag_corpus
from distcat.errors import DistcatWarning
from distcat.store.location import Location
from tests.io.test_columns import STORED
from tests.io.test_tables import mark_first_row_deleted


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, text):
    (file := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return name


def tag(*paths, out="T", drop_missing=False, **settings):
    tag_corpus(load(STORED / "categories"), paths, out, {"input": settings}, drop_missing=drop_missing)
    return "".join(sorted(row["text"] for row in pq.read_table(out).to_pylist()))


def quietly(*paths, **options):
    with warnings.catch_warnings(action="error", category=DistcatWarning):
        return tag(*paths, **options)


@pytest.mark.parametrize("changed", "12")
def test_a_copy_and_its_original_go_their_own_ways(changed):
    tag(put("x/1/a.txt", "a"))
    Path("x/1/a.txt").touch()
    assert tag(put("x/2/a.txt", "a")) == "a"
    assert tag(put(f"x/{changed}/a.txt", "b")) == tag("x") == "ab"


@pytest.mark.parametrize("removed", "12")
def test_rows_stay_while_a_copy_or_the_original_does(removed):
    tag(put("x/1/a.txt", "a"), put("x/b.txt", "b"))
    tag(put("x/2/a.txt", "a"))
    shutil.rmtree(f"x/{removed}")
    assert tag("x/b.txt", f"x/[b{removed}]*", drop_missing=True) == "ab"


@pytest.mark.parametrize("order", [("-", "x/a.txt"), ("x/a.txt", "-")])
def test_a_pipe_s_rows_outlive_a_file_of_the_same_text(monkeypatch, order):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a")))
    put("x/a.txt", "a")
    assert [tag(path) for path in order] == ["a", "a"]
    Path("x/a.txt").unlink()
    put("x/b.txt", "b")
    assert quietly("x", drop_missing=True) == "ab"


def test_hard_links_are_one_file():
    tag(put("y/a.txt", "a"))
    Path("b.txt").hardlink_to("y/a.txt")
    assert quietly("b.txt", "y") == "a"
    assert tag(put("b.txt", "b")) == "b"


@pytest.mark.parametrize("path", ["x/today.txt", "x"])
def test_a_landing_file_s_earlier_days_stay(path):
    for day, text in enumerate("abc"):
        for age in reversed(range(day)):
            Path(f"x/{age or 'today'}.txt").rename(f"x/{age + 1}.txt")
        put("x/today.txt", text)
        assert quietly(path) == "abc"[: day + 1]
    assert quietly("x") == "abc"


@pytest.mark.parametrize("moves", range(4))
def test_a_crash_loses_no_day_of_a_landing_file(monkeypatch, moves):
    tag(put("x/today.txt", "a"))
    Path("x/today.txt").rename("x/yesterday.txt")
    allowed = iter([Location.move_to] * moves)
    with monkeypatch.context() as patch:
        patch.setattr(Location, "move_to", lambda *files: next(allowed)(*files))
        with pytest.raises(StopIteration):
            tag(put("x/today.txt", "b"))
    assert tag("x/today.txt") == "ab"


def test_replaced_rows_are_counted():
    tag(put("x/today.txt", "a\nb"))
    Path("x/today.txt").rename("x/today.txt~")
    with pytest.warns(DistcatWarning, match="Replaced the 2 rows of .*today"):
        assert tag(put("x/today.txt", "c")) == "c"


def test_only_what_is_named_is_dropped():
    tag(put("x/day=1/a.txt", "a"), put("x/day=2/b.txt", "b"))
    shutil.rmtree("x/day=1")
    assert tag("x/day=2", drop_missing=True) == tag("x", where=["day=2"], drop_missing=True) == "ab"
    assert tag("x/*/*.txt", drop_missing=True) == "b"


@pytest.mark.parametrize("keeps", [False, True])
def test_a_gzipped_file_is_the_same_file(keeps):
    tag(put("a.txt", "a"))
    Path("a.txt.gz").write_bytes(gzip.compress(b"a"))
    if not keeps:
        Path("a.txt").unlink()
    assert tag("a.txt.gz") == "a"


def lake(**configuration):
    rows = pa.table({"text": list("abc"), "day": list("112")})
    write_deltalake("lake/D", rows, partition_by=["day"], configuration=configuration)
    assert quietly("lake") == "abc"
    return DeltaTable("lake/D")


@pytest.mark.parametrize("vacuums", [False, True])
@pytest.mark.parametrize("paths", [["lake"], ["lake/D"], ["lake", "z.txt"]])
def test_an_emptied_table_leaves_no_rows(paths, vacuums):
    (table := lake()).delete()
    table.vacuum(0, dry_run=not vacuums, enforce_retention_duration=False)
    put("z.txt", "z")
    assert tag(*paths) == "z" * ("z.txt" in paths)


@pytest.mark.parametrize(
    ("path", "where"), [("lake/D/*/*.parquet", []), ("lake/D/day=1", []), ("lake", ["day=1"]), ("lake", ["day<3"])]
)
def test_a_deleted_partition_goes_when_it_is_named(path, where):
    lake(**{"delta.enableChangeDataFeed": "true"}).delete("text < 'c'")
    assert tag("lake", where=["day=2"]) == "abc"
    assert quietly(path, where=where) == "c"


@pytest.mark.parametrize("bring", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("is_tagged_first", [False, True])
def test_deletes_in_a_copy_of_a_table_count(bring, is_tagged_first):
    lake()
    bring("lake/D", "E")
    if is_tagged_first:
        assert tag("E") == "abc"
    DeltaTable("E").delete("text = 'a'")
    assert tag("E") == "bc"


def test_a_stale_copy_drops_nothing_that_it_never_had():
    lake()
    shutil.copytree("lake/D", "E")
    write_deltalake("lake/D", pa.table({"text": ["d"], "day": ["1"]}), mode="append")
    assert tag("lake") == tag("E") == "abcd"


def test_deletion_vectors_drop_rows_a_partition_at_a_time():
    lake(**{"delta.enableDeletionVectors": "true"})
    mark_first_row_deleted(Path("lake/D").resolve(), "1")
    assert tag("lake", where=["day=1"]) == tag("lake") == tag("lake", where=["day=2"]) == "bc"


@pytest.mark.parametrize("out", ["run/work/t", "run/versions", "T/day=3", "T/_work/t"])
def test_a_table_is_not_put_in_another_s_folders(out):
    shutil.copytree(STORED / "categories", "run")
    tag(put("a.txt", "a"))
    with pytest.raises(UserError, match="belongs to the"):
        tag("a.txt", out=out)
    assert tag("a.txt", out="run/tagged") == "a"


def test_closing_a_table_is_warned_of():
    Path(put("a.txt", "a")).chmod(0o644)
    quietly("a.txt")
    Path("T").chmod(0o755)
    Path(put("b.txt", "b")).chmod(0o600)
    with pytest.warns(DistcatWarning, match="Closed"):
        tag("b.txt")
    quietly("b.txt")
