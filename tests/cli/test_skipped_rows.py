"""Outputs are matched to inputs by line, so a skipped row leaves an empty one."""

import json

import pyarrow.parquet as pq
import pytest

from distcat import load, parse, tag_corpus, tag_files
from tests.conftest import ROOT
from tests.io.test_readers import as_conllu

STORED = ROOT / "tests/stored"
SKIP = {"input.skip_bad_rows": True}
SENTENCE = as_conllu([["the", "dog"]]).encode()
# For each format, a good row and some bad ones.
ROWS = {
    "txt": (b"the dog\n", [b"caf\xe9\n"]),
    "jsonl": (b'{"text": "the dog"}\n', [b'{"text": "cut\n', b'{"text": 3}\n', b'{"text": "caf\xe9"}\n', b"7\n"]),
    "conllu": (
        SENTENCE,
        [
            b"1\tshort\n\n",
            SENTENCE.replace(b"dog", b"caf\xe9"),
            SENTENCE.replace(b"...", b"caf\xe9").replace(b"the", b"caf\xe9"),
            SENTENCE.replace(b"2\t", b"3\t"),
        ],
    ),
}


@pytest.fixture(scope="module")
def commands(toy_run, tmp_path_factory):
    tagger, segmenter = load(toy_run), load(STORED / "segmentation")
    parser = parse(toy_run.parent / "toy.txt", tmp_path_factory.mktemp("parser"), categories=toy_run, config="fast")
    return {
        "tag": lambda file: tag_files(tagger, [file], "text", SKIP),
        "ids": lambda file: tag_files(tagger, [file], "ids", SKIP),
        "segment": lambda file: segmenter.segment_files(file, settings=SKIP),
        "parse": lambda file: parser.parse_files(file, "brackets", SKIP),
    }


@pytest.mark.parametrize("extension", ROWS)
@pytest.mark.parametrize("command", ["tag", "ids", "segment", "parse"])
def test_a_skipped_row_leaves_an_empty_line(commands, tmp_path, command, extension):
    (good, bad), file = ROWS[extension], tmp_path / f"a.{extension}"

    def printed(rows):
        file.write_bytes(b"".join(rows))
        return b"".join(commands[command](file)).splitlines()

    (line,) = printed([good])
    for rows in ([*bad, good, good, *bad, good, *bad], bad[:1]):
        assert printed(rows) == [line if row == good else b"" for row in rows]


def test_tagged_conllu_is_as_if_the_skipped_sentences_were_not_there(toy_run, tmp_path):
    (good, bad), tagger = ROWS["conllu"], load(toy_run)
    (tmp_path / "a.conllu").write_bytes(b"".join([*bad, good, *bad, good, *bad]))
    (tmp_path / "b.conllu").write_bytes(good * 2)
    mixed, clean = (b"".join(tag_files(tagger, [file], "conllu", SKIP)) for file in sorted(tmp_path.iterdir()))
    assert mixed == clean


def test_a_tagged_table_has_no_row_for_a_skipped_record(toy_run, tmp_path):
    good, bad = ROWS["jsonl"]
    (tmp_path / "a.jsonl").write_bytes(b"".join([good, *bad, good]))
    tag_corpus(load(toy_run), [tmp_path / "a.jsonl"], tmp_path / "out", SKIP)
    assert pq.read_table(tmp_path / "out")["tokens"].to_pylist() == [["the", "dog"]] * 2
    assert pq.read_table(tmp_path / "out/_bad-rows")["line"].to_pylist() == [2, 3, 4, 5]


def test_a_long_record_without_spaces_is_no_bad_row_for_segment(commands, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "ab" * 60_000}))
    assert b"".join(commands["segment"](tmp_path / "a.jsonl")).replace(b" ", b"") == b"ab" * 60_000 + b"\n"
