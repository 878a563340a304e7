"""The files beside a corpus, as people save them: two-column tables, gold links, gold spacing and settings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat import UserError, evaluate
from distcat.alignment.gold import read_gold
from distcat.categories.settings import CategorySettings
from distcat.io.pairs import read_pairs
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.settings import load_settings
from tests.conftest import ROOT
from tests.io.test_readers import WAYS_TO_SAVE, saved


def pairs(path, **settings):
    return read_pairs(path, InputSettings(**settings), "word, tab, name")


def links(path, **settings):
    settings = InputSettings(**settings)
    return [(line.sure, line.possible) for line in read_gold(find_sources(path, settings), settings, 0)[0]]


def spacing(path, **settings):
    return evaluate(ROOT / "tests/stored/segmentation", path, settings={"input": settings})


SAMPLES = {pairs: "café\tNOUN\n#\t_\nnull\tNaN\n", links: "0-0 1?2\n1-1\n", spacing: "the café is near\na dog\n"}


@pytest.mark.parametrize("way", [way for way in WAYS_TO_SAVE if way])
@pytest.mark.parametrize("read", SAMPLES)
def test_files_as_people_save_them(tmp_path, read, way):
    path = saved(tmp_path, f"mön file.TXT{way if way.startswith('.') else ''}", WAYS_TO_SAVE[way](SAMPLES[read]))
    unlinked = [(set(), set())] * 2 if (read, way) == (links, "blank lines") else None  # a blank line is a pair too
    clean = read(saved(tmp_path, "clean.txt", SAMPLES[read]))
    assert read(path) == (unlinked + clean if unlinked else clean)


@pytest.mark.parametrize("read", SAMPLES)
def test_spare_white_space_changes_nothing(tmp_path, read):
    spaced = SAMPLES[read].replace(" ", " \t\u00a0").replace("\t", "\u00a0\t\t ").replace("\n", " \n")
    assert read(saved(tmp_path, "spaced.txt", spaced)) == read(saved(tmp_path, "clean.txt", SAMPLES[read]))


@pytest.mark.parametrize("read", SAMPLES)
def test_another_encoding_must_be_named(tmp_path, read):
    path = saved(tmp_path, "wide.txt", SAMPLES[read].encode("utf-16"))
    assert read(path, encoding="utf-16") == read(saved(tmp_path, "clean.txt", SAMPLES[read]))
    advice = "save it as utf-8, the corpus's encoding$" if read is pairs else r"input\.encoding"
    with pytest.raises(UserError, match=rf"wide\.txt, line 1: .*may not be plain text.*{advice}"):
        read(path)


@pytest.mark.parametrize("text", ["source\ttarget\ncat\tchat\n", "Target\tSource\nchat\tcat\n"])
def test_a_header_says_which_column_is_which(tmp_path, text):
    assert pairs(saved(tmp_path, "a.tsv", text)) == [("cat", "chat")]


words = st.text("ab#_é中,;\\'\"", min_size=1, max_size=5)


@given(st.lists(st.tuples(words, words), min_size=1))
def test_a_table_comes_back_from_a_spreadsheet(tmp_path_factory, rows):
    cells = [['"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in row] for row in rows]
    assert pairs(saved(tmp_path_factory.mktemp("pairs"), "a.tsv", "\r\n".join(map("\t".join, cells)))) == rows


some_links = st.sets(st.tuples(st.integers(0, 120), st.integers(0, 120)))


@given(st.lists(st.tuples(some_links, some_links)), st.sampled_from("?pP"))
def test_gold_links_come_back(tmp_path_factory, lines, mark):
    lines = [*lines, ({(0, 0)}, set())]
    rows = ([f"{i}-{j}" for i, j in sure] + [f"{i}{mark}{j}" for i, j in maybe] for sure, maybe in lines)
    path = saved(tmp_path_factory.mktemp("links"), "a.txt", "\n".join(map(" ".join, rows)))
    assert links(path) == [(sure, sure | maybe) for sure, maybe in lines]


def test_settings_as_people_save_them(tmp_path):
    text = 'classes\t=  12\n[text]\nword_characters = "ŋ"\n'
    for way in ("crlf", "bom", "unended", "blank lines"):
        chosen = load_settings(CategorySettings, saved(tmp_path, "mön 1.TOML", WAYS_TO_SAVE[way](text)), {})
        assert (chosen.classes, chosen.text.word_characters) == (12, "ŋ")
    for content, message in ((text.encode("utf-16"), "saved as UTF-8"), (text.replace("\t", "\u00a0"), "line 1")):
        with pytest.raises(UserError, match=rf"a\.toml: .*{message}"):
            load_settings(CategorySettings, saved(tmp_path, "a.toml", content), {})
