import gzip
import json
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from distcat import UserError, segment
from distcat.io import decoding
from distcat.segmentation import symbols
from distcat.segmentation.symbols import Passage, SymbolFormat
from tests.segmentation.language import CONSONANTS, VOWELS, model_of, phone_text, spaced_lines, spaced_text

TEXT = spaced_text()
PARTS = ["a", "e", "\u0301", "t\u0361", "ʃ", "中", "क", "्", "🇸", "👩", "\u200d", "#", " ", "\t", "\u00a0", "\n"]


def stretches_of(text, unit, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(symbols, "STRETCH", 4)
        patch.setattr(symbols, "_SLICE", size)
        found = SymbolFormat(unit, False).stretches([Passage(text + "\n", np.arange(len(text) + 2))])
        return [pair for some in found for pair in zip(some.symbols.to_lists(), some.ends_line.tolist(), strict=True)]


def cut_up(lines):
    return [(line[i : i + 4], i + 4 >= len(line)) for line in lines for i in range(0, len(line) or 1, 4)]


@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join), st.integers(1, 30))
def test_graphemes_depend_on_neither_spaces_nor_where_reading_pauses(text, size):
    lines = [regex.findall(r"\X", "".join(line.split())) for line in text.split("\n")]
    assert stretches_of(text, "graphemes", size) == cut_up(lines)


@given(st.lists(st.sampled_from([*PARTS, " ", " ;eword ", ";esyll"]), max_size=40).map("".join), st.integers(1, 30))
def test_phones_do_not_depend_on_where_reading_pauses(text, size):
    lines = [[phone for phone in line.split() if phone not in (";eword", ";esyll")] for line in text.split("\n")]
    assert stretches_of(text, "phones", size) == cut_up(lines)


def as_parquet(column):
    pq.write_table(pa.table({"text": column}), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def as_conllu(line):
    return "".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in enumerate(line.split(), 1)) + "\n"


SAVED = {
    "unspaced.txt": TEXT.replace(" ", ""),
    "every-symbol-spaced.txt": " ".join(TEXT),
    "odd-spaces.txt": TEXT.replace(" ", "\u00a0\t\u3000"),
    "windows.txt": "\ufeff" + TEXT.replace("\n", "\r\n\r\n").rstrip(),
    "decomposed.txt": unicodedata.normalize("NFD", TEXT),
    "größe 1.TXT.GZ": gzip.compress(TEXT.encode()),
    "rows.jsonl": "".join(json.dumps({"text": line}) + "\n" for line in [None, *spaced_lines()]),
    "tokens.parquet": as_parquet([line.split() for line in spaced_lines()]),
    "words.conllu": "".join(map(as_conllu, spaced_lines())),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_model_is_the_same_however_the_text_is_spaced_and_saved(learn, segmenter, name):
    assert model_of(learn(SAVED[name], name=name)) == model_of(segmenter)


def test_another_encoding_must_be_named(learn, segmenter):
    with pytest.raises(UserError, match=r"text\.txt, line \d+: .*input.encoding"):
        learn(TEXT.encode("latin-1"))
    assert model_of(learn(TEXT.encode("utf-16"), {"input.encoding": "utf-16"})) == model_of(segmenter)


def test_a_corpus_on_one_line_is_read_in_parts_and_comes_back_as_one(learn, monkeypatch, tmp_path):
    line = TEXT.replace("\n", " ")
    monkeypatch.setattr(symbols, "STRETCH", 700)
    whole = learn(line)
    for module in (decoding, symbols):
        monkeypatch.setattr(module, "CHUNK", 333)
    assert model_of(learn(line)) == model_of(whole)
    (file := tmp_path / "line.txt").write_text(line, "utf-8")
    printed = list(whole.segment_files(file))
    assert len(printed) > 1
    assert b"".join(printed).decode().replace(" ", "") == line.replace(" ", "") + "\n"


def test_phones_are_known_by_their_marks_a_table_or_a_setting(learn, tmp_path, caplog):
    marked, bare = learn(phone_text()), phone_text(word_end="")
    assert marked.segment(["ph ;eword zz"]) == [["ph", "zz"]]
    assert model_of(learn(bare, {"symbols.unit": "phones"})) == model_of(marked)
    (table := tmp_path / "table").write_text("".join(f"{s}h\tany\n" for s in VOWELS + CONSONANTS), "utf-8")
    assert learn(bare, symbol_classes=table).symbols.unit == "phones"
    with caplog.at_level("INFO", "distcat"):
        assert learn(bare).symbols.unit == "graphemes"
    assert '"symbols.unit": "phones"' in caplog.text


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", {}, "empty"),
        (" \n\n\t\n", {}, "empty"),
        ("ab\nc" + "\u0301" * 2000, {}, "line 2: a symbol is longer"),
        ("a b\n" + "c" * 300_000, {"symbols.unit": "phones"}, "line 2: a symbol is longer"),
        ("ab\na ;eword\n", {"symbols.unit": "graphemes"}, "line 2: ;eword"),
    ],
    ids=["empty", "blank", "long grapheme", "long phone", "marks"],
)
def test_bad_text_is_refused(learn, text, settings, message):
    with pytest.raises(UserError, match=message):
        learn(text, settings)


def test_a_zero_width_space_is_a_space(tmp_path):
    (path := tmp_path / "a.txt").write_text("ab\u200bcd\ncd\u200bab\nabcd\n", "utf-8")
    segmenter = segment(path, config="fast")
    assert "\u200b" not in "".join(segmenter.lexicon()["word"].to_pylist())
    assert segmenter("ab\u200bcd") == segmenter("abcd")
