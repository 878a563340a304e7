"""Input that could be read as something that it is not."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import UserError, induce, load, tag_files
from distcat.categories.settings import CategorySettings
from distcat.io import decoding
from distcat.io.formats import text as plain
from distcat.io.pairs import read_pairs
from distcat.io.settings import InputSettings
from distcat.settings import load_settings
from tests.io.test_readers import PROSE, as_conllu, as_json, read, saved


@pytest.mark.parametrize("first", ['{"id": "a1"}', '{"id": 1}', '{"lang": "en"}', '{"id": "a1", "text": null}'])
@pytest.mark.parametrize("column", [None, "text"])
def test_the_first_record_need_not_have_the_text(tmp_path, first, column):
    second = json.dumps(json.loads(first) | {"text": "the dog"})
    assert read(saved(tmp_path, "a.jsonl", f"{first}\n{second}\n"), column=column) == [["the", "dog"]]


@pytest.mark.parametrize(("name", "value"), [("tokens", [["a"]]), ("text", 3), ("body", b"a"), ("doc", [{"w": "a"}])])
def test_a_label_is_not_read_in_place_of_text_that_cannot_be(tmp_path, name, value):
    pq.write_table(pa.table({"lang": ["en"], name: [value]}), tmp_path / "a.parquet")
    if not isinstance(value, bytes):
        saved(tmp_path, "a.jsonl", json.dumps({"lang": "en", name: value}))
    for path in tmp_path.iterdir():
        with pytest.raises(UserError, match=f"are read, so not {name}"):
            read(path, skip_bad_rows=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", as_conllu([["a"]])), ("a", as_json([["a"]])), ("a.HTML", "<p>a"), ("a.xml", "<s>a</s>")],
)
def test_another_format_is_read_as_text_only_on_request(tmp_path, name, content):
    with pytest.raises(UserError, match=r'{"input.format": "'):
        read(path := saved(tmp_path, name, content))
    assert read(path, format="text")[0] == content.split("\n")[0].split()


def test_a_list_of_sentences_is_not_a_list_of_tokens(tmp_path):
    with pytest.raises(UserError, match="lists of whole texts"):
        read(saved(tmp_path, "a.jsonl", json.dumps([f"I saw {number} dogs ." for number in range(30)])))


def test_layout_marks_do_not_change_the_words_of_prose(tmp_path):
    path = saved(tmp_path, "a.txt", "A co\xadop\xad\nerative \u200fكتاب\u200f ภาษา\u200bไทย, می\u200cروم")
    assert read(path, text=PROSE) == [["A", "cooperative", "كتاب", "ภาษา", "ไทย", ",", "می\u200cروم"]]


def test_no_piece_of_a_skipped_token_becomes_a_word(tmp_path, monkeypatch):
    for module in (decoding, plain):
        monkeypatch.setattr(module, "CHUNK", 200_000)
    path = saved(tmp_path, "a.txt", "a b\n" + "x" * 400_000 + " c\nd e\n")
    assert read(path, skip_bad_rows=True) == [["a", "b"], ["d", "e"]]


def test_a_folder_loses_no_file_unnoticed(tmp_path):
    for name in ("a.txt", "a.txt~", "~$a.txt", "desktop.ini", "a.pfsx", "a.eaf.001", ".git/x#1"):
        saved(tmp_path, name, "a")
    assert read(tmp_path) == [["a"]]
    saved(tmp_path, "interview #1", "b")
    with pytest.raises(UserError, match="interview #1 cannot be read"):
        read(tmp_path)
    (tmp_path / "interview #1").unlink()
    (tmp_path / "b.txt").symlink_to("gone")
    with pytest.raises(UserError, match="link to nothing"):
        read(tmp_path)
    with pytest.raises(UserError, match="must be UTF-8"):
        read(tmp_path / "caf\udce9.txt")


def test_a_header_is_no_seed(tmp_path):
    path = saved(tmp_path, "seeds.tsv", "Word\tCategory\nword\tnoun\nform\tname\n")
    assert read_pairs(path, InputSettings(), "") == [("word", "noun"), ("form", "name")]


def test_a_template_is_found_beside_its_settings_file(tmp_path):
    config = saved(tmp_path, "a.toml", 'hmm.templates = ["word", "mine.py:f", "mine:g", "/b.py:h"]')
    templates = load_settings(CategorySettings, config, {}).hmm.templates
    assert templates == ("word", f"{tmp_path}/mine.py:f", "mine:g", "/b.py:h")


@pytest.mark.parametrize("corpus", [["the dog .\n"], "the dog " * 99, None])
def test_text_given_in_place_of_paths(tmp_path, corpus):
    with pytest.raises(UserError, match=r"a corpus is paths, lists of tokens|`corpus` takes"):
        induce(corpus, tmp_path)


def test_tagging_cannot_change_case_folding(toy_run):
    with pytest.raises(UserError, match="fixed when a model is learnt"):
        next(tag_files(load(toy_run), [], settings={"text.fold_case": True}))
