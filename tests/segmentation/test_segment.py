import json
import shutil
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat import Execution, UserError, evaluate, load, segment
from distcat.cluster.weights import read_scorers
from distcat.segmentation.model.guide import SHIPPED
from distcat.segmentation.score import compare
from distcat.segmentation.symbols import SymbolFormat
from distcat.store.work import Checkpoints
from tests.segmentation.language import CONSONANTS, PENALISED, VOWELS, model_of, phone_text, spaced_lines, spaced_text

TEXT = spaced_text()
STORED = Path(__file__).parent.parent / "stored" / "segmentation"


def symbols_of(segmenter):
    return pq.read_table(segmenter.version.file("symbols.parquet").url).to_pylist()


def test_defaults_find_the_words_and_the_vowels(spaced_file, tmp_path):
    learnt = segment(spaced_file, tmp_path / "run")
    (tmp_path / "new.txt").write_text(spaced_text(seed=5), "utf-8")
    assert evaluate(tmp_path / "run", tmp_path / "new.txt")["token_f1"] > 90
    assert {row["symbol"] for row in symbols_of(learnt) if row["vowel"]} == set(VOWELS)


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("trainer", ["em", "hard-em", "gradient"])
def test_every_trainer_learns(learn, spaced_file, trainer, features):
    def token_f1(rounds):
        learnt = learn(TEXT, PENALISED | {"train.trainer": trainer, "train.features": features, "train.rounds": rounds})
        return evaluate(learnt.version.run.folder, spaced_file)["token_f1"]

    assert token_f1(25) > token_f1(0)


def test_the_lexicon_counts_the_printed_words(segmenter):
    lexicon = pq.read_table(Path(segmenter.version.run.folder.url) / "lexicon.parquet")
    printed = Counter(word for line in segmenter.segment(spaced_lines()) for word in line)
    assert lexicon.equals(segmenter.lexicon())
    assert [(row["word"], row["count"]) for row in lexicon.to_pylist()] == sorted(printed.items())


@given(st.lists(st.text(st.sampled_from("pati é\u0301中#\t") | st.characters(codec="utf-8"), max_size=30), max_size=5))
def test_every_line_and_symbol_comes_back(segmenter, lines):
    assert ["".join(words) for words in segmenter.segment(lines)] == ["".join(line.split()) for line in lines]


@pytest.mark.parametrize("text", ["a", "aaaa\naaa\n", "ab\n", "a\nb\nc\n", "中文分词\n分词\n"])
@pytest.mark.parametrize("settings", [{}, {"train.trainer": "gradient", "train.rounds": 2}])
def test_tiny_corpora(learn, text, settings):
    learnt = learn(text, settings)
    assert ["".join(words) for words in learnt.segment(text.split())] == text.split()


def test_case_is_folded_on_request_and_printed_as_it_came(learn, segmenter):
    folding = learn(TEXT.title(), {"symbols.fold_case": True})
    assert model_of(folding) == model_of(segmenter)
    assert folding.segment(TEXT.upper().split("\n")) == [
        [word.upper() for word in line] for line in segmenter.segment(TEXT.split("\n"))
    ]


@pytest.mark.parametrize("trainer", ["guided", "gradient"])
def test_workers_and_shard_size_do_not_change_the_model(learn, trainer):
    settings = {"train.trainer": trainer, "train.rounds": 8, "words.per_length": 300}
    one = learn(TEXT, settings, execution=Execution(workers=1))
    two = learn(TEXT, settings | {"input.shard_bytes": 2000}, execution=Execution(workers=2))
    assert len(list(Path(two.version.run.folder.url).rglob("shard-*"))) > 2
    assert model_of(one) == model_of(two)
    assert one.version.manifest.facts == two.version.manifest.facts


@pytest.mark.cluster
def test_spark_and_ray_give_the_same_model(learn, segmenter, spark, ray_address):
    on_ray = learn(TEXT, {"input.shard_bytes": 2000}, execution=Execution(workers=2, ray=ray_address))
    assert model_of(on_ray) == model_of(segmenter)
    settings = {"input.shard_bytes": 3000, "words.longest": 3, "symbols.keep_spaces": True}  # a shuffle for each length
    assert model_of(learn(TEXT, settings, execution=Execution(spark=spark))) == model_of(learn(TEXT, settings))


def test_an_interrupted_run_resumes_to_the_same_model(spaced_file, segmenter, tmp_path, monkeypatch):
    append, rounds = Checkpoints.append, []

    def interrupt_once(journal, number, *arguments, **options):
        append(journal, number, *arguments, **options)
        rounds.append(number)
        if len(rounds) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "append", interrupt_once)
    assert segment(spaced_file, tmp_path, until="substrings") is None
    with pytest.raises(KeyboardInterrupt):
        segment(spaced_file, tmp_path)
    assert model_of(segment(spaced_file, tmp_path)) == model_of(segmenter)
    assert segment(spaced_file, tmp_path).version.number == 1
    assert rounds == list(range(len(read_scorers(SHIPPED)) - 1))


def test_a_class_table_is_used_and_a_changed_one_is_noticed(spaced_file, tmp_path):
    table, run = tmp_path / "classes.tsv", tmp_path / "run"
    table.write_text("a\tVowel\ni\tvowel\n" + "".join(f"{s}\tconsonant\n" for s in CONSONANTS), "utf-8")
    rows = symbols_of(segment(spaced_file, run, symbol_classes=table))
    assert len({row["class"] for row in rows}) == 3
    assert [row["symbol"] for row in rows if row["vowel"]] == ["a", "i"]
    table.write_text("u\tvowel\n", "utf-8")
    rows = symbols_of(segment(spaced_file, run, symbol_classes=table))
    assert [row["symbol"] for row in rows if row["vowel"]] == ["u"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("a\tvowel\na\tstop\n", "two classes"), ("vowel\ta\n", "none of the text's"), ("a\tv\ni,v\n", "line 2")],
)
def test_a_bad_class_table_is_refused(learn, tmp_path, rows, message):
    (tmp_path / "classes.tsv").write_text(rows)
    with pytest.raises(UserError, match=message):
        learn(TEXT, symbol_classes=tmp_path / "classes.tsv")


def test_scores_by_hand():
    found, gold = [["a", "b", "cd"], ["abc", "d"]], [["ab", "cd"], ["ab", "c", "d"]]
    scores = compare(found, gold, SymbolFormat("graphemes", False))
    assert [scores[f"token_{kind}"] for kind in ("precision", "recall", "f1")] == [40, 40, 40]
    assert scores["boundary_precision"] == scores["boundary_recall"] == pytest.approx(200 / 3)
    assert (scores["lexicon_precision"], scores["lexicon_recall"]) == (40, 50)


def test_gold_must_mark_words_as_the_model_reads_them(learn, segmenter, spaced_file, tmp_path):
    phones, run = tmp_path / "phones.txt", segmenter.version.run.folder
    phones.write_text(phone_text(), "utf-8")
    phone_run = learn(phone_text()).version.run.folder
    assert evaluate(phone_run, phones)["token_f1"] > 60
    lines = spaced_file.read_text("utf-8").splitlines()
    phones.write_text(
        "\n".join(" ".join(f"{' '.join(word)} ;eword" for word in line.split()) for line in lines), "utf-8"
    )
    assert evaluate(run, phones) == evaluate(run, spaced_file)
    with pytest.raises(UserError, match="marks no word boundary"):
        evaluate(phone_run, spaced_file)


def test_the_command_learns_applies_and_scores(distcat, segmenter, spaced_file, tmp_path):
    text, run = "\n" + TEXT, tmp_path / "run"
    wanted = "".join(" ".join(words) + "\n" for words in segmenter.segment(text.splitlines()))
    assert distcat("segment", "-", "--out", run, input=text).stdout == wanted
    assert distcat("segment", "-", "--model", run, "--format", "wordseg", input="Z9").stdout == "Z ;eword 9 ;eword\n"
    assert json.loads(distcat("evaluate", run, spaced_file, "--json").stdout)["token_f1"] > 60
    assert "either --out" in distcat("segment", spaced_file, status=2).stderr
    assert "goes with --out" in distcat("segment", spaced_file, "--model", run, "--no-features", status=2).stderr


def test_a_stored_model_still_opens_and_a_damaged_one_is_refused(tmp_path):
    assert load(STORED).segment(["thedoglikesabird"]) == [["thedog", "likes", "abird"]]
    model = next(shutil.copytree(STORED, tmp_path / "run").rglob("model.parquet"))
    model.write_bytes(model.read_bytes()[:-20])
    with pytest.raises(UserError, match=r"model\.parquet is damaged"):
        load(tmp_path / "run")
