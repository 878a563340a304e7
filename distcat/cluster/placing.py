"""Placing each word anew among the agreed categories.

A run sees a rare word through one or two neighbours and its ending. Whole categories say much more: where its stem's
other forms are, where the words with its prefix are, and what else stands beside its neighbours.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from scipy.special import expit

from distcat.arrays import Float32s, Floats, Int32s, Int64s, Ints, rows_of
from distcat.cluster.evidence import capped_lengths
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.traits import MEASURES, Traits, damped_sides, gathered, indicators, strongest_entries
from distcat.cluster.weights import Weights
from distcat.text.spelling import SHAPES, prefixes, suffixes

_CANDIDATES = 5
_MOST_CELLS = 400_000  # words times categories; rarer words keep their place
_MOST_NEIGHBOURS = 300_000


class Run(NamedTuple):
    fine: Int32s  # each item's class before the joins
    groups: Int32s  # each of those classes' category
    odds: Float32s | None  # of the joins, if the words are to be placed

    @property
    def labels(self) -> Int32s:
        return self.groups[self.fine]


@dataclass(frozen=True)
class Choices:
    classes: int
    candidates: Int64s  # (words, candidates): the categories that each of the most frequent words may take
    cues: Float32s  # (words, candidates, cues)

    def decide(self, weights: Weights) -> tuple[Int32s, sp.csr_array]:
        """Each word's best category, and word by category, the odds of its other candidates against that."""
        rows, words = self.cues.reshape(-1, self.cues.shape[2]), np.arange(len(self.cues))
        scores = np.sum([share * grain.placing(rows) for share, grain in weights.blend(self.classes)], 0)
        scores = scores.reshape(self.candidates.shape)
        odds, best = np.exp(scores - scores.max(1, keepdims=True)), scores.argmax(1)
        odds[words, best] = 0
        cells = words.repeat(odds.shape[1]), self.candidates.ravel()
        others = sp.csr_array((odds.ravel(), cells), (len(words), self.classes))
        return self.candidates[words, best].astype(np.int32), others


def gather_choices(shortlist: Shortlist, traits: Traits, runs: list[Run], labels: Int32s, classes: int) -> Choices:
    words = min(shortlist.words, _MOST_CELLS // classes)
    members = gathered(labels, classes, np.sqrt(traits.counts))
    votes, fine, liking = _votes(runs, labels, np.sqrt(traits.counts), classes, words)
    kinship = _shares(members[:, :words].toarray()) @ liking
    selves = np.sqrt(kinship.diagonal()) + 1e-6
    kinship = np.minimum(kinship / np.outer(selves, selves), 1) ** 2  # how nearly two categories are one tag

    sides = [side[:words] for side in damped_sides(shortlist)]
    around = gathered(np.append(labels, classes), classes + 1).T
    own, wholes = labels[:words], [np.log(cue + 0.02) for cue in (votes, fine, liking, votes @ kinship)]
    contexts = [fit for side in sides for fit in _context_fits((side @ around).toarray(), own, classes)]
    usual = (np.bincount(own, minlength=classes) / words + 1e-6).astype(np.float32)
    views = {name: _likes(view, own, usual) for name, view in _views(shortlist, traits, sides, words)}

    spelt = np.log(views["suffix 2"] * views["shape"] * views["stem"] / usual**3 + 1e-9)
    promise = wholes[0] + wholes[1] + (wholes[2] + contexts[0] + contexts[2] + spelt) / 2
    promise[:, np.bincount(labels, minlength=classes) == 0] = -np.inf
    candidates = np.argsort(-promise, axis=1, kind="stable")[:, :_CANDIDATES]
    cells = candidates + classes * np.arange(words)[:, None]
    cues = [cue.take(cells) for cue in (*wholes, *contexts)] + [np.log(usual * classes)[candidates]]
    for view in views.values():
        cues.append(np.log(view.take(cells) / usual[candidates] + 1e-3))
        cues.append(np.log(((view @ kinship).take(cells) + 1e-6) / (usual @ kinship + 1e-6)[candidates]))

    measures = traits.measures[:, : len(MEASURES)]
    means = (members @ measures / (members.sum(1)[:, None] + 1e-9))[candidates]
    known = np.log(np.minimum(traits.each[:words, None], 100))
    word = np.hstack([measures[:words], known], dtype=np.float32)[:, None].repeat(candidates.shape[1], 1)
    parts = np.stack(cues, dtype=np.float32).transpose(1, 2, 0), word, means, abs(means - word[..., :-1])
    return Choices(classes, candidates, np.concatenate(parts, 2, dtype=np.float32))


def _shares(amounts: Floats | Ints) -> Float32s:
    return (amounts / (amounts.sum(1, keepdims=True) + 1e-9)).astype(np.float32, copy=False)


def _votes(runs: list[Run], labels: Int32s, sizes: Floats, classes: int, words: int) -> list[Float32s]:
    """Word by category: where its runs' categories ended, where its classes did, and their odds of joining each."""
    totals = np.zeros((words, 3 * classes), np.float32)
    for fine, groups, odds in runs:
        assert odds is not None
        table = np.bincount(fine * classes + labels, sizes, len(groups) * classes).reshape(-1, classes)
        same = expit(odds)
        np.fill_diagonal(same, 0)
        np.fill_diagonal(same, same.max(1))
        joined = _shares((groups == groups[:, None]) @ table)
        totals += np.hstack([joined, _shares(table), same @ _shares(table.T).T])[fine[:words]]
    return np.hsplit(totals / len(runs), 3)


def _context_fits(neighbours: Float32s, labels: Int32s, classes: int) -> tuple[Float32s, Float32s]:
    """Word by category, from the categories on one side: their mean log lift, and their overlap."""
    expected, seen = _shares(gathered(labels, classes) @ neighbours + 0.1), _shares(neighbours)
    usual = _shares(neighbours.sum(0, keepdims=True) + 0.1)
    return seen @ np.log(expected / usual).T, np.sqrt(seen) @ np.sqrt(expected).T


def _views(
    shortlist: Shortlist, traits: Traits, sides: list[sp.csr_array], words: int
) -> Iterator[tuple[str, sp.csr_array]]:
    """Ways in which words are alike, each as word by value."""
    forms, opens = shortlist.forms[:words], traits.measures[:words, MEASURES.index("opens")] > 0.5
    for length in (1, 2, 3, 4):
        yield f"prefix {length}", indicators(prefixes(forms, length))
        yield f"suffix {length}", indicators(suffixes(forms, length))
    yield "shape", indicators(pa.array(shortlist.shapes[:words] + SHAPES * opens))
    yield "length", indicators(capped_lengths(forms))
    yield "form", indicators(forms)
    yield "frequency", indicators(pa.array(np.log2(traits.each[:words]).astype(np.int64)))
    yield from zip(("stem", "stem after prefixes"), (stems[:words] for stems in traits.stems), strict=True)
    for name, side in zip(("left word", "right word"), sides, strict=True):
        yield name, strongest_entries(side.power(0.7), _MOST_NEIGHBOURS)


def _likes(view: sp.csr_array, labels: Int32s, usual: Float32s) -> Float32s:
    """Word by category: where the other words with its values are, smoothed towards the usual shares."""
    words, classes = len(labels), len(usual)
    rows = rows_of(view.indptr)
    table = np.bincount(view.indices * classes + labels[rows], view.data, view.shape[1] * classes)
    others = np.bincount(view.indices, view.data, view.shape[1])[view.indices] - view.data
    weights = sp.csr_array(((view.data / (others + 1)).astype(np.float32), view.indices, view.indptr), view.shape)
    likes = weights @ table.reshape(-1, classes).astype(np.float32)
    likes[np.arange(words), labels] -= np.bincount(rows, weights.data * view.data, words)
    return _shares(np.maximum(likes, 0, out=likes) + (weights.sum(1)[:, None] + 1e-3) * usual)
