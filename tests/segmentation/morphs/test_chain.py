"""The numeric code, against enumeration and finite differences."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import scipy.sparse as sp

from distcat.learn.model import UNIT
from distcat.segmentation.model.cues import stacked
from distcat.segmentation.morphs.model import lattice
from distcat.segmentation.morphs.model.cues import Words
from distcat.segmentation.morphs.model.grams import LONGEST, Places, substrings_of
from distcat.segmentation.morphs.model.lattice import CLOSES, EDGE, GOES_ON, OPENS, STEM, Posteriors, Scores
from distcat.segmentation.morphs.model.teaching import regression_loss
from distcat.segmentation.morphs.model.wordlist import WordList
from distcat.text.sentences import Sentences
from tests.segmentation.morphs.language import WORDS


def spelt(words):
    return Sentences.of(list(map(list, words))).sorted()


def chains(size):
    """Each as (start, end, kind, is new) for each morph."""
    for cuts in product((False, True), repeat=size - 1):
        spans = list(pairwise([0, *(place for place, is_cut in enumerate(cuts, 1) if is_cut), size]))
        for ways in product([(0, False), (1, False), (1, True), (2, False)], repeat=len(spans)):
            yield [(*span, *way) for span, way in zip(spans, ways, strict=True)]


def test_the_sums_are_those_of_enumeration():
    rng, words = np.random.default_rng(0), spelt(["a", "abab", "bcaab"])
    places = Places.of(words, substrings := substrings_of(spelt(["abab", "ca"])))
    known = np.pad(rng.random((len(substrings), 3)), ((0, 1), (0, 0)))
    scores = Scores(known, rng.random((4, 4)), rng.random(6), rng.random((len(places), 3)), rng.random(len(places)))
    found = Posteriors(*np.zeros((3, len(places), 3)))
    sums = [np.zeros(shape, np.int64) for shape in (known.shape, len(known), (4, 4))]
    likelihood = lattice.forward_backward(words.offsets, places.grams, scores, found, *sums, np.empty((4, 6, 5)))

    expected, moves, edges, logarithm = Posteriors(*np.zeros((3, len(places), 3))), np.zeros((4, 4)), Counter(), 0
    for first, last in pairwise(words.offsets):

        def score(chain, first=first):
            value = np.prod([scores.moves[move] for move in pairwise([EDGE, *(morph[2] for morph in chain), EDGE])])
            for start, end, kind, is_new in chain:
                own = scores.spelling[first + start : first + end]
                new = own[0, OPENS] * own[1:, GOES_ON].prod() * own[-1, CLOSES] * scores.lengths[end - start]
                value *= new if is_new else known[places.grams[first + start, end - start], kind]
                value *= scores.boundaries[first + start] if start else 1
            return value

        values = np.array(list(map(score, each := list(chains(last - first)))))
        logarithm += np.log(values.sum())
        for chain, share in zip(each, values / values.sum(), strict=True):
            for move in pairwise([EDGE, *(morph[2] for morph in chain), EDGE]):
                moves[move] += share
            for start, end, kind, is_new in chain:
                edges[first + start, end - start, kind] += share
                expected.starts[first + start, kind] += share
                expected.ends[first + end : last][:1, kind] += share
                roles = expected.spelling[first + start : first + end]
                for cells in ((0, OPENS), (slice(1, None), GOES_ON), (-1, CLOSES)):
                    roles[cells] += share * is_new
    counts, squares = np.zeros(known.shape), np.zeros(len(known))
    for (start, length, kind), share in edges.items():
        counts[places.grams[start, length], kind] += share
        squares[places.grams[start, length]] += share**2 * (kind == STEM)
    assert likelihood / UNIT == pytest.approx(logarithm, abs=1e-5)
    for ours, theirs in zip([*found, *(own / UNIT for own in sums)], [*expected, counts, squares, moves], strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_every_substring_is_counted_and_found_again():
    words = [*WORDS[:40], "x" * 20]
    places = Places.of(spelt(words), substrings := substrings_of(spelt(words)))
    names = ["".join(row) for row in substrings.spellings(np.arange(len(substrings))).to_lists()]
    spans = ((word, i, j) for word in words for j in range(len(word) + 1) for i in range(max(0, j - LONGEST), j))
    assert dict(zip(names, substrings.counts, strict=True)) == Counter(word[i:j] for word, i, j in spans)
    wanted = [word[i - 2 : i + 1] if i >= 2 else None for word in words for i in range(len(word))]
    assert [[*names, None][gram] for gram in places.around(2, 1)] == wanted


def test_a_word_has_the_same_counts_and_entropies_whether_or_not_it_was_in_the_list():
    def cues(words, own):
        statistics = WordList.of(spelt(words), np.ones(len(words), int)).statistics
        vars(statistics).update(words=100, symbols=900, _entropy=3.0)
        places = Places.of(spelt(WORDS[:1]), statistics.substrings)
        return stacked(statistics.of_spelling(Words(places, np.ones(1, int), own)), len(places))[:, 1:]

    np.testing.assert_allclose(cues(WORDS[:100], 1), cues(WORDS[1:100], 0), atol=1e-4)


def test_the_gradient_of_teaching_is_that_of_finite_differences():
    rng = np.random.default_rng(0)
    given, weights = (
        (sp.csr_array(rng.normal(size=(9, 4))), rng.normal(size=9), rng.random(9) > 0.5),
        rng.normal(size=4),
    )
    values = [[regression_loss(*given, weights + sign * step).value for sign in (1, -1)] for step in 1e-6 * np.eye(4)]
    np.testing.assert_allclose(regression_loss(*given, weights).gradient, -np.diff(values)[:, 0] / 2e-6, rtol=1e-5)
