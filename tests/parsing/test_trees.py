from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from distcat.parsing.brackets import bracketed
from distcat.parsing.model.trees import NO_HEAD, Trees, with_punctuation, without_tokens
from distcat.parsing.tagged import Tagged
from distcat.text.sentences import Sentences
from tests.parsing.trees import ancestors, is_projective_tree, projective_trees


@pytest.mark.parametrize("length", range(1, 7))
def test_punctuation_goes_into_every_tree_and_comes_out_again(length):
    trees = [[()], *map(projective_trees, range(1, min(length, 5) + 1))]
    patterns = [marks for marks in product([False, True], repeat=length) if marks.count(False) < len(trees)]
    cases = [(marks, tree) for marks in patterns for tree in trees[marks.count(False)]]
    marks, offsets = np.ravel([marks for marks, _ in cases]), np.arange(len(cases) + 1) * length
    word_heads = np.array([head for _, tree in cases for head in tree])
    heads = with_punctuation(word_heads, marks, offsets)
    assert all(map(is_projective_tree, heads.reshape(-1, length).tolist()))
    assert without_tokens(heads, marks, offsets).tolist() == word_heads.tolist()


def test_orphans_take_their_nearest_ancestor():
    chance = np.random.default_rng(0)
    for length in chance.integers(1, 20, 200):
        order, heads = chance.permutation(length), [0] * length
        for rank in range(1, length):
            heads[order[rank]] = order[chance.integers(max(0, rank - 2), rank)] + 1
        dropped = chance.random(length) < 0.7
        kept = [0, *np.flatnonzero(~dropped) + 1]
        expected = [next(kept.index(a) for a in ancestors(heads, word) if a in kept) for word in kept[1:]]
        assert without_tokens(np.array(heads), dropped, np.array([0, length])).tolist() == expected


def test_a_cycle_of_dropped_tokens_ends():
    assert without_tokens(np.array([2, 3, 2]), np.array([False, True, True]), np.array([0, 3])).tolist() == [NO_HEAD]


def test_brackets():
    words = Sentences.of([["the", "dog", "saw", "New York", ":)"], [], ["yes"], ["not", "parsed"]])
    trees = Trees(np.array([2, 3, 0, 3, 3, 0, NO_HEAD, NO_HEAD]), pa.array(["dep"] * 8), np.zeros(8, bool))
    lines = bracketed(Tagged(words, words, np.eye(8, 17, dtype=np.float32), trees.is_mark), trees, False).to_pylist()
    assert lines == ["((the dog) saw New_York :-RRB-)", "", "(yes)", "not parsed"]
