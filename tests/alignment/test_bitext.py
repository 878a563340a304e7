"""Bitexts as people have them."""

import gzip
import json
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat import UserError
from distcat.alignment.bitext import LONGEST_SENTENCE, normalised
from distcat.alignment.tokens import open_bitext
from distcat.io import decoding
from distcat.io.settings import InputSettings

TEXT = "the café ||| le café\n<s> null NaN ||| _ # <unk>\n"
PAIRS = [(["the", "café"], ["le", "café"]), (["<s>", "null", "NaN"], ["_", "#", "<unk>"])]
EMPTY = [], []


def read(path, target=None, **settings):
    blocks = (normalised(block, False) for block in open_bitext(path, target, InputSettings(**settings)))
    return [pair for source, target in blocks for pair in zip(source.to_lists(), target.to_lists(), strict=True)]


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean", TEXT),
        ("crlf.txt", TEXT.replace("\n", "\r\n")),
        ("marked.txt", "\ufeff" + TEXT.rstrip()),
        ("spacing ü.TXT", TEXT.replace(" ||| ", "\t|||\u00a0 ").replace("\n", "  \n")),
        ("decomposed.txt", unicodedata.normalize("NFD", TEXT)),
        ("packed.GZ", gzip.compress(TEXT.encode())),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    assert read(saved(tmp_path / name, content)) == PAIRS


def test_another_encoding_must_be_named(tmp_path):
    path = saved(tmp_path / "old.txt", TEXT.encode("latin-1"))
    assert read(path, encoding="latin-1") == PAIRS
    with pytest.raises(UserError, match=r"old.txt, line 1: .*input.encoding"):
        read(path)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("a\tb", "found 0"),
        ("a|||b", "between spaces"),
        ("a ||| b ||| 0-0", "found 2"),
        ("a ||| " + "b " * (LONGEST_SENTENCE + 1), "the limit is 2,000"),
        ("a" * 100_001 + " ||| b", "a token is longer"),
    ],
    ids=range(5),
)
def test_a_bad_line_is_named_or_leaves_an_empty_pair(tmp_path, line, reason):
    path = saved(tmp_path / "bad.txt", f"{TEXT}{line}\n{TEXT}")
    with pytest.raises(UserError, match=f"bad.txt, line 3: .*{reason}"):
        read(path)
    assert read(path, skip_bad_rows=True) == [*PAIRS, EMPTY, *PAIRS]


sides = st.lists(st.text("ab|é語", min_size=1, max_size=4).filter(lambda word: word != "|||"), max_size=4)


@given(st.lists(st.tuples(sides, sides), min_size=1, max_size=12), st.integers(1, 60))
def test_every_format_gives_one_pair_for_each_line(tmp_path_factory, pairs, chunk):
    folder = tmp_path_factory.mktemp("formats")
    source, target = ([" ".join(side) for side in column] for column in zip(*pairs, strict=True))
    rows = list(zip(source, target, strict=True))
    pq.write_table(
        pa.table({"source": source, "target": [t for _, t in pairs]}), folder / "a.parquet", row_group_size=3
    )
    wanted = [pair if all(pair) else EMPTY for pair in pairs]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "CHUNK", chunk)
        assert read(saved(folder / "a.txt", "".join(f"{s} ||| {t}\n" if s or t else "\n" for s, t in rows))) == wanted
        assert (
            read(saved(folder / "s", "\n".join([*source, ""])), saved(folder / "t", "\n".join([*target, ""]))) == wanted
        )
        records = "".join(json.dumps({"en": s, "fr": t}) * bool(s or t) + "\n" for s, t in rows)
        assert read(saved(folder / "a.jsonl", records), column="en,fr") == wanted
        assert read(folder / "a.parquet") == wanted


def test_parallel_files_must_be_equally_long(tmp_path):
    short, long = saved(tmp_path / "short", "a\nb\n"), saved(tmp_path / "long", "a\nb\nc\n")
    for files in ((short, long), (long, short)):
        with pytest.raises(UserError, match=r"long, line 3: .*short ends at line 2"):
            read(*files)
    assert len(read(short, saved(tmp_path / "padded", "a\nb\n\n"))) == 2


def test_two_bitexts_are_not_mistaken_for_parallel_files(tmp_path):
    with pytest.raises(UserError, match="both hold"):
        read(saved(tmp_path / "1", TEXT), saved(tmp_path / "2", TEXT))


def test_table_columns(tmp_path):
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({"en": ["a b", None, "c"], "fr": [["x"], ["y"], ["", "z"]]}), path)
    with pytest.raises(UserError, match="The columns are: en, fr"):
        read(path)
    with pytest.raises(UserError, match="name both"):
        read(path, column="en")
    with pytest.raises(UserError, match="row 3: a token is empty"):
        read(path, column="en,fr")
    assert read(path, column="en,fr", skip_bad_rows=True) == [(["a", "b"], ["x"]), EMPTY, EMPTY]
