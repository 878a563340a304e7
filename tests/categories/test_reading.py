"""How a run chooses to read its text, and keeps to it."""

import json
import shutil
import textwrap
import warnings

import pytest

from distcat import DistcatWarning, Lexicon, UserError, induce, load
from distcat.categories.steps import tokenising
from distcat.categories.steps.counting import WordShards
from distcat.text.settings import TextSettings
from tests.conftest import ROOT
from tests.io.test_readers import read, saved
from tests.learners import LEARNERS

FAST = {"config": "fast", "classes": 2}
RAW = "The cat met capt. Nemo, who waved. The dog saw the capt. Ahab there.\n\n" * 8
TOKENISED = "the cat did n't wave , sadly .\nthe U.S. dog waved . twice\n"
AUTO = TextSettings()


def words(tagger, text, **how):
    return [[word for word, _ in sentence] for sentence in tagger.tag_text(text, **how)]


def test_raw_files_may_join_tokenised_ones(tmp_path):
    saved(tmp_path, "corpus/a.txt", TOKENISED)
    assert words(induce(tmp_path / "corpus", tmp_path / "run", **FAST), "Go, cat.") == [["Go,", "cat."]]
    saved(tmp_path, "corpus/b.jsonl", json.dumps({"text": "Go, cat. Run."}))
    tagger = induce(tmp_path / "corpus", tmp_path / "run", **FAST)
    assert tagger.version.facts.sentences == 4
    assert all(Lexicon(tmp_path / "run").lookup(word)[0]["count"] == 1 for word in ("n't", "Go", "Run"))
    texts = ["Go, cat.", "did n't , go", "Run."]
    assert [[token.text for token in one] for one in tagger.pipe(texts)] == [
        ["Go", ",", "cat", "."],
        ["did", "n't", ",", "go"],
        ["Run", "."],
    ]


@pytest.mark.parametrize("name", ["lines.txt", "wrapped.txt", "tokenised.txt", "rows.jsonl"])
def test_every_range_of_a_file_is_read_as_its_start_is(tmp_path, name):
    content = {
        "lines.txt": "We left, at last.\n" * 40 + '"Quiet"\n' * 400,
        "wrapped.txt": textwrap.fill("We left the town, at last, by the old road. " * 100, 30),
        "tokenised.txt": "we left , at last .\n" * 400 + "Left, last.\n" * 60,
        "rows.jsonl": '"We left, at last."\n' * 40 + '"(quiet)"\n' * 400,
    }[name]
    whole = read(path := saved(tmp_path, name, content), text=AUTO)
    assert read(path, text=AUTO, shard_bytes=1000) == whole
    assert len(whole[-1]) == {"wrapped.txt": 13, "tokenised.txt": 2}.get(name, 3)


def test_abbreviations_are_stored_and_a_rerun_reads_only_new_files(tmp_path, monkeypatch):
    corpus, run, small = tmp_path / "corpus", tmp_path / "run", {"input.shard_bytes": 1000}
    saved(corpus, "a.txt", RAW)
    induce(corpus, run, settings=small, **FAST)
    opened, original = [], WordShards.read
    monkeypatch.setattr(WordShards, "read", lambda self, r: opened.append(r.piece.source.name) or original(self, r))
    monkeypatch.delattr(tokenising, "samples_of")
    saved(corpus, "b.txt", RAW.replace("cat", "hen").replace("capt. Ahab", "adm. Ahab"))
    tagger = induce(corpus, run, settings=small, **FAST)
    assert (opened, tagger.version.manifest.facts["carried_on"]) == (["b.txt"], True)
    tagger.save(tmp_path / "model.zip")
    assert words(load(tmp_path / "model.zip"), "Ask capt. Cook. Now.") == [["Ask", "capt.", "Cook", "."], ["Now", "."]]


def test_a_fresh_run_learns_its_abbreviations_again(tmp_path):
    corpus, run = tmp_path / "corpus", tmp_path / "run"
    saved(corpus, "a.txt", TOKENISED)
    induce(corpus, run, **FAST)
    saved(corpus, "b.txt", RAW)
    assert len(words(induce(corpus, run, **FAST), "Go, capt. Cook.")) == 2
    assert words(induce(corpus, run, fresh=True, **FAST), "Go, capt. Cook.") == [["Go", ",", "capt.", "Cook", "."]]
    assert [induce(corpus, run, fresh=fresh, **FAST).version.number for fresh in (True, False)] == [3, 3]


def test_a_tokeniser_of_ones_own(tmp_path):
    path, run = saved(tmp_path, "a.txt", "ab|cd|ef\ncd|ab\n"), tmp_path / "run"
    tagger = induce(path, run, tokenizer=lambda sentence: sentence.split("|"), **FAST)
    assert [token[:3] for token in tagger("ef|ab")] == [("ef", 0, 2), ("ab", 3, 5)]
    assert [token[:3] for token in tagger("AB", tokenizer=lambda text: [text.lower()])] == [("ab", -1, -1)]
    assert words(load(run), "Go on. Stop.", tokenizer=str.split) == [["Go", "on."], ["Stop."]]
    assert words(load(run), "a|b", tokenizer="whitespace") == [["a|b"]]
    for forgetful in (lambda: load(run)("ab"), lambda: induce(path, run, **FAST)):
        with pytest.raises(UserError, match=r"learnt with (a tokeniser of )?your own"):
            forgetful()
    with pytest.raises(UserError, match=r"failed on 'ab'.*not a string"):
        tagger("ab", tokenizer=str.upper)
    assert induce(path, run, tokenizer=lambda sentence: sentence.split("|"), **FAST).version.number == 1
    assert induce(path, run, tokenizer=lambda sentence: list(sentence), **FAST).version.facts.tokens == 13


def test_a_model_of_release_0_2_reads_as_it_did_until_it_is_told_otherwise(tmp_path):
    run, learn = shutil.copytree(ROOT / "tests/stored/0.2/categories", tmp_path / "run"), LEARNERS["categories"]
    prose = "Dr. Ito wrote\nTo a@b.org"
    assert words(load(run), prose, tokenizer="unicode") == [["Dr", ".", "Ito", "wrote", "To", "a", "@", "b.org"]]
    learn.write(corpus := tmp_path / "corpus", "a")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*release 0.2")
        learn(corpus, run)
    saved(corpus, "raw.txt", RAW)
    with pytest.warns(DistcatWarning, match=r"as release 0\.2 did.*raw\.txt differently"):
        learn(corpus, run)
    assert Lexicon(run).lookup("Nemo,")[0]["count"] == 8
    learn(corpus, run, {"text.rules": 2})
    assert words(learn(corpus, run), prose) == [["Dr.", "Ito", "wrote"], ["To", "a@b.org"]]
    assert Lexicon(run).lookup("Nemo")[0]["count"] == 8
