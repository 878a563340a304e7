import json
import math
import random
import shutil
import warnings
from collections import Counter
from itertools import pairwise

import pyarrow.parquet as pq
import pytest

from distcat import DistcatWarning, induce, load, report, tag_corpus, tag_files, versions
from distcat.text.sentences import Sentences
from distcat.text.strings import hash_sentences
from tests.conftest import ROOT
from tests.toy import CLASSES, toy_sentences, toy_text


def shuffled(sentences):
    words = [word for sentence in sentences for word in sentence]
    random.Random(0).shuffle(words)
    return [[words.pop() for _ in sentence] for sentence in sentences]


SMALL_HEAD = {"head.words": 3 * CLASSES, "head.bigrams": 1000, "input.shard_bytes": 20_000}


@pytest.mark.parametrize("settings", [{}, SMALL_HEAD])
def test_the_figures_equal_those_of_a_plain_model_of_the_other_sentences(tmp_path, settings):
    sentences = [[*words, *[f"rare{row}", "dog"] * (row % 4 == 0)] for row, words in enumerate(toy_sentences())]
    version = induce(sentences, tmp_path, classes=CLASSES, config="fast", settings=settings | {"repeats": 0}).version
    quality = version.facts.quality
    category = {row["word"]: row["category"] for row in pq.read_table(tmp_path / "lexicon.parquet").to_pylist()}
    pairs = Counter(pair for sentence in sentences for pair in pairwise([None, *map(category.get, sentence), None]))
    transitions = pq.read_table(version.file("transitions.parquet").url).to_pylist()
    assert {(row["source"], row["target"]): row["count"] for row in transitions} == pairs
    is_held = hash_sentences(Sentences.of(sentences)) / 2**64 > 0.9
    held, rest = ([one for one, own in zip(sentences, is_held, strict=True) if own == side] for side in (True, False))
    words = Counter(word for sentence in rest for word in sentence)
    totals = Counter(category[word] for sentence in rest for word in sentence)
    after = {own: Counter() for own in (None, *range(CLASSES))}
    for before, own in (pair for sentence in rest for pair in pairwise([None, *map(category.get, sentence)])):
        after[before][own] += 1
    model, unigram = [], []
    for before, word in (pair for sentence in held for pair in pairwise([None, *sentence]) if pair[1] in words):
        own, seen = category[word], after[category.get(before)]
        chance = totals[own] / words.total()
        if before is None or before in words:
            chance = (seen[own] + len(seen) * chance) / (seen.total() + len(seen))
        model.append(math.log(chance * words[word] / totals[own]))
        unigram.append(math.log(words[word] / words.total()))
    assert len(model) < quality.tokens == sum(map(len, held))
    assert quality.unseen == round(100 * (1 - len(model) / quality.tokens), 1)
    assert quality.perplexity == round(math.exp(-sum(model) / len(model)), 1)
    assert quality.unigram_perplexity == round(math.exp(-sum(unigram) / len(unigram)), 1)


def test_the_figures_are_shown_everywhere(distcat, tmp_path):
    (tmp_path / "toy.txt").write_text(toy_text())
    messages = distcat("induce", "toy.txt", "--out", tmp_path / "run", "--classes", CLASSES, cwd=tmp_path).stderr
    quality = json.loads(next((tmp_path / "run/runs").iterdir()).read_text())["quality"]
    report(tmp_path / "run", tmp_path / "report.html")
    assert quality["perplexity"] < quality["unigram_perplexity"] / 2
    assert "next to nothing" not in messages
    for shown in (messages, distcat("versions", tmp_path / "run").stdout, (tmp_path / "report.html").read_text()):
        assert all(str(quality[name]) in shown for name in ("perplexity", "unigram_perplexity", "unseen"))


def test_shuffled_words_get_a_warning():
    with pytest.warns(DistcatWarning, match="learnt next to nothing"):
        induce(shuffled(toy_sentences()), classes=CLASSES)


def test_words_that_never_recur_get_a_warning():
    with pytest.warns(DistcatWarning, match="held-out tokens are unseen words"):
        induce([[f"word{row}"] for row in range(500)], classes=CLASSES, config="fast")


@pytest.mark.parametrize("name", ["udt-ja", "ud/myv-jr", "ud/lzh-kyoto"])
def test_hard_languages_get_none(name, data_folder):
    with warnings.catch_warnings(record=True, action="always", category=DistcatWarning) as caught:
        induce(data_folder / f"{name}.conllu.gz", classes=12, config="fast")
    assert not caught


def test_versions_of_release_0_2_have_no_figures(distcat, tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/0.2/categories", tmp_path / "run")
    assert {row["perplexity"] for row in versions(run)} == {None}
    assert len(distcat("versions", run).stdout.splitlines()) == 4
    report(run, tmp_path / "report.html")
    assert "perplexity" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("to_table", [False, True])
@pytest.mark.parametrize(("foreign", "expected"), [(5, []), (30, ["75% of the 120 tokens"])])
def test_tagging_mostly_unseen_text_warns(toy_run, tmp_path, to_table, foreign, expected):
    files = [tmp_path / "foreign.txt", tmp_path / "known.txt"]
    files[0].write_text("der Hund bellt\n" * foreign)
    files[1].write_text("the dog .\n" * 10)
    with warnings.catch_warnings(record=True, action="always", category=DistcatWarning) as caught:
        tag_corpus(load(toy_run), files, tmp_path / "table") if to_table else list(tag_files(load(toy_run), files))
    assert [str(warning.message).split(" are unseen")[0] for warning in caught] == expected
