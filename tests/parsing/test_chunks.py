import gzip
import re
from itertools import product

import numpy as np
import pytest

from distcat import UserError, load, parse
from distcat.learn.model import UNIT
from distcat.parsing.chunks.chain import INSIDE, OUTSIDE, best_labels, count_steps
from distcat.parsing.chunks.chunker import Chunker, Evidence
from tests.conftest import ROOT
from tests.parsing.trees import analysed


def test_the_chain_agrees_with_enumeration():
    offsets = np.cumsum([0, 1, 0, 2, 5, 4])
    factors = np.random.default_rng(0).random((offsets[-1], 3, 3), np.float32) ** 3
    factors[:, OUTSIDE, INSIDE] = 0
    expected, best = np.zeros(factors.shape), []
    for tokens in filter(len, np.split(np.arange(offsets[-1]), offsets[1:-1])):
        paths = np.array([(*path, OUTSIDE) for path in product(range(3), repeat=len(tokens)) if path[0] != INSIDE])
        weights = factors[tokens, paths[:, :-1], paths[:, 1:]].prod(1)
        np.add.at(expected, (tokens, paths[:, :-1], paths[:, 1:]), (weights / weights.sum())[:, None])
        best += paths[weights.argmax(), :-1].tolist()
    count_steps(factors, offsets, np.arange(offsets[-1]), counts := np.zeros(factors.shape, np.int64))
    assert counts / UNIT == pytest.approx(expected, abs=1e-5)
    assert best_labels(factors, offsets, 5).tolist() == best


def test_the_corpus_corrects_a_doubtful_tag():
    """An article that is once taken for a verb still opens its phrase."""
    clear = [f"{word}/DET/0/_ dog/NOUN/0/_ runs/VERB/0/_" for word in ("a", "the")] * 40
    tagged = analysed(*clear)[0]
    tagged.universal[0] = 0.05 * tagged.universal[0] + 0.95 * tagged.universal[2]
    evidence = Evidence.of(tagged)
    assert Chunker.untrained()(evidence)[:3].to_pylist() == ["O", "B-NP", "O"]
    assert Chunker.learn([evidence])(evidence).to_pylist() == ["B-NP", "I-NP", "O"] * 80


def test_parsers_of_release_0_2_chunk_by_their_tags_alone(tmp_path):
    [words] = load(ROOT / "tests/stored/dependency").analyse_sentences([["a", "b", "c"]], [["DET", "NOUN", "VERB"]])
    assert [word.chunk for word in words] == ["B-NP", "I-NP", "O"]
    (text := tmp_path / "a.txt").write_text("the dog\n")
    with pytest.raises(UserError, match="knows no universal tags"):
        load(ROOT / "tests/stored/0.2/numbered").parse_files(text, "chunks")


def test_noun_phrases_of_the_wall_street_journal(data_folder):
    def spans(labels):
        marks = "".join({"B-NP": "B", "I-NP": "I"}.get(label, "O") for label in labels)
        return {match.span() for match in re.finditer("BI*", marks)}

    blocks = gzip.decompress((data_folder / "downstream/conll2000.txt.gz").read_bytes()).decode().strip().split("\n\n")
    rows = [[line.split() for line in block.split("\n")] for block in blocks]
    sentences, gold = [[row[0] for row in own] for own in rows], spans(row[2] for own in rows for row in own)
    found = spans(word.chunk for own in parse(sentences).analyse_sentences(sentences) for word in own)
    assert 200 * len(found & gold) / (len(found) + len(gold)) >= 77
