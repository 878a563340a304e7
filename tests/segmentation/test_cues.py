import importlib
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat.engines.local import LocalEngine
from distcat.segmentation.model import usage
from distcat.segmentation.model.cues import Evidence, best_splits
from distcat.segmentation.model.features import SymbolClasses
from distcat.segmentation.model.kinds import Kinds, kind_of
from distcat.segmentation.model.substrings import Lattice
from distcat.segmentation.model.support import count_at_edges
from tests.conftest import ROOT
from tests.segmentation.language import spaced_lines
from tests.segmentation.test_model import lines_of, prepared, segmentations

texts = st.lists(st.text("ab,", min_size=1, max_size=8), min_size=1, max_size=5)


@given(texts, st.integers(1, 12))
def test_sums_over_the_trie_match_enumeration(tmp_path_factory, text, most):
    shards, substrings, words = prepared(tmp_path_factory.mktemp("s"), [text], longest=5, per_length=most)
    is_mark = np.array([symbol == "," for symbol in substrings.alphabet.to_pylist()])

    def places(word):
        return [(f",{line}"[i], f"{line},"[i + len(word)]) for line in text for i in starts(line, word)]

    def starts(line, word):
        return [i for i in range(len(line)) if line.startswith(word, i)]

    assert count_at_edges(LocalEngine(1), shards, substrings, is_mark).T.tolist() == [
        [len(some), sum(a == "," for a, _ in some), sum(b == "," for _, b in some), some.count((",", ","))]
        for some in map(places, words)
    ]
    values = np.random.default_rng(0).integers(1, 99, (2, len(words), 1)).astype(np.float32)
    left, right = (dict(zip(words, column.ravel(), strict=True)) for column in values)
    assert best_splits(substrings, np.arange(len(words)), *values)[0].tolist() == [
        max((left[word[:i]] + right[word[i:]] for i in range(1, len(word))), default=0) for word in words
    ]
    ways = (str.startswith, str.endswith, lambda word, part: len(starts(word, part)))
    assert usage._sum_over_words(values[0].ravel(), substrings.parents, substrings.shortened).tolist() == [
        [sum(left[word] * way(word, part) for word in words) for way in ways] for part in words
    ]


def test_branching_entropy_counts_each_edge_as_a_new_symbol(tmp_path):
    shards, substrings, words = prepared(tmp_path, [["abc", "abc,", "abd", "ab", "ab,c", "cab"]])
    kinds = np.array([0, 1, 1, 1, 1])
    at_edges = count_at_edges(LocalEngine(1), shards, substrings, kinds == 0)
    evidence = Evidence(substrings, at_edges, SymbolClasses(kinds, kinds < 0), kinds)
    after = evidence._side(substrings.parents, substrings.shortened, evidence.tails, at_edges[2])
    assert after.branching[words.index("ab")] == pytest.approx(math.log(3) / 3 + 4 * math.log(6) / 6)
    assert np.isfinite(evidence.cues).all()


def test_kinds_of_symbol():
    kinds = Counter(map(kind_of, ["。", "$", "7", "๓", "é", "Ｚ", "人", "々", "カ", "ー", "の", "กั"]))
    assert kinds == {"mark": 2, "digit": 2, "latin": 2, "cjk": 2, "katakana": 2, "hiragana": 1, "thai": 1}


@pytest.mark.parametrize(
    ("respelt", "marks"),
    [
        (lambda line: line.replace("a", "&").replace("k", "%"), ""),
        (lambda line: line.replace(" ", ",", 1), ","),
        (lambda line: line + ".", "."),
        (lambda line: line.replace("a", "&") + "。", "。"),
    ],
    ids=["sounds", "commas", "stops", "both"],
)
def test_marks_are_told_from_sounds(tmp_path, respelt, marks):
    text = [respelt(line).replace(" ", "") for line in spaced_lines()]
    _, substrings, _ = prepared(tmp_path, [text], longest=2)
    assert "".join(substrings.alphabet.filter(Kinds.of(substrings, lines_of(text)).is_mark).to_pylist()) == marks


def test_the_gradient_of_the_fitting_matches_finite_differences(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    fitting, rng = importlib.import_module("fit_segmentation"), np.random.default_rng(0)
    _, substrings, words = prepared(tmp_path, [["abcab"]], longest=3)
    lines, fans, edges = substrings.lattice(lines_of(["abcab"]))
    cues, gold = rng.normal(size=(len(words), 3)), ["ab", "c", "ab"]
    counts = np.array([gold.count(word) for word in words])
    batch = fitting.Batch(Lattice(lines, fans, edges), cues, counts)
    parts = [rng.normal(size=shape) for shape in ((3, 4), 4, 4)]

    def loss():
        scores = dict(zip(words, np.maximum(cues @ parts[0] + parts[1], 0) @ parts[2], strict=True))
        ways = [sum(map(scores.get, way)) for way in segmentations("abcab", scores)]
        return np.logaddexp.reduce(ways) - sum(map(scores.get, gold))

    for part, gradient in zip(parts, fitting.gradients(parts, batch), strict=True):
        for index in np.ndindex(part.shape):
            before = loss()
            part[index] += 1e-6
            assert gradient[index] == pytest.approx((loss() - before) / 1e-6, abs=1e-3)
            part[index] -= 1e-6
