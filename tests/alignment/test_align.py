"""Learning, storing and applying an aligner."""

import json
import logging
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from distcat import Execution, UserError, align, evaluate, load
from distcat.alignment.bitext import LONGEST_SENTENCE
from distcat.alignment.model.links import MODES
from distcat.store.work import Checkpoints
from tests.alignment.languages import WORDS, bitext_lines, link_lines, parallel, sentence_pairs

STORED = Path(__file__).parent.parent / "stored" / "alignment"


def output(aligner, *files, **options):
    return b"".join(aligner.align_files(*files, **options)).decode()


def files_of(aligner):
    return aligner.version.manifest.files


@pytest.fixture
def gold(pairs, tmp_path):
    (tmp_path / "gold").write_text(link_lines(links for *_, links in pairs))
    return tmp_path / "gold"


@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("trainer", ["em", "hard-em", "gradient"])
@pytest.mark.parametrize("model", ["model1", "hmm"])
def test_every_trainer_finds_the_links(bitext, gold, tmp_path, model, trainer, features):
    settings = {"model": model, "train.trainer": trainer, "train.features": features, "jump_words": 5}
    align(bitext, tmp_path / "run", settings=settings)
    assert evaluate(tmp_path / "run", gold)["aer"] < 10


@pytest.mark.parametrize("preset", ["fast", "berg-kirkpatrick"])
def test_presets(bitext, gold, tmp_path, preset):
    align(bitext, tmp_path / "run", config=preset, settings={"source_language": "English"})
    assert evaluate(tmp_path / "run", gold)["aer"] < 10


def test_the_lexicon_is_sorted_with_the_best_translation_first(aligner):
    rows = pq.read_table(aligner.version.run.folder.url + "/lexicon.parquet").to_pylist()
    assert [(row["word"], -row["count"]) for row in rows] == sorted((row["word"], -row["count"]) for row in rows)
    best = {row["word"]: row for row in reversed(rows)}
    assert {word: best[word]["translation"] for word in WORDS} == WORDS
    assert min(min(best[word]["probability"], best[word]["reverse_probability"]) for word in WORDS) > 0.5


def test_the_modes_relate_as_their_names_say(aligner):
    scrambled = [(source, target[::-1] + target[:2]) for source, target, _ in sentence_pairs(30, seed=1)]
    found = {mode: aligner.align(scrambled, mode) for mode in MODES}
    assert found["intersection"] != found["union"]
    for line in range(len(scrambled)):
        _, forward, reverse, both, either, grown = (set(found[mode][line]) for mode in MODES)
        assert forward & reverse == both <= grown <= either == forward | reverse
        assert len({j for _, j in forward}) == len(forward)
        assert len({i for i, _ in reverse}) == len(reverse)


def test_unseen_words_align_by_spelling_or_by_their_likes(bitext, tmp_path):
    aligner = align(bitext, tmp_path / "run", settings={"model": "model1"})  # so that word order gives nothing away
    source, target = ["the", "Horses", "sees", "Zork", "2031"], ["2031", "Zork", "umarétachi", "miru"]
    assert {(1, 2), (2, 3), (3, 1), (4, 0)} <= set(aligner.align([(source, target)])[0])
    assert aligner.align([([], ["miru"]), (["q"], ["w"])]) == [[], [(0, 0)]]


def test_a_sentence_at_the_limit_is_aligned_whole(aligner):
    words = [f"w{number}" for number in range(LONGEST_SENTENCE)]
    copied = {i for i, j in aligner.align([(words, words)])[0] if i == j}
    assert copied >= set(range(5, LONGEST_SENTENCE - 5))  # the languages' own word order rules at the ends
    with pytest.raises(UserError, match="sentence pair 2: a sentence has 2,001 tokens"):
        aligner.align([(["a"], ["b"]), (words, [*words, "more"])])


def test_a_dictionary_settles_what_the_text_cannot(pairs, tmp_path):
    text = [pair[:2] for pair in pairs] + [(["owl", "fox"], ["kitsune", "zuku"])]
    for translation, links in (("zuku", [(0, 1), (1, 0)]), ("kitsune", [(0, 0), (1, 1)])):
        entries = WORDS | {"owl": translation}
        (tmp_path / "words.tsv").write_text("".join(f"{s}\t{t}\r\n" for s, t in entries.items()), "utf-8-sig")
        trained = align(text, tmp_path / "run", dictionary=tmp_path / "words.tsv", settings={"model": "model1"})
        assert trained.align(text[-1:]) == [links]


def test_the_model_does_not_depend_on_how_the_text_is_cut_or_stored(aligner, pairs, bitext, tmp_path):
    sides = [tmp_path / "source", tmp_path / "target"]
    for which, path in enumerate(sides):
        path.write_text("".join(" ".join(pair[which]) + "\r\n" for pair in pairs), "utf-16")
    (tmp_path / "gaps").write_text("lonely |||\n\n" + bitext_lines(pairs[::-1]), "utf-8")
    small = {"input.shard_bytes": 1000}
    others = [
        align(bitext, tmp_path / "one", settings=small, execution=Execution(1, worker_memory=0)),
        align(bitext, tmp_path / "two", settings=small, execution=Execution(2)),
        align(sides[0], tmp_path / "parallel", target=sides[1], settings={"input.encoding": "utf-16"}),
        align((pair[:2] for pair in pairs), tmp_path / "lists"),
    ]
    assert len(others[0].version.manifest.facts["shards"]) > 5
    for other in others:
        assert (files_of(other), output(other)) == (files_of(aligner), output(aligner))
    assert files_of(align(tmp_path / "gaps", tmp_path / "reordered")) == files_of(aligner)


@pytest.mark.cluster
def test_ray_gives_the_same_model_and_links(aligner, bitext, tmp_path, ray_address):
    on_ray = align(
        bitext, tmp_path / "run", settings={"input.shard_bytes": 3000}, execution=Execution(2, ray=ray_address)
    )
    assert (files_of(on_ray), output(on_ray)) == (files_of(aligner), output(aligner))


@pytest.mark.cluster
def test_spark_gives_the_same_model(aligner, pairs, tmp_path, spark):
    source, target = parallel(tmp_path, pairs)
    settings = {"input.shard_bytes": 12_000}
    on_spark = align(source, tmp_path / "run", target=target, settings=settings, execution=Execution(spark=spark))
    assert files_of(on_spark) == files_of(aligner)


@pytest.mark.parametrize(("checkpoints", "resumed"), [(1, "Warm-up: resuming after round 1"), (4, "HMM: resuming")])
def test_an_interrupted_run_resumes(aligner, bitext, tmp_path, monkeypatch, caplog, checkpoints, resumed):
    append, written = Checkpoints.append, []

    def append_then_stop(*arguments, **options):
        written.append(append(*arguments, **options))
        if len(written) == checkpoints:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "append", append_then_stop)
    with pytest.raises(KeyboardInterrupt):
        align(bitext, tmp_path / "run")
    with caplog.at_level(logging.INFO, "distcat"):
        assert files_of(align(bitext, tmp_path / "run")) == files_of(aligner)
    assert resumed in caplog.text
    assert len(written) == 6


def test_reruns_go_on_from_until_and_mend_damaged_shards(aligner, bitext, tmp_path):
    assert align(bitext, tmp_path / "run", until="warm-up") is None
    assert files_of(align(bitext, tmp_path / "run")) == files_of(aligner)
    next(tmp_path.glob("run/work/shards/*/shard-*")).write_bytes(b"damaged")
    again = align(bitext, tmp_path / "run")
    assert (again.version.number, output(again)) == (1, output(aligner))


@pytest.mark.parametrize("settings", [{}, {"max_pairs": 1}, {"prune": 1}, {"warm_up": 0, "train.rounds": 0}])
def test_the_smallest_bitext_trains(tmp_path, settings):
    assert output(align([(["a"], ["b"])], tmp_path / "run", settings=settings)) == "0-0\n"


def test_scores_count_sure_and_possible_links(aligner, tmp_path):
    line = "the dog sees the cat ||| inuko nekomi miru\n"  # 1-0 2-2 4-1
    (tmp_path / "text").write_text(f"{line} |||\n{line}unlabelled ||| line\n")
    (tmp_path / "gold").write_text("\ufeff1-0 2?2 0-0 3p1\r\n\r\n1-0 2-2\r\n\r\n", "utf-8")
    scores = evaluate(aligner.version.run.folder, tmp_path / "gold", text=tmp_path / "text", links="intersection")
    assert scores == pytest.approx({"aer": 30, "precision": 400 / 6, "recall": 75, "sentences": 3})


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ("0-0\n0-0 1:1\n", "line 2: '1:1' is neither"),
        ("0-0 2-40\n", "line 1: link 2-40 lies outside"),
        ("0-0\n" * 201, "201 lines, but the bitext has only 200"),
        ("0?0\n", "no sure links"),
    ],
    ids=range(4),
)
def test_bad_gold_is_refused(aligner, tmp_path, links, message):
    (tmp_path / "gold").write_text(links)
    with pytest.raises(UserError, match=message):
        evaluate(aligner.version.run.folder, tmp_path / "gold")


def test_a_target_file_alone_is_refused(aligner, gold):
    with pytest.raises(UserError, match="goes with a source file"):
        evaluate(aligner.version.run.folder, gold, target=gold)


def test_the_command_learns_applies_and_looks_up(distcat, pairs, gold, tmp_path):
    text, run = bitext_lines(pairs) + "the dog |||\n", tmp_path / "run"
    learnt = distcat("align", "-", "--out", run, input=text)
    assert learnt.stdout.split("\n")[200:] == ["", ""]
    assert "1 of the pairs had an empty side" in learnt.stderr
    assert distcat("align", "-", "--model", run, input=text).stdout == learnt.stdout
    assert json.loads(distcat("evaluate", run, gold, "--json").stdout)["aer"] < 10
    assert "inuko" in distcat("lookup", run, "dog").stdout
    assert "line 2" in distcat("align", "-", "--model", run, input="a ||| b\nc\n", status=2).stderr
    assert "goes with --out" in distcat("align", "-", "--model", run, "--no-features", status=2).stderr


def test_a_model_stored_by_the_first_release_opens(tmp_path):
    pair = ["the", "old", "dog", "sees", "the", "cat"], ["inuko", "furu", "nekomi", "miru"]
    assert load(STORED).align([pair], "intersection") == [[(1, 1), (2, 0), (3, 3), (5, 2)]]
    shutil.copytree(STORED, tmp_path / "run")
    next(tmp_path.glob("run/versions/*/model.parquet")).write_bytes(b"damaged")
    with pytest.raises(UserError, match=r"model\.parquet is damaged"):
        load(tmp_path / "run").align([pair])


def test_the_fast_preset_aligns_real_text(data_folder, tmp_path):
    align(data_folder / "align/zh-en.bitext.gz", tmp_path / "run", config="fast")
    assert evaluate(tmp_path / "run", data_folder / "align/zh-en.gold.gz")["aer"] < 22
