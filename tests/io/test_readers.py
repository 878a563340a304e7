import bz2
import gzip
import json
import lzma
import textwrap
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat import UserError
from distcat.alignment.tokens import open_bitext
from distcat.io import decoding
from distcat.io.formats import text as plain
from distcat.io.formats.conllu import read_conllu
from distcat.io.pieces import Piece, Reading, plan_packs
from distcat.io.readers import read_blocks
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.text.forms import normalise
from distcat.text.settings import TextSettings
from tests.toy import toy_text

SENTENCES = [["<s>", "null", "NaN", "_", "#"], ["café", "<unk>", "한글", '"', "naïve"], ["#", "x"]]
TEXT = "".join(" ".join(sentence) + "\n" for sentence in SENTENCES)
PROSE = TextSettings(tokenizer="unicode")


def read(*paths, text=None, **settings):
    settings, text = InputSettings(**settings), text or TextSettings(tokenizer="whitespace")
    pieces = [piece for pack in plan_packs(find_sources(paths, settings), settings) for piece in pack]
    blocks = [block for piece in pieces for block in read_blocks(Reading(piece, settings), text)]
    return [sentence for block in blocks for sentence in normalise(block.sentences, text).to_lists() if sentence]


def saved(folder, name, content):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def as_conllu(sentences):
    rows = ("".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in enumerate(words, 1)) for words in sentences)
    return "".join(f"# text = ...\n{sentence}\n" for sentence in rows)


def as_json(sentences):
    return "".join(json.dumps({"id": "x", "tokens": words}, ensure_ascii=False) + "\n" for words in sentences)


WAYS_TO_SAVE = {
    "": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "unended": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n \n".encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    ".GZ": lambda text: gzip.compress(text[:7].encode()) + gzip.compress(text[7:].encode()),
    ".bz2": lambda text: bz2.compress(text.encode()),
    ".xz": lambda text: lzma.compress(text.encode()),
    ".zst": lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize(
    ("kind", "content"), [("TXT", TEXT), ("CoNLLU", as_conllu(SENTENCES)), ("jsonl", as_json(SENTENCES))]
)
def test_files_as_people_save_them(tmp_path, way, kind, content):
    name = f"mön corpus [1].{kind}{way if way.startswith('.') else ''}"
    assert read(saved(tmp_path, name, WAYS_TO_SAVE[way](content))) == SENTENCES


@pytest.mark.parametrize("way", [way for way in WAYS_TO_SAVE if way.startswith(".")])
@pytest.mark.parametrize("lost", [1, 9, 300])
def test_a_truncated_file_is_an_error_even_where_bad_rows_are_skipped(tmp_path, way, lost):
    path = saved(tmp_path, f"a.txt{way}", WAYS_TO_SAVE[way](toy_text())[:-lost])
    with pytest.raises(UserError, match=f"{path.name} cannot be read, and may be truncated"):
        read(path, skip_bad_rows=True)


def test_a_stray_carriage_return_adds_no_line(tmp_path):
    assert read(saved(tmp_path, "a.txt", "a\rb\nc\r\r\nd\n")) == [["a", "b"], ["c"], ["d"]]


def test_any_white_space_separates_tokens(tmp_path):
    assert read(saved(tmp_path, "a.txt", " a\t\tb\u00a0c  \u3000d \n")) == [["a", "b", "c", "d"]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_read_on_request_and_never_guessed(tmp_path, encoding):
    path = saved(tmp_path, "a.txt", "one\ncafé\n".encode(encoding))
    assert read(path, encoding=encoding) == [["one"], ["café"]]
    with pytest.raises(UserError, match=r"a\.txt, line [12]: .*input.encoding"):
        read(path)


tokens = st.text("ab#_é中\\\"'", min_size=1, max_size=6)


@given(st.lists(st.lists(tokens, min_size=1, max_size=9), min_size=1, max_size=60), st.integers(5, 300), st.booleans())
def test_no_cut_loses_or_repeats_a_sentence(tmp_path_factory, sentences, chunk, crlf):
    sentences, folder = sentences * 8, tmp_path_factory.mktemp("cuts")
    files = {"a.conllu": as_conllu(sentences), "a.jsonl": as_json(sentences)}
    files["a.txt"] = "".join(" ".join(words) + "\n" for words in sentences)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "CHUNK", chunk * 10)
        for name, content in files.items():
            assert (
                read(saved(folder, name, content.replace("\n", "\r\n" if crlf else "\n")), shard_bytes=1000)
                == sentences
            )


@pytest.mark.parametrize("text", [None, PROSE])
def test_a_corpus_on_one_line_comes_in_bounded_blocks(tmp_path, monkeypatch, text):
    for module in (decoding, plain):
        monkeypatch.setattr(module, "CHUNK", 100)
    words = [f"w{number}" for number in range(2000)]
    sentences = read(saved(tmp_path, "a.txt", " ".join(words)), text=text, shard_bytes=1000)
    assert [word for sentence in sentences for word in sentence] == words
    assert max(map(len, sentences)) < 100


@given(st.integers(12, 70), st.integers(90, 400))
def test_hard_wrapping_does_not_change_sentences(tmp_path_factory, width, chunk):
    folder = tmp_path_factory.mktemp("prose")
    paragraph = "Dr. Brown's well-known e-mail came late, as ever. Was it (really) worth 3.50 euros? Nobody knew. " * 4
    flat = read(saved(folder, "flat.txt", f"A title\n\n{paragraph}\n\n{paragraph}\n"), text=PROSE)
    wrapped = "\n\n".join(textwrap.fill(part, width) for part in ("A title", paragraph, paragraph))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "CHUNK", chunk)
        assert read(saved(folder, "wrapped.txt", wrapped), text=PROSE) == flat
    assert len(flat) == 25
    assert flat[1] == ["Dr.", "Brown's", "well-known", "e-mail", "came", "late", ",", "as", "ever", "."]


@pytest.mark.parametrize(
    ("prose", "word"),
    [
        ("今天的老师们都喜\n欢学习中文。他们\n也是学生。", "喜欢"),
        ("私は学生です。東京に住んでいます。", "学生"),
        ("ฉันชอบเรียนภาษาไทยมากและอ่านหนังสือทุกวัน", "ภาษา"),
        ("ذهب الولد إلى المدرسة، ثم عاد إلى البيت.", "المدرسة"),
        ("मैं हिन्दी पढ़ता हूँ। वह घर जाता है।", "हिन्दी"),
    ],
)
def test_prose_in_other_scripts(tmp_path, prose, word):
    path = saved(tmp_path, "a.txt", prose)
    sentences = read(path, text=TextSettings())
    assert word in sentences[0]
    assert "".join(map("".join, sentences)) == unicodedata.normalize("NFC", "".join(prose.split()))


def test_marks_that_are_letters(tmp_path):
    text = TextSettings(tokenizer="unicode", word_characters="'=", fold_case=True)
    assert read(saved(tmp_path, "a.txt", "'Aina ka' ni=ta, - x"), text=text) == [
        ["'aina", "ka'", "ni=ta", ",", "-", "x"]
    ]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["a b", None, "", "c"]),
        pa.array(["a b", None, "", "c"], pa.large_string()),
        pa.array(["a b", None, "", "c"]).dictionary_encode(),
        pa.array([["a", None, "b"], None, [], ["c", ""]]),
    ],
)
def test_parquet_columns(tmp_path, column):
    pq.write_table(pa.table({"n": range(4), "text": column}), tmp_path / "a.PARQUET", row_group_size=1)
    assert read(tmp_path / "a.PARQUET", shard_bytes=1000) == [["a", "b"], ["c"]]


def test_a_partitioned_parquet_table_as_spark_leaves_it(tmp_path):
    table = pa.table({"lang": ["en", "en", "en", "fi"], "text": [*TEXT.splitlines(), "koira"]})
    pq.write_to_dataset(table, tmp_path / "table", ["lang"])
    for name in ("_SUCCESS", "._SUCCESS.crc", "lang=en/.part-0.parquet.crc"):
        saved(tmp_path / "table", name, b"\0")
    assert read(tmp_path / "table") == [*SENTENCES, ["koira"]]
    assert read(tmp_path / "table", where=["lang=en"]) == SENTENCES
    whole = next(tmp_path.glob("table/lang=en/*.parquet")).read_bytes()
    assert read(saved(tmp_path, "a.parquet.gz", gzip.compress(whole))) == SENTENCES
    with pytest.raises(UserError, match=r"cut\.parquet is not whole"):
        read(saved(tmp_path, "cut.parquet", whole[:-30]), skip_bad_rows=True)


def test_json_rows_of_every_kind(tmp_path):
    lines = '{"text": null}\n{"text": "a b"}\n{}\nnull\n{"text": ["c d"]}\n{"text": ""}\n["e"]\n"f"\n'
    assert read(saved(tmp_path, "a.jsonl", lines)) == [["a", "b"], ["c d"], ["e"], ["f"]]


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_text_inside_structs_and_objects(tmp_path, name):
    def table(*rows):
        if name == "a.jsonl":
            return saved(tmp_path, name, "\n".join(map(json.dumps, rows)))
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / name)
        return tmp_path / name

    first, last = ({"text": text, "deep": {"tokens": [text]}} for text in ("a b", "c"))
    path = table(*({"lang": "en", "meta": meta} for meta in (first, None, {"text": None}, {}, last)))
    assert read(path, column="meta.text") == [["a", "b"], ["c"]]
    assert read(path, column="meta.deep.tokens") == [["a b"], ["c"]]
    for column in (None, "meta", "meta.txet"):
        with pytest.raises(UserError, match=r"columns are: lang, meta\.text, meta\.deep\.tokens"):
            read(path, column=column)
    assert read(table({"text": "a", "meta": {"text": "b"}})) == [["a"]]
    assert read(table({"meta.text": "a", "meta": {"text": "b"}}), column="meta.text") == [["a"]]
    path = table({"translation": {"en": "a b", "fr": "c"}})
    settings = InputSettings(column="translation.en,translation.fr")
    (pair,) = open_bitext(path, None, settings)
    assert [side.to_lists() for side in pair] == [[["a", "b"]], [["c"]]]


def test_an_unclear_column_lists_the_columns(tmp_path):
    pq.write_table(pa.table({"title": ["a"], "body": ["b"], "n": [1]}), tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", saved(tmp_path, "a.jsonl", '{"title": "a", "body": "b", "n": 1}')):
        with pytest.raises(UserError, match="title, body, n"):
            read(path)
        assert read(path, column="body") == [["b"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: not one JSON value"),
        ("a.jsonl", '{"text": "a"}\n{"text": 3}', "line 2: 'text' is neither"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}', "line 2: the key 'text'"),
        ("a.jsonl", '{"text": "\\ud800"}', "line 1"),
        ("a.conllu", as_conllu([["a"]]) + "1\tb\t_\n", "line 4: a CoNLL-U row has 10"),
        ("a.conllu", as_conllu([["a"], ["b"]]).replace("\n\n", "\n"), "line 4: word 2 was expected"),
        ("a.txt.gz", gzip.compress(TEXT.encode() * 99)[:-20], "may be truncated"),
        ("a.parquet", b"PAR1 cut short", "not whole"),
        ("a.txt", "fine\n" + "x" * 100_001, "line 2: a token is longer"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input_is_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(saved(tmp_path, name, content))


def test_folders_globs_and_partitions(tmp_path):
    for name in ("lang=en/day=9/a.txt", "lang=en/day=10/b.txt", "lang=fi/day=9/c.txt"):
        saved(tmp_path, name, name[-5])
    for name in ("_SUCCESS", ".hidden", "lang=en/.a.txt.crc", "_temporary/x.txt", "run/distcat.json", "run/runs/x.txt"):
        saved(tmp_path, name, "junk")
    assert read(tmp_path) == read(tmp_path / "**/*.txt") == read(tmp_path / "*", tmp_path) == [["b"], ["a"], ["c"]]
    assert read(tmp_path / "*/day=9") == [["a"], ["c"]]
    assert read(tmp_path, where=["lang=en", "day>9"]) == [["b"]]
    with pytest.raises(UserError, match="no partition meets"):
        read(tmp_path, where=["lang=xx"])


def test_a_file_that_changes_while_it_is_read_is_an_error(tmp_path):
    (source,) = find_sources([path := saved(tmp_path, "a.txt", TEXT)], InputSettings())
    path.write_text("other text")
    with pytest.raises(UserError, match="changed while"):
        list(read_blocks(Reading(Piece(source), InputSettings()), TextSettings()))


@pytest.mark.parametrize(
    ("name", "sentences", "words"), [("vi-vtb", 10, 154), ("fi-tdt", 35, 498), ("fr-gsd", 23, 572), ("en-ewt", 24, 535)]
)
def test_real_conllu(data_folder, name, sentences, words):
    path = data_folder / f"formats/{name}.conllu"
    assert (len(found := read(path)), sum(map(len, found))) == (sentences, words)
    reading = Reading(Piece(*find_sources([path], InputSettings())), InputSettings())
    assert b"".join(block.render({}) for block in read_conllu(reading)) == path.read_bytes()
