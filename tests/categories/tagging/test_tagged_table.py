"""`tag --out` writes one table that any reader can open."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import UserError, induce, load, tag_corpus, tag_files
from distcat.errors import DistcatWarning
from distcat.io.schemas import conformed
from tests.io.test_columns import STORED, table
from tests.io.test_readers import saved
from tests.toy import CLASSES, toy_text


def tagged(folder, **settings):
    tag_corpus(load(STORED / "categories"), [folder], out := folder / "out", {"input": settings})
    rows = pq.read_table(out).to_pylist()
    assert len(duckdb.sql(f"SELECT * FROM '{out}/*.parquet'").fetchall()) == len(rows)
    assert len({pq.read_schema(file).remove_metadata() for file in out.glob("*.parquet")}) == 1
    return rows


def test_an_empty_object_becomes_null(tmp_path):
    table(tmp_path, "a.jsonl", {"text": "a", "meta": {}, "deep": {"b": [{}, None], "c": {}, "n": 1}}, {"text": "b"})
    rows = [(row["meta"], row["deep"]) for row in tagged(tmp_path)]
    assert rows == [(None, {"b": [None, None], "c": None, "n": 1}), (None, None)]


def test_nesting_that_no_reader_could_open_is_refused(tmp_path):
    saved(tmp_path, "a.jsonl", '{"text": "a", "m": ' + '{"a": ' * 150 + "{}" + "}" * 151)
    with pytest.raises(UserError, match="nested too deeply"):
        tagged(tmp_path)


@pytest.mark.parametrize("more", [{"user": "bob \ud83d"}, {"a": [{"\udc00": 1}]}])
def test_half_a_surrogate_pair_is_a_bad_row(tmp_path, more):
    table(tmp_path, "a.jsonl", {"text": "😀"}, {"text": "x"} | more)
    with pytest.raises(UserError, match=r"a\.jsonl, line 2: \\ud... is half"):
        tagged(tmp_path)
    assert [row["text"] for row in tagged(tmp_path, skip_bad_rows=True)] == ["😀"]


@pytest.mark.parametrize("shard_bytes", [1000, 1 << 20])
def test_every_part_gets_every_column(tmp_path, shard_bytes):
    table(tmp_path, "a.jsonl", {"text": "a", "note": None, "n": 1, "meta": {"x": [{"p": 1}]}, "tokens": 7})
    table(tmp_path, "b.jsonl", {"note": "x", "text": "b", "n": 0.5, "meta": {"y": "z", "x": [{"q": "r"}]}})
    pq.write_table(pa.table({"text": pa.array(["c"]).dictionary_encode()}), tmp_path / "c.parquet")
    saved(tmp_path, "d.txt", "d")
    rows = tagged(tmp_path, shard_bytes=shard_bytes)
    assert [(row["note"], row["n"], row["tokens"], row["distcat_tokens"]) for row in rows] == [
        (None, 1, 7, ["a"]),
        ("x", 0.5, None, ["b"]),
        (None, None, None, ["c"]),
        (None, None, None, ["d"]),
    ]
    assert rows[1]["meta"] == {"x": [{"p": None, "q": "r"}], "y": "z"}
    written = {file: file.stat().st_mtime_ns for file in tmp_path.glob("out/*.parquet")}
    assert tagged(tmp_path, shard_bytes=shard_bytes) == rows
    assert {file: file.stat().st_mtime_ns for file in tmp_path.glob("out/*.parquet")} == written
    assert not list(tmp_path.glob("out/**/*.waiting"))


def test_the_columns_follow_the_inputs_as_they_change(tmp_path):
    table(tmp_path, "a.jsonl", *[{"text": "a", "note": None}] * 20)
    for note in (None, "x", 3, None):
        table(tmp_path, "b.jsonl", *[{"text": "b", "note": note}] * 20)
        assert [row["note"] for row in tagged(tmp_path, shard_bytes=1000)] == [None] * 20 + [note] * 20


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [("x", 3, r"'note' is string in .*a\.jsonl but int64 in .*b\.jsonl"), (2**60 + 1, 0.5, r"a\.jsonl has a value")],
)
def test_columns_that_conflict_are_refused(tmp_path, first, second, message):
    table(tmp_path, "a.jsonl", {"text": "a", "note": first})
    table(tmp_path, "b.jsonl", {"text": "b", "note": second})
    with pytest.raises(UserError, match=message):
        tagged(tmp_path)
    assert not (tmp_path / "out/_SUCCESS").exists()


def test_a_slice_is_converted():
    values = pa.array([[{"a": 1}], None, [None, {"a": 2}]])[1:]
    kind = pa.large_list(pa.struct({"b": pa.string(), "a": pa.float64()}))
    assert conformed(pa.table({"c": values}), pa.schema({"c": kind}))["c"].to_pylist() == [
        None,
        [None, {"b": None, "a": 2.0}],
    ]


def test_nanoseconds_outlast_a_list_of_nulls(distcat, tmp_path):
    """Through the command, which runs without the pandas that Arrow would lean on."""
    own = {"at": pa.timestamp("ns", "Asia/Kolkata"), "none": pa.list_(pa.null()), "took": pa.list_(pa.duration("ns"))}
    own |= {"by": pa.map_(pa.string(), pa.time64("ns"))}
    row = {"at": 1_700_000_000_123_456_789, "none": [None, None], "took": [1, None], "by": [("k", 7)]}
    for name, more in (("a", {}), ("b", {"note": pa.string()})):
        pq.write_table(pa.table({"text": ["a"], "c": pa.array([row], pa.struct(own | more))}), tmp_path / f"{name}.pq")
    distcat("tag", STORED / "categories", "a.pq", "b.pq", "--input-format", "parquet", "--out", "out", cwd=tmp_path)
    found = pq.read_table(tmp_path / "out")["c"].combine_chunks()
    for name, kind in own.items():
        assert found.field(name).equals(pa.array([row[name]] * 2, kind))


def test_no_part_has_a_hidden_name(tmp_path):
    files = [saved(tmp_path, name, "a") for name in ("_c.txt", ".d.txt")]
    tag_corpus(load(STORED / "categories"), files, tmp_path / "out")
    assert len(pq.read_table(tmp_path / "out")) == 2


def test_the_learnt_column_is_tagged_where_there_is_one(tmp_path):
    path = table(tmp_path, "a.jsonl", *({"text": "title", "body": line} for line in toy_text().splitlines()))
    tagger = induce(path, tmp_path / "run", classes=CLASSES, config="fast", settings={"input.column": "body"})
    assert next(tag_files(tagger, [path], settings={"input.column": "text"})).startswith(b"title/")
    assert not next(tag_files(tagger, [path])).startswith(b"title/")
    both = table(tmp_path, "b.parquet", {"text": "x", "body": "b"}), table(tmp_path, "c.parquet", {"text": "c"})
    with pytest.warns(DistcatWarning, match=r"Tagging 'text' of .*c\.parquet, though the model was learnt from 'body'"):
        tag_corpus(tagger, both, tmp_path / "out")
    assert pq.read_table(tmp_path / "out")["tokens"].to_pylist() == [["b"], ["c"]]
