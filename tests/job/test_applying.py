"""Every kind of model writes its results as a table, and they are those that it gives for one item."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import distcat
from distcat import DistcatWarning, UserError
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from tests.applying import APPLIERS, command, rows_in, write_rows
from tests.learners import LEARNERS
from tests.toy import toy_conllu, toy_sentences


@pytest.mark.parametrize("kind", APPLIERS)
def test_days_are_added_with_their_columns_and_their_model(small_runs, tmp_path, kind):
    applier, model, out = APPLIERS[kind], distcat.load(small_runs[kind]), tmp_path / "T"
    days = [[row | {"id": 10 * day + number} for number, row in enumerate(applier.rows(4, day))] for day in (1, 2)]
    write_rows(tmp_path / "in/day=1/a.parquet", days[0])
    write_rows(tmp_path / "in/day=2/a.jsonl", days[1])
    for path in ("in/day=1", "in/day=2", "in"):
        applier(model, tmp_path / path, out)
    rows = rows_in(out)
    assert [{key: row[key] for key in days[0][0]} for row in rows] == days[0] + days[1]
    assert [row["day"] for row in rows] == [1] * 4 + [2] * 4
    assert list(map(applier.result, rows)) == [applier.expected(model, row) for row in rows]
    parts = pq.read_table(out / "_parts").to_pylist()
    assert [(part["run"], part["version"]) for part in parts] == [(str(small_runs[kind]), 1)] * 2
    assert pq.read_metadata(out / parts[0]["part"]).metadata[b"distcat.version"] == b"1"
    with pytest.raises(UserError, match="holds other files"):
        applier(model, out, tmp_path / "in")
    with pytest.raises(UserError, match="belongs to the run folder"):
        applier(model, tmp_path / "in", small_runs[kind] / "work/T")
    other = "segmentation" if kind == "categories" else "categories"
    with pytest.raises(UserError, match="holds the results of"):
        APPLIERS[other](distcat.load(small_runs[other]), tmp_path / "in", out)


@pytest.mark.parametrize("kind", ["alignment", "segmentation", "dependency"])
def test_the_command_writes_what_it_would_print(small_runs, tmp_path, capfd, kind):
    file = LEARNERS[kind].write(tmp_path, "new", 20)
    file.write_text("\n" + file.read_text())
    applying = capfd, LEARNERS[kind].function, file, "--model", small_runs[kind]
    printed = command(*applying)
    assert not command(*applying, "--out", tmp_path / "T")
    rows = pq.read_table(tmp_path / "T").to_pylist()
    if kind == "dependency":
        heads = [int(line.split("\t")[6]) for line in printed.split("\n") if line[:1].isdigit()]
        assert [head for row in rows for head in row["heads"]] == heads
    else:
        links = ([f"{link['source']}-{link['target']}" for link in row["links"]] for row in rows)
        lines = links if kind == "alignment" else (row["tokens"] for row in rows)
        assert "".join(" ".join(line) + "\n" for line in lines) == printed
    with pytest.raises(UserError, match="Parquet, so they need"):
        command(*applying, "--ray", "local")
    assert not command(
        *applying[:3], "--out", tmp_path / "run", "--config", "fast", "--set", "train.rounds=1", "--quiet"
    )
    assert distcat.versions(tmp_path / "run")


def test_words_know_their_place_in_a_row_of_several_lines(small_runs, tmp_path, monkeypatch):
    monkeypatch.setattr("distcat.segmentation.symbols.STRETCH", 5)
    texts = ["thedog saw\r\nécat.", "", None, "adog"]
    file = write_rows(tmp_path / "a.parquet", [{"id": id, "text": text} for id, text in enumerate(texts)])
    distcat.segment_corpus(segmenter := distcat.load(small_runs["segmentation"]), file, tmp_path / "T")
    for row, text in zip(rows_in(tmp_path / "T"), texts, strict=True):
        lines = segmenter.segment(text.split("\r\n")) if text else []
        assert row["tokens"] == [word for line in lines for word in line]
        assert row["sentence_starts"] == [0, *map(len, lines)][: len(lines)]
        spans = zip(row["starts"], row["ends"], strict=True)
        assert [text[start:end].replace(" ", "") for start, end in spans] == row["tokens"]


def test_heads_count_from_the_start_of_their_row(small_runs, tmp_path):
    first, second = toy_sentences(2)
    parser = distcat.parse(toy_sentences(40), categories=small_runs["categories"], settings={"train.rounds": 2})
    texts = [" ".join(first) + "\n" + " ".join(second), "a " * (LONGEST_SENTENCE + 1)]
    file = write_rows(tmp_path / "a.jsonl", [{"id": id, "text": text} for id, text in enumerate(texts)])
    with pytest.warns(DistcatWarning, match="Set 1 bad row aside"):
        distcat.parse_corpus(parser, file, tmp_path / "T", {"input.skip_bad_rows": True})
    both, long = rows_in(tmp_path / "T")
    assert both["heads"] == parser(first) + [head and head + len(first) for head in parser(second)]
    assert both["sentence_starts"] == [0, len(first)]
    assert set(long["heads"]) == {None}


def test_another_tag_set_is_noticed(small_runs, tmp_path):
    (file := tmp_path / "a.conllu").write_text(toy_conllu(3).lower())
    with pytest.warns(DistcatWarning, match="Is it the same tag set"):
        distcat.parse_corpus(distcat.load(small_runs["dependency"]), file, tmp_path / "T")


class TestFilteredRuns:
    @pytest.fixture
    def tag(self, small_runs, toy_run, tmp_path):
        def run(path, *where, model=small_runs["categories"], **options):
            distcat.tag_corpus(distcat.load(model), path, tmp_path / "T", {"input.where": where}, **options)
            parts = pq.read_table(tmp_path / "T/_parts").to_pylist()
            rows = ((part, pq.read_table(tmp_path / "T" / part["part"])["text"].to_pylist()) for part in parts)
            assert len(parts) == len(list(tmp_path.glob("T/*.parquet")))
            return "".join(sorted(t.upper() if part["run"] == str(toy_run) else t for part, ts in rows for t in ts))

        return run

    def test_only_the_rows_that_meet_the_filter_are_replaced(self, tag, toy_run, tmp_path):
        rows = [{"text": text, "day": day} for day, text in enumerate("abc")] + [{"text": "d", "day": None}]
        file = write_rows(tmp_path / "a.parquet", rows)
        assert tag(file, "day=0") == "a"
        assert tag(file, "day=1", model=toy_run) == tag(file, "day=1", model=toy_run) == "Ba"
        assert tag(file, "day>=1") == "abc"
        assert tag(file) == "abcd"
        assert tag(file, "day=2", model=toy_run) == "Cabd"
        with pytest.raises(UserError, match="no row meets day=9"):
            tag(file, "day=9")

    def test_a_file_grows_and_goes(self, tag, tmp_path):
        file = write_rows(tmp_path / "in/a.jsonl", [{"text": "a", "day": 1}])
        assert tag(file, "day=1") == "a"
        file.write_text(file.read_text() + json.dumps({"text": "b", "day": 2}))
        assert tag(file, "day=2") == "ab"
        file.unlink()
        write_rows(tmp_path / "in/other.jsonl", [{"text": "c", "day": 2}])
        assert tag(tmp_path / "in", "day=2", drop_missing=True) == "ac"

    def test_compacting_a_delta_table_loses_no_other_day(self, tag, tmp_path):
        deltalake = pytest.importorskip("deltalake")
        for day, text in enumerate("ab"):
            deltalake.write_deltalake(tmp_path / "D", pa.table({"text": [text], "day": [day]}), mode="append")
        assert tag(tmp_path / "D") == "ab"
        deltalake.DeltaTable(tmp_path / "D").optimize.compact()
        assert tag(tmp_path / "D", "day=1") == tag(tmp_path / "D", "day=0") == tag(tmp_path / "D") == "ab"
