import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from distcat import Lexicon, UserError, induce, rollback
from tests.toy import CLASSES, WORDS, toy_sentences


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


def test_a_name_does_not_pass_to_a_redrawn_category(tmp_path, distcat):
    def named_words():
        return {row["name"]: set(row["examples"]) for row in Lexicon(run).classes() if row["name"]}

    induce(toy_sentences(), run := tmp_path / "run", classes=CLASSES)
    for tag, words in WORDS.items():
        Lexicon(run).name(Lexicon(run).lookup(words[0])[0]["category"], tag)
    before = named_words()
    for classes in (CLASSES + 1, 2):
        induce(toy_sentences(), run, classes=classes)
        shown = named_words()
        assert all(2 * len(words & before[name]) > len(words) for name, words in shown.items())
        assert len(shown) >= CLASSES - 1 if classes > CLASSES else len(shown) < 2
    assert "PUNCT" in distcat("classes", run).stderr

    Lexicon(run).name(0, "DET")
    Lexicon(run).name(1, "PUNCT")
    assert names(run) == {0: "DET", 1: "PUNCT"}
    rollback(run, 1)
    assert named_words() == before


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


@pytest.mark.parametrize("name", ["", " ", "7", "a\nb", "\x1b[0m", "x" * 81])
def test_bad_names_are_refused(run, name):
    Lexicon(run).name(0, "taken")
    with pytest.raises(UserError):
        Lexicon(run).name(1, name)
    assert names(run) == {0: "taken"}


def test_categories_may_share_a_name(run):
    for category in (1, 3):
        Lexicon(run).name(category, "noun")
    assert names(run) == {1: "noun", 3: "noun"}
    with pytest.raises(UserError, match="categories 1, 3 are all called 'noun'"):
        Lexicon(run).describe("noun")


def test_a_name_follows_its_words_to_another_number(run, tmp_path):
    Lexicon(run).name(old := Lexicon(run).lookup("the")[0]["category"], "article")
    others = [[*sentence, *["."] * 3, *["in", "near"] * 4] for sentence in toy_sentences(200)]
    induce(others, other := tmp_path / "other", classes=CLASSES, config="fast")
    shutil.copytree(run / "answers", other / "answers")
    assert names(other) == {(new := Lexicon(other).lookup("the")[0]["category"]): "article"}
    assert new != old


def test_a_seed_overrides_a_name_that_was_given_before_it(tmp_path):
    induce(toy_sentences(), run := tmp_path / "run", classes=CLASSES)
    for word, name in (("dog", "NOUN"), ("the", "THING")):
        Lexicon(run).name(Lexicon(run).lookup(word)[0]["category"], name)
    (tmp_path / "seeds.tsv").write_text("dog\tTHING\n")
    for sentences in (600, 650):
        induce(toy_sentences(sentences), run, classes=CLASSES, seeds=tmp_path / "seeds.tsv")
        assert [row["name"] for row in Lexicon(run).lookup(["dog", "the"])] == ["THING", "THING"]
    Lexicon(run).name(Lexicon(run).lookup("dog")[0]["category"], "NOUN")
    assert Lexicon(run).lookup("dog")[0]["name"] == "NOUN"
    assert Lexicon(run, 1).lookup("the")[0]["name"] == "THING"
