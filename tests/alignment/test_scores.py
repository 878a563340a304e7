from itertools import pairwise

import numpy as np
import pyarrow.parquet as pq
import pytest

from distcat import Dictionary, align, align_corpus
from tests.alignment.languages import bitext_lines, sentence_pairs

DOG = ["the", "dog", "sees", "the", "cat"], ["inuko", "nekomi", "miru"]
UNRELATED = DOG[0], ["toriya", "kodo", "kiku"]


def test_translations_score_above_shuffled_pairs(aligner):
    true = [pair[:2] for pair in sentence_pairs(100, seed=1)]
    shuffled = [(source, target) for (source, _), (_, target) in pairwise(true)]
    high, low = aligner.score(true), aligner.score(shuffled)
    assert np.mean(np.array(high)[:, None] > low) > 0.97
    assert min(low) >= 0 and max(high) <= 1
    assert [aligner.score([pair])[0] for pair in shuffled[:5]] == low[:5]


def test_a_score_is_the_confidence_of_the_tokens_links(bitext):
    aligner = align(bitext, settings={"model": "model1"})  # these pairs have a word order that the text never has
    [entry] = Dictionary(aligner).lookup("dog", min_confidence=0.5)
    word, half, unknown, empty = aligner.score(
        [(["dog"], ["inuko"]), (["dog", "cat"], ["inuko", "miru"]), (["who"], ["dare"]), ([], ["inuko"])]
    )
    assert word == entry["confidence"] and half == pytest.approx(word / 2, abs=0.1) and unknown == empty == 0
    assert aligner.score([]) == []


def test_a_score_follows_the_folding_of_case(pairs):
    folding = align([pair[:2] for pair in pairs[:60]], config="fast", settings={"text.fold_case": True})
    plain, capitals = folding.score([DOG, [[word.upper() for word in side] for side in DOG]])
    assert plain == capitals > 0.3


@pytest.mark.filterwarnings("ignore:1 of the pairs")
def test_every_interface_gives_the_same_scores_whatever_the_links(aligner, tmp_path, distcat):
    (text := tmp_path / "new.txt").write_text(bitext_lines([DOG, UNRELATED]) + "\n", "utf-8")
    expected = [*aligner.score([DOG, UNRELATED]), 0]
    printed = distcat("align", text, "--model", aligner.version.run.folder, "--scores", "--tokens", "--links", "union")
    plain = b"".join(aligner.align_files(text, links="union", tokens=True)).decode().splitlines()
    assert printed.stdout.splitlines() == [f"{score:.3f}\t{line}" for score, line in zip(expected, plain, strict=True)]
    align_corpus(aligner, text, tmp_path / "table")
    assert "score" not in pq.read_table(tmp_path / "table").column_names
    align_corpus(aligner, text, tmp_path / "table", scores=True)
    assert pq.read_table(tmp_path / "table")["score"].to_pylist() == expected
