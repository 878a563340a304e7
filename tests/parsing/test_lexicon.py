import json
from html import unescape
from threading import Thread

import pytest
from selenium.webdriver import Keys

import distcat
from distcat import Lexicon, Teacher, parse
from distcat.categories.review.server import ReviewServer
from distcat.parsing import describing, queries
from distcat.parsing.analysis import Word
from distcat.parsing.lexicon.arcs import added, arcs_of, word_table
from distcat.parsing.lexicon.order import word_order
from distcat.parsing.pages.drawing import drawn
from distcat.store.run import Run
from tests.categories.lexicon.awkward import SCRIPT
from tests.conftest import ROOT
from tests.parsing.trees import analysed, rows_in
from tests.toy import CLASSES, toy_sentences

VERB_LAST = "cats/NOUN/5/nsubj house/NOUN/5/obl in/ADP/2/case mice/NOUN/5/obj see/VERB/0/root ./PUNCT/5/punct"
VERB_SECOND = "cats/NOUN/2/nsubj see/VERB/0/root birds/NOUN/2/obj"


def orders(arcs):
    return {row["word"]: (row["order"], row["before"], row["after"]) for row in word_order(arcs)}


def test_a_word_has_its_governors_and_dependents():
    parts = [arcs_of(*analysed(VERB_LAST, VERB_SECOND)), arcs_of(*analysed(VERB_LAST, "see/NOUN/0/root"))]
    rows = {row.pop("word"): row for row in word_table(added(parts)).to_pylist()}
    assert list(rows) == ["birds", "cats", "house", "in", "mice", "see"]
    assert rows["see"] == {
        "count": 4,
        "upos": "VERB",
        "as_root": 4,
        "governors": [],
        "dependents": [
            {"relation": "nsubj", "count": 3, "words": ["cats"]},
            {"relation": "obj", "count": 3, "words": ["mice", "birds"]},
            {"relation": "obl", "count": 2, "words": ["house"]},
        ],
    }
    assert rows["in"]["governors"] == [{"relation": "case", "count": 2, "words": ["house"]}]


def test_an_order_prevails_if_it_is_over_twice_as_frequent():
    found = orders(arcs := arcs_of(*analysed(*[VERB_LAST] * 20, *[VERB_SECOND] * 10)))
    assert found["subject"] == ("before", 30, 0)
    assert found["object"] == ("either", 20, 10)
    assert found["adposition"] == ("after", 0, 20)
    assert found["adjective"] == ("unknown", 0, 0)
    assert [word_order(arcs)[1][f"{side}_examples"] for side in ("before", "after")] == [["mice see"], ["see birds"]]
    assert orders(arcs_of(*analysed(*[VERB_SECOND.replace("nsubj", "nsubj:pass")] * 20)))["subject"][0] == "before"
    headed = "sleep/VERB/0/root in/ADP/1/dep beds/NOUN/2/dep"
    assert orders(arcs_of(*analysed(*[headed] * 20)))["adposition"] == ("before", 20, 0)


def test_lookup_and_sql_read_the_corpus_arcs(parser, corpus, capsys):
    version, rows = Run(corpus.parent / "run").version(), rows_in(corpus.read_text())
    [tag, word] = Lexicon(corpus.parent / "run").lookup(["VERB", "near"])
    assert tag["word"] == "VERB"
    assert word["count"] == sum(row[1] == "near" for own in rows for row in own)
    total = Lexicon(corpus.parent / "run").sql("SELECT sum(count) FROM arcs WHERE governor IS NULL")[0][0].as_py()
    assert total == len(rows)
    queries.lookup(version, ["near", "VERB"], True)
    assert json.loads(capsys.readouterr().out) == [word, tag]
    queries.lookup(version, ["near", "VERB"], False)
    assert f"near: ADP, {word['count']} in all" in (printed := capsys.readouterr().out)
    assert " ".join(word["governors"][0]["words"]) in printed
    assert {row["word"]: row["order"] for row in parser.word_order()}["determiner"] == "before"


def test_the_sample_is_bounded_and_the_same_in_any_shards(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(describing, "SAMPLE_TOKENS", 500)
    whole, cut = (
        parse(corpus, tmp_path / str(size), config="fast", settings={"input.shard_bytes": size})
        for size in (9000, 10**6)
    )
    assert whole.version.manifest.files == cut.version.manifest.files
    assert 200 < Lexicon(tmp_path / "9000").sql("SELECT sum(count) FROM words")[0][0].as_py() < 700


def test_a_corpus_of_long_sentences_has_an_empty_sample(tmp_path):
    parser = parse([[("a", "DET"), ("dog", "NOUN"), ("runs", "VERB"), *[("!", "PUNCT")] * 50]], tmp_path, config="fast")
    assert {row["order"] for row in parser.word_order()} == {"unknown"}
    assert Lexicon(tmp_path).lookup("dog") == []
    assert [word.chunk for word in parser.analyse_sentences([["a", "dog"]], [["DET", "NOUN"]])[0]] == ["B-NP", "I-NP"]
    assert distcat.report(tmp_path)


def test_arcs_are_drawn_above_those_within_them():
    drawing = drawn([Word("w", "X", head, "dep", "O") for head in (3, 3, 4, 0, 4)])
    assert sorted(arc[:3] for arc in drawing.arcs) == [(1, 3, 2), (2, 3, 1), (3, 4, 1), (4, 5, 1)]


def test_the_report_draws_trees_and_escapes_words(parser, corpus, tmp_path):
    sentences = [[("the", "DET"), (SCRIPT, "NOUN"), ("runs", "VERB")]] * 30
    parse(sentences, tmp_path / "run", config="fast")
    page = (tmp_path / "run/report.html").read_text() if distcat.report(tmp_path / "run") else ""
    assert SCRIPT not in page
    assert SCRIPT in unescape(page)
    assert "Determiner <b>before</b> noun" in page
    assert page.count('class="tree"') == 1
    assert queries.review(Run(tmp_path / "run").version()).page() == page
    distcat.report(corpus.parent / "run", tmp_path / "scored.html", gold=corpus)
    assert ">uas<" in (tmp_path / "scored.html").read_text()
    distcat.report(ROOT / "tests/stored/dependency", tmp_path / "old.html")
    assert "Release 0.2 learnt" in (tmp_path / "old.html").read_text()


@pytest.mark.browser
@pytest.mark.parametrize("tab", ["chromium"], indirect=True, scope="session")
def test_a_tag_given_in_a_tree_is_kept_and_drawn(tab, tmp_path):
    parse(toy_sentences(200), tmp_path, config="fast", settings={"induce.classes": CLASSES})
    with ReviewServer(queries.review(Run(tmp_path).version())) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            tab.open(server.url)
            tab.until(lambda: tab.text("#sentence"))
            tab.press("5")
            tab.until(lambda: tab.has_focus(".token"))
            tab.press(Keys.ARROW_RIGHT, "i")
            tab.until(lambda: tab.each("#forest .token small")[1] == "INTJ")
            [answer] = Teacher(tmp_path).answers()
            assert (answer["word"], answer["index"]) == (tab.each("#forest .token bdi")[1], 1)
            middles = [(box["left"] + box["right"]) / 2 for box in tab.boxes(".sentence:first-child .token bdi")]
            for arc in tab.boxes(".sentence:first-child .arc"):
                assert all(min(abs(arc[end] - middle) for middle in middles) < 12 for end in ("left", "right"))
            assert tab.boxes("table.order .split")
        finally:
            server.shutdown()
