"""Which column is read, and that no text beside it is lost."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import UserError, evaluate, induce, load, tag_corpus, tag_files
from distcat.io.columns import text_columns
from tests.conftest import ROOT
from tests.io.test_readers import read, saved

STORED = ROOT / "tests/stored"


def table(folder, name, *rows):
    if not name.endswith(".parquet"):
        return saved(folder, name, "".join(json.dumps(row) + "\n" for row in rows))
    folder.mkdir(exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), folder / name)
    return folder / name


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize("row", [{"Text": "a", "words": {"text": "x"}}, {"_id": {"$oid": "65a1"}, "content": "a"}])
def test_a_column_is_found_by_its_usual_name(tmp_path, name, row):
    assert read(table(tmp_path, name, row)) == [["a"]]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_any_other_column_must_be_named(tmp_path, name):
    path = table(tmp_path, name, {"id": "7", "doc": {"body": "a"}})
    with pytest.raises(UserError, match=r"The columns are: id, doc\.body"):
        read(path)
    assert read(path, column="doc.body") == [["a"]]


def test_the_column_of_sparks_text_reader(tmp_path):
    assert read(table(tmp_path, "a.parquet", {"value": "a"})) == [["a"]]


@pytest.mark.parametrize(
    ("column", "odd"),
    [
        (None, {"doc": {"text": "lost"}}),
        (None, {"turns": [{"text": "lost"}]}),
        (None, {"meta": {"body": "lost"}}),
        ("meta.text", {"meta": [{"text": "lost"}]}),
        ("meta.text", {"meta": "lost"}),
        ("meta.text", {"meta": {"text": {"n": 1}}}),
        ("meta.text", {"meta": {"body": "lost"}}),
    ],
)
def test_a_record_of_another_shape_is_a_bad_row(tmp_path, column, odd):
    usual = {"text": "a", "meta": {"text": "a", "lang": "en"}}
    textless = [{"meta": {"lang": "fi"}}, {"meta": None}, {"meta": []}, {"_id": {"$oid": "1"}}, {"doc": {"n": 1}}]
    path = table(tmp_path, "a.jsonl", usual, *textless, odd)
    with pytest.raises(UserError, match=r"a\.jsonl, line 7"):
        read(path, column=column)
    assert read(path, column=column, skip_bad_rows=True) == [["a"]]


@pytest.mark.parametrize(
    ("corpus", "stray", "row"),
    [
        ("a.parquet", "b.parquet", {"lang": "en"}),
        ("z.jsonl", "stats.json", {"name": "mine", "rows": 1}),
        ("z.txt", "stats.json", {"name": "mine", "rows": 1}),
    ],
)
def test_a_stray_table_is_not_taken_for_text(tmp_path, corpus, stray, row):
    folder, tagger = tmp_path / "corpus", load(STORED / "categories")
    saved(folder, corpus, "a b") if corpus == "z.txt" else table(folder, corpus, {"text": "a b", "lang": "en"})
    table(folder, stray, row)
    for command in (
        *[lambda: induce(folder, tmp_path / "run")] * 2,  # the second time from stored work
        lambda: list(tag_files(tagger, [folder])),
        lambda: tag_corpus(tagger, [folder], tmp_path / "tagged"),
        lambda: evaluate(STORED / "categories", folder),
        lambda: list(load(STORED / "segmentation").segment_files(folder)),
    ):
        with pytest.raises(UserError, match=f"{stray}: the text column is unclear.*input.column"):
            command()


def test_files_that_leave_no_doubt_are_read_together(tmp_path):
    for number, key in enumerate(("text", "content")):
        table(tmp_path, f"{number}.jsonl", {key: "the dog"})
    saved(tmp_path, "more.txt", "the dog")
    assert len(b"".join(tag_files(load(STORED / "categories"), [tmp_path])).splitlines()) == 3


def test_a_missing_column_of_tags_is_not_one_to_name():
    with pytest.raises(UserError, match="no text column 'upos'; a parser reads its tags"):
        text_columns(pa.schema({"tokens": pa.list_(pa.string())}), [None, "upos"], "the table")
