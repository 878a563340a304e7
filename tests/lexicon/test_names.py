from concurrent.futures import ThreadPoolExecutor

import pytest

from distcat import Lexicon, UserError, induce, rollback
from tests.toy import CLASSES, toy_sentences


def names(run):
    return {row["category"]: row["name"] for row in Lexicon(run).classes() if row["name"]}


def test_names_show_everywhere_and_outlive_versions(run, distcat):
    category = Lexicon(run).lookup("the")[0]["category"]
    Lexicon(run).name(category, "article")
    distcat("name", run, "article", "DET")
    induce(toy_sentences(900), run, classes=CLASSES)
    assert distcat("tag", run, input="the dog\n").stdout.startswith("the/DET ")
    rollback(run, 1)
    lexicon = Lexicon(run)
    assert lexicon.lookup("the")[0]["name"] == lexicon.examples(category="DET")[0]["name"] == "DET"
    assert lexicon.sql("SELECT category FROM categories WHERE name = 'DET'")[0].to_pylist() == [category]
    lexicon.name("DET", None)
    assert names(run) == {}


def test_writers_at_once_lose_nothing(run):
    with ThreadPoolExecutor(CLASSES) as pool:
        list(pool.map(lambda own: [Lexicon(run).name(own, f"{own}.{n}") for n in range(5)], range(CLASSES)))
    assert names(run) == {own: f"{own}.4" for own in range(CLASSES)}


def test_a_given_name_overrides_a_seeds(tmp_path):
    (tmp_path / "seeds.tsv").write_text("the\tDET\n")
    induce(toy_sentences(), run := tmp_path / "run", classes=CLASSES, seeds=tmp_path / "seeds.tsv")
    category = Lexicon(run).name("DET", "article")
    assert names(run) == {category: "article"}
    Lexicon(run).name("article", None)
    assert names(run) == {category: "DET"}
    with pytest.raises(UserError, match="seeds"):
        Lexicon(run).name("DET", None)


@pytest.mark.parametrize("name", ["", " ", "7", "a\nb", "\x1b[0m", "x" * 81, "taken"])
def test_bad_names_are_refused(run, name):
    Lexicon(run).name(0, "taken")
    with pytest.raises(UserError):
        Lexicon(run).name(1, name)
    assert names(run) == {0: "taken"}
