import gzip
import json
import re
import shutil
import subprocess
import sys
import unicodedata
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import Lexicon, Teacher, UserError, evaluate, induce, load, tag_corpus, tag_files
from distcat.categories.metrics import meta_accuracy, standard_scores
from distcat.categories.stored import LEXICON_SCHEMA
from tests.toy import CLASSES, tagged_sentences, toy_conllu, toy_sentences, toy_text


@pytest.fixture
def gold(tmp_path):
    (path := tmp_path / "gold.conllu").write_text(toy_conllu(seed=1).replace("dabtion", "newtion"))
    return path


def test_the_lexicon_has_every_word_once(toy_run):
    table = pq.read_table(toy_run / "lexicon.parquet")
    assert table.schema == LEXICON_SCHEMA
    assert table["word"].to_pylist() == sorted(set(toy_text().split()))
    assert sum(table["count"].to_pylist()) == len(toy_text().split())
    for row in table.to_pylist():
        shares = [member["probability"] for member in row["memberships"]]
        assert row["memberships"][0] == {"category": row["category"], "probability": row["probability"]}
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(1, abs=1e-5)
    assert len(set(table["path"].to_pylist())) == len(set(table["category"].to_pylist())) == CLASSES


def test_context_and_spelling_decide(tmp_path):
    # A frequent ambiguous word would earn a category of its own.
    sentences = [words for number, words in enumerate(toy_sentences(1500)) if "duck" not in words or number % 8 == 0]
    # So would any, given a spare one: verbs and prepositions have the same neighbours here, and may share.
    tagger = induce(sentences, tmp_path, classes=CLASSES - 1)
    _, noun, verb, *_ = tagger.tag(["the", "dog", "saw", "a", "cat", "."])
    assert noun != verb
    assert tagger.tag(["the", "duck", "duck", "a", "cat", "."])[1:3] == [noun, verb]
    assert tagger.tag(["the", "qqtion", "qqized", "a", "cat", "."])[1:3] == [noun, verb]
    assert tagger.tag(["the", "xyz", "xyz", "a", "cat", "."])[1:3] == [noun, verb]
    assert tagger.tag([]) == []


@pytest.mark.parametrize("config", ["default", "fast", "jurish", "berg-kirkpatrick"])
def test_each_preset_learns_and_reloads(tmp_path, gold, config):
    settings = {"stages.first": 25} | ({"train.rounds": 80} if config == "berg-kirkpatrick" else {})
    fresh = induce(toy_sentences(), tmp_path / "run", classes=10, config=config, settings=settings)
    assert evaluate(tmp_path / "run", gold)["many_to_one"] > 80
    assert load(tmp_path / "run").tag_sentences(toy_sentences(seed=2)) == fresh.tag_sentences(toy_sentences(seed=2))


@pytest.mark.parametrize("corpus", [[["a", "b"]], [["a"], ["b"]], [["a", "b"] * 3000]])
@pytest.mark.parametrize("config", ["default", "fast", "jurish", "berg-kirkpatrick"])
def test_the_smallest_corpora(tmp_path, corpus, config):
    assert len(induce(corpus, tmp_path, classes=2, config=config).tag(["a", "b", "c"])) == 3


def test_tag_gives_a_line_for_each_line(distcat, toy_run):
    text = "the dog saw a cat .\n\n  \nthe café"
    words, ids = (distcat("tag", toy_run, "--format", form, input=text).stdout.split("\n") for form in ("text", "ids"))
    assert [[token.rpartition("/")[0] for token in line.split()] for line in words[:-1]] == [
        s.split() for s in text.split("\n")
    ]
    assert [token.rpartition("/")[2] for line in words for token in line.split()] == " ".join(ids).split()


def test_tag_answers_a_pipe_line_by_line_and_survives_its_closing(toy_run):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "distcat", "tag", toy_run], bufsize=0, **pipes) as process:
        process.stdin.write(b"the dog\n")
        assert process.stdout.readline().startswith(b"the/")
        process.stdout.close()
        process.stdin.write(b"the dog\n")
        assert process.wait(60) != 0
        assert b"Traceback" not in process.stderr.read()


def test_tag_keeps_all_of_a_conllu_file(distcat, toy_run, tmp_path):
    rows = [
        "# note",
        "1-2\tdu" + "\t_" * 8,
        "1\ta b\tl\tX\tY\t_\t0\troot\t_\tK=v",
        "2\t#" + "\t_" * 8,
        "2.1\tx" + "\t_" * 8,
    ]
    (tmp_path / "a.conllu").write_text("\n".join(rows))
    first, second = load(toy_run).tag(["a b", "#"])
    rows[2:4] = f"{rows[2]}|Category={first}", f"2\t#\t_\tPUNCT{rows[3][7:-1]}Category={second}"
    assert distcat("tag", toy_run, tmp_path / "a.conllu", "--format", "conllu").stdout == "\n".join(rows) + "\n\n"
    as_text = distcat("tag", toy_run, tmp_path / "a.conllu")
    assert as_text.stdout == f"a_b/{first} #/{second}\n"
    assert "Spaces inside words" in as_text.stderr


@pytest.mark.parametrize("name", ["vi-vtb", "fi-tdt", "fr-gsd", "en-ewt"])
def test_tagging_a_real_treebank_adds_categories_and_nothing_else(data_folder, toy_run, name):
    path = data_folder / f"formats/{name}.conllu"
    tagged = b"".join(tag_files(load(toy_run), [path], "conllu")).decode()
    assert tagged.count("Category=") == len(re.findall(r"(?m)^\d+\t", original := path.read_text("utf-8")))
    assert re.sub(r"Category=\d+\n", "_\n", re.sub(r"\|Category=\d+\n", "\n", tagged)) == original


def test_the_lexicon_is_the_same_however_the_corpus_is_saved(tmp_path):
    special = ["<s>", "</s>", "<unk>", "null", "NaN", "_", "#", "café"]
    text = toy_text(100) + "".join(f"{word} saw the {word} .\n" for word in special)
    (tmp_path / "clean.txt").write_text(text, "utf-8")
    untidy = unicodedata.normalize("NFD", text).replace(" ", " \t\u00a0").replace("\n", "\r\n\r\n").rstrip()
    (folder := tmp_path / "mön corpus").mkdir()
    (folder / "Texte 1.TXT.GZ").write_bytes(gzip.compress(untidy.encode("utf-8-sig")))
    induce(tmp_path / "clean.txt", tmp_path / "run", classes=CLASSES)
    for _ in range(2):  # the second time, the corpus's folder holds a run
        assert induce(folder, folder / "mön run", classes=CLASSES).version.number == 1
    assert pq.read_table(folder / "mön run/lexicon.parquet") == pq.read_table(tmp_path / "run/lexicon.parquet")
    assert [row["count"] for row in Lexicon(tmp_path / "run").lookup(special)] == [2] * len(special)


def test_tag_out_keeps_rows_and_columns_and_redoes_only_what_changed(toy_run, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    pq.write_table(pa.table({"text": ["the dog\na cat", None], "categories": ["pets", "none"]}), corpus / "a.parquet")
    pq.write_table(pa.table({"text": toy_text(300).splitlines(), "categories": ["toy"] * 300}), corpus / "b.parquet")
    tagger, out, settings = load(toy_run), corpus / "tagged", {"input.shard_bytes": 10000}
    tag_corpus(tagger, [corpus], out, settings)
    rows = pq.read_table(out).to_pylist()
    tags = tagger.tag(["the", "dog"]) + tagger.tag(["a", "cat"])
    assert rows[0] == {
        "text": "the dog\na cat",
        "categories": "pets",
        "tokens": ["the", "dog", "a", "cat"],
        "distcat_categories": tags,
        "probabilities": pytest.approx([1] * 4, abs=0.01),
        "unseen": [False] * 4,
        "upos": [token.upos for token in tagger("the dog\na cat")],
        "upos_probabilities": [token.upos_probability for token in tagger("the dog\na cat")],
        "starts": [0, 4, 8, 10],
        "ends": [3, 7, 9, 13],
        "sentence_starts": [0, 2],
    }
    assert (len(rows), rows[1]["tokens"]) == (302, [])
    untouched = {file: file.stat().st_mtime_ns for file in out.glob("b*")}
    pq.write_table(pa.table({"text": ["a bird"], "categories": ["new"]}), corpus / "a.parquet")
    tag_corpus(tagger, [corpus], out, settings)
    assert len(pq.read_table(out)) == 301
    assert {file: file.stat().st_mtime_ns for file in out.glob("b*")} == untouched
    with pytest.raises(UserError, match="holds other files"):
        tag_corpus(tagger, [corpus], toy_run)


def test_scores_of_a_table_worked_out_by_hand():
    scores = standard_scores(np.array([[2, 0], [1, 0], [0, 1]]))  # H(found) = 1.5 bits, H(gold) = I = 0.8113
    assert scores == pytest.approx({"many_to_one": 100, "one_to_one": 75, "v_measure": 200 * 0.8113 / 2.3113}, abs=0.01)
    assert standard_scores(np.array([[3, 2], [2, 0]]))["one_to_one"] == pytest.approx(400 / 7)  # greedy would take 3
    assert meta_accuracy(np.array([[3, 1]]), np.array([[1, 5]])) == 20


def test_evaluate(distcat, toy_run, gold, tmp_path):
    scores = json.loads(distcat("evaluate", toy_run, gold, "--json", "--confusion").stdout)
    assert (
        min(scores[key] for key in ("many_to_one", "one_to_one", "v_measure", "meta_accuracy", "unseen_accuracy")) > 85
    )
    assert np.sum(scores["confusion"]["counts"]) == scores["tokens"]
    assert scores["perplexity"] == pytest.approx(2 ** scores["entropy"], rel=0.01)
    (tmp_path / "backward.txt").write_text("\n".join(" ".join(words[::-1]) for words in toy_sentences(seed=1)))
    without_gold = evaluate(toy_run, tmp_path / "backward.txt")
    assert "many_to_one" not in without_gold
    assert without_gold["perplexity"] > 5 * scores["perplexity"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b" \n\n", [], "the corpus is empty"),
        (None, [], "no such file"),
        (b"a b\ncaf\xe9\n", [], "line 2"),
        (b"a b c", [], "too few distinct words (3) for 45 categories; give more text"),
        (b"a b c", ["--set", "train.round=3"], "unknown setting train.round; did you mean train.rounds?"),
        (b"a b c", ["--classes", "0"], "setting classes = 0"),
        (b"a b c", ["--trainer", "magic"], "train.trainer = 'magic'"),
        (b"a b c", ["--config", "quick"], "neither a file nor a preset"),
    ],
)
def test_mistakes_get_one_message_and_publish_nothing(distcat, tmp_path, content, options, message):
    if content:
        (tmp_path / "a.txt").write_bytes(content)
    done = distcat("induce", tmp_path / "a.txt", "--out", tmp_path / "run", *options, status=2)
    assert message in done.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("run/manifests/*")) + list(tmp_path.glob("run/*.parquet"))


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "lexicon.parquet").write_text("mine")
    with pytest.raises(UserError, match="holds other files"):
        induce(toy_sentences(), tmp_path, classes=CLASSES)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("lexicon.parquet", "mine")]


def test_evaluate_scores_the_tags_that_tag_gives_and_follows_answers(toy_run, tmp_path):
    (gold := tmp_path / "gold.conllu").write_text(toy_conllu(40, seed=5))
    run, sentences = shutil.copytree(toy_run, tmp_path / "run"), tagged_sentences(40, seed=5)
    tagged = load(run).pipe([word for word, _ in sentence] for sentence in sentences)
    pairs = zip(chain.from_iterable(tagged), chain.from_iterable(sentences), strict=True)
    expected = 100 * np.mean([token.upos == tag for token, (_, tag) in pairs])
    assert evaluate(run, gold)["upos_accuracy"] == pytest.approx(expected)
    assert evaluate(run, gold, column="xpos")["upos_accuracy"] is None
    Teacher(run).teach(gold)
    assert evaluate(run, gold, column="xpos")["upos_accuracy"] == 100
