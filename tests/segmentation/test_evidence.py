"""What besides the symbols' statistics decides the words."""

import random
from collections import Counter
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat import UserError, evaluate, load, segment
from distcat.job.migration import stored_settings
from distcat.segmentation import symbols
from distcat.segmentation.score import compare
from distcat.segmentation.settings import SegmentationSettings
from distcat.segmentation.symbols import Passage, SymbolFormat
from distcat.segmentation.word_list import read_word_list
from distcat.settings import load_settings
from tests.segmentation.language import PENALISED, model_of, phone_text, spaced_lines, spaced_text

TEXT, LINES = spaced_text(), spaced_lines()
TARGETS = {"br-phono": 90, "zh-gsdsimp": 76, "th-tud": 73, "ja-gsd": 72, "tr-childes": 68, "mboshi": 45}


@pytest.mark.parametrize("name", TARGETS)
def test_accuracy_on_the_gold_corpora(data_folder, tmp_path, name):
    segment(text := data_folder / f"segment/{name}.txt.gz", tmp_path)
    assert evaluate(tmp_path, text)["token_f1"] > TARGETS[name]


@pytest.mark.parametrize("settings", [{}, PENALISED | {"train.rounds": 4}])
def test_repeating_or_reordering_lines_changes_only_the_counts(learn, settings):
    once = learn(TEXT, settings)
    repeated = learn("\n".join(LINES[::-1] * 3 + LINES[:2] * 200), settings | {"input.shard_bytes": 8000})
    assert model_of(repeated)["model.parquet"] == model_of(once)["model.parquet"]
    assert sum(repeated.lexicon()["count"].to_pylist()) > 3 * sum(once.lexicon()["count"].to_pylist())


def test_repeats_can_be_kept(learn, segmenter):
    assert model_of(learn(TEXT, {"words.keep_repeats": True}))["model.parquet"] != model_of(segmenter)["model.parquet"]


def test_punctuation_stands_alone_and_numbers_and_foreign_names_are_whole(learn):
    chance = random.Random(0)

    def extra():
        return chance.choice([",", "!", str(chance.randrange(10, 9999)), "".join(chance.sample("бвгджзлф", 4))])

    learnt = learn("".join(line.replace(" ", extra(), 1) + ".\n" for line in LINES))
    assert {word for word in learnt.lexicon()["word"].to_pylist() if set(word) & set(",!.")} == set(",!.")
    first, second = LINES[0].split()[0], LINES[1].split()[0]
    words = [first, "31415926535897932384", ",", "щука", second, "."]
    assert learnt("".join(words)) == words
    assert learnt.segment(["12", "34"]) == [["12"], ["34"]]


@pytest.mark.parametrize("settings", [{}, PENALISED])
def test_a_word_list_improves_the_words(learn, tmp_path, settings):
    (gold := tmp_path / "gold.txt").write_text(text := spaced_text(12), "utf-8")
    (listed := tmp_path / "words.txt").write_text("\n".join(TEXT.split()), "utf-8")
    runs = (learn(text, settings, word_list=file).version.run.folder for file in (None, listed))
    without, with_list = (evaluate(run, gold)["token_f1"] for run in runs)
    assert with_list > without + 5


def test_a_word_list_is_read_as_people_save_it_and_known_by_its_content(spaced_file, tmp_path):
    listed, run = tmp_path / "words.txt", tmp_path / "run"
    listed.write_text("zozo\nkési\nxyx\n", "utf-8")
    first = segment(spaced_file, run, word_list=listed)
    assert first("zozoxyx") == ["zozo", "xyx"]
    (other := tmp_path / "other.tsv").write_text("\ufeffxyx\t3\r\n\r\nzozo 12 n\r\nke\u0301si", "utf-8")
    assert model_of(segment(spaced_file, word_list=other)) == model_of(first)
    assert segment(spaced_file, run, word_list=listed.rename(tmp_path / "moved.txt")).version.number == 1
    listed.write_text("zozoxyx\n" + "a" * 17, "utf-8")
    with pytest.warns(match="1 listed words of more than 16"):
        assert segment(spaced_file, run, word_list=listed)("zozoxyx") == ["zozoxyx"]
    listed.write_text("\n", "utf-8")
    with pytest.raises(UserError, match="is empty"):
        segment(spaced_file, run, word_list=listed)


@pytest.mark.parametrize(
    "content", ["word,count\nzozo,3\nxyx,12\n", "   3 zozo\n  12 xyx\n", "3\tzozo\n12\txyx\n", '"zozo";3\n"xyx";12']
)
def test_the_counts_of_a_word_list_may_be_on_either_side(tmp_path, content):
    (file := tmp_path / "words.csv").write_text(content, "utf-8")
    assert read_word_list(load_settings(SegmentationSettings, None, {"words.list": str(file)})) == ["xyx", "zozo"]


def test_a_word_list_of_no_use_is_reported(learn, tmp_path):
    (file := tmp_path / "words.txt").write_text(f"{LINES[0].split()[0]} = dog\n", "utf-8")
    with pytest.warns(match="No listed word"):
        learn(spaced_text(12), word_list=file)


@given(st.text("ab\u0301 \t\u200b\n", max_size=40), st.integers(1, 30))
def test_kept_spaces_end_stretches_wherever_reading_pauses(text, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(symbols, "_SLICE", size)
        found = list(
            SymbolFormat("graphemes", False, keep_spaces=True).stretches([Passage(text + "\n", np.arange(99))])
        )
    pairs = (pair for some in found for pair in zip(some.symbols.to_lists(), some.ends_line, strict=True))
    wanted = [" ".join(line.split()) for line in text.replace("\u200b", " ").split("\n")]
    assert "".join("".join(stretch) + " \n"[int(ends)] for stretch, ends in pairs) == "\n".join(wanted) + "\n"


@pytest.mark.parametrize("share", [0.5, 1])
def test_kept_spaces_improve_the_words_however_many_there_are(learn, share):
    chance, gold = random.Random(0), [line.split() for line in spaced_lines(40)]
    lines = ["".join(word + " " * (chance.random() < share) for word in line) for line in gold]
    blind, keeping = (learn("\n".join(lines), {"symbols.keep_spaces": keeps}) for keeps in (False, True))
    without, with_spaces = (
        compare(model.segment(lines), gold, model.symbols)["token_f1"] for model in (blind, keeping)
    )
    assert with_spaces > max(without, 85)
    assert keeping.version.facts.tokens == blind.version.facts.tokens
    counted = keeping.lexicon().to_pydict()
    assert dict(zip(counted["word"], counted["count"], strict=True)) == Counter(chain(*keeping.segment(lines)))
    settings = {"symbols.keep_spaces": True, "input.shard_bytes": 2000}
    assert model_of(learn("\n".join(lines[::-1] * 9), settings))["model.parquet"] == model_of(keeping)["model.parquet"]


def test_a_stored_model_keeps_spaces_if_it_was_told_to(learn, segmenter):
    keeping = load(
        learn("\n".join(line.replace(" ", "", 2) for line in LINES), {"symbols.keep_spaces": True}).version.run.folder
    )
    word = max(LINES[0].split(), key=len)
    line = f" {word[:2]}  {word[2:]} "
    assert segmenter(line) == [word]
    assert keeping(line) == keeping(word[:2]) + keeping(word[2:])
    with pytest.raises(UserError, match="separate phones"):
        learn(phone_text(), {"symbols.keep_spaces": True})


@pytest.mark.parametrize(
    ("config", "settings", "is_guided"),
    [
        (None, {}, True),
        ("fast", {"words.longest": 12, "train.rounds": 2}, True),
        ("berg-kirkpatrick", {}, False),
        (None, {"train.trainer": "gradient"}, False),
        (None, {"train.features": False}, False),
        (None, {"words.length_exponent": 2}, False),
    ],
)
def test_a_setting_of_the_fixed_penalties_asks_for_them(config, settings, is_guided):
    assert load_settings(SegmentationSettings, config, settings).is_guided == is_guided


def test_the_defaults_of_an_earlier_release_still_count_as_defaults():
    stored = SegmentationSettings().penalised().model_dump()
    version = SimpleNamespace(manifest=SimpleNamespace(kind="segmentation", settings=stored))
    assert SegmentationSettings.model_validate(stored_settings(version)) == SegmentationSettings()
