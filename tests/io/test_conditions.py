"""`--where` on rows."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import distcat
from distcat import DistcatWarning, UserError
from distcat.io.conditions import distinct_values
from distcat.io.readers import read_records, readings_of
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from tests.learners import LEARNERS
from tests.toy import toy_sentences

ROWS = [
    {"text": "a", "lang": "en", "id": 2**60, "score": 0.1, "ok": True, "meta": {"n": 9}},
    {"text": "b", "lang": "fr", "id": 2**60 + 1, "score": 1e-7, "ok": False, "meta": {"n": 10}},
    {"text": "c", "lang": None, "id": None, "score": 2.0, "ok": None, "meta": None},
]


def read(path, *where, keep_columns=False):
    settings = InputSettings(where=where)
    readings = readings_of(find_sources(path, settings), settings)
    found = (records for one in readings for records in read_records(one, [None], keep_columns))
    return "".join(text for records in found for text in records.texts[0].to_pylist())


def write(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".jsonl":
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        pq.write_table(pa.Table.from_pylist(rows), file)
    return file


@pytest.mark.parametrize("keep_columns", [False, True])
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_rows_are_compared_by_their_type(tmp_path, name, keep_columns):
    file = write(tmp_path / name, ROWS)
    expected = {"lang=en": "a", "lang!=en": "b", f"id={2**60 + 1}": "b", "score<=0.1": "ab", "score>1": "c"}
    expected |= {"ok=true": "a", "meta.n>9": "b", "meta.n<9.5": "a", "text>a": "bc"}
    assert {where: read(file, where, keep_columns=keep_columns) for where in expected} == expected
    assert read(file, "score<1", "lang>en", keep_columns=keep_columns) == "b"
    with pytest.warns(DistcatWarning, match="No row meets lagn=en"):
        assert read(file, "lagn=en") == ""
    with pytest.raises(UserError, match="'meta' holds struct"):
        read(file, "meta=1")


def test_times_and_layouts(tmp_path):
    times = pa.array([datetime(2026, 1, 1, hour, tzinfo=UTC) for hour in (0, 12)], pa.timestamp("ms", "Asia/Tokyo"))
    columns = {"at": times, "day": times.cast(pa.timestamp("ms")).cast(pa.date32())}
    columns |= {"lang": pa.array(["x", "y"]).dictionary_encode(), "note": pa.array(["p", "q"], pa.string_view())}
    pq.write_table(pa.table({"text": ["a", "b"], **columns}), file := tmp_path / "a.parquet")
    expected = {"at<=2026-01-01": "a", "at>2026-01-01T11:00": "b", "at=2026-01-01T13:00+01:00": "b"}
    expected |= {"day=2026-01-01": "ab", "day>=2026-01": "ab", "lang=y": "b", "note=p": "a"}
    assert {where: read(file, where, keep_columns=True) for where in expected} == expected


def test_a_folder_decides_before_a_column(tmp_path):
    write(tmp_path / "lang=en/a.jsonl", [{"text": "a", "lang": "fr"}])
    write(tmp_path / "lang=fr/a.jsonl", [{"text": "b", "lang": "en"}])
    write(tmp_path / "mixed.jsonl", [{"text": "c", "lang": "en"}, {"event": "no text", "lang": 7}, {"text": "d"}])
    (tmp_path / "plain.txt").write_text("e\n")
    assert read(tmp_path, "lang=en") == "ac"


def test_a_delta_table_with_and_without_a_scan(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    rows = pa.table({"text": list("abc"), "day": [1, 1, 2], "lang": ["en", "fr", "en"]})
    for mode in ("none", "name"):
        options = {"partition_by": ["day"], "configuration": {"delta.columnMapping.mode": mode}}
        deltalake.write_deltalake(tmp_path / mode, rows, **options)
        assert read(tmp_path / mode, "day=1", "lang=en") == "a"


def test_the_filter_is_part_of_the_text(tmp_path):
    rows = [{"tokens": words, "half": number % 2} for number, words in enumerate(toy_sentences(80))]
    file, learn = write(tmp_path / "a.parquet", rows), LEARNERS["categories"]
    for number, (corpus, half) in enumerate([(file, 0), (file, 1), (pq.read_table(file), 0)], 1):
        version = learn(corpus, tmp_path / "run", {"input.where": [f"half={half}"]}).version
        assert (version.number, version.facts.tokens) == (number, sum(len(row["tokens"]) for row in rows[half::2]))
    with pytest.raises(UserError, match=r"no words in .* where half=2"):
        learn(file, tmp_path / "run", {"input.where": ["half=2"]})
    with pytest.raises(UserError, match="the table has no column 'hlaf'"):
        distcat.induce(pq.read_table(file), settings={"input.where": ["hlaf=0"]})


def test_numbers_in_cells_are_ordered_however_they_are_spelt(tmp_path):
    (file := tmp_path / "a.csv").write_text("text,p\na,1e-05\nb,.9\nc,\nd,+3\ne,2000000\nf,0e12\n")
    expected = {"p>0.5": "bde", "p<.5": "af", "p>1e6": "e", "p!=0e34": "abcdef"}
    assert {where: read(file, where) for where in expected} == expected


def test_a_value_is_read_as_the_type_of_its_column_or_refused(tmp_path):
    columns = {"day": [date(2026, 1, 2), date(2026, 1, 10)], "n": [2, 10], "price": [Decimal("0.25"), Decimal("0.75")]}
    columns["at"] = pa.array([datetime(2025, 12, 31, 23), datetime(2026, 1, 1)], pa.timestamp("ms", "Asia/Tokyo"))
    pq.write_table(pa.table({"text": ["a", "b"], **columns}), file := tmp_path / "a.parquet")
    expected = {"day>=2026-01-02T00:00": "ab", "n>=1e1": "b", "price>.5": "b", "at>=2026": "b"}
    expected |= {"at<2025-12-31T23:00:00.000001": "a"}
    assert {where: read(file, where) for where in expected} == expected
    for where, message in {"day>2026-1-5": "a time", "at<now": "a time", "n<1,5": "a number", "n<>2": "looks"}.items():
        with pytest.raises(UserError, match=message):
            read(file, where)


def test_a_whole_number_is_one_value_as_a_float_too():
    assert distinct_values(pa.table({"id": [1e15 + 1, 7.0, 2.5, None]}), "id")[0] == [str(10**15 + 1), "7", "2.5", None]
