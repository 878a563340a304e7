"""Joining a run's narrow classes into categories, by how alike they look.

Likelihood would rather split nouns by gender than keep a class for adverbs, so it is a poor guide to what belongs
together. The odds that two classes are one part of speech come instead from a few cues that hold across languages.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Float64s, Floats, Int32s, Int64s, Ints
from distcat.cluster.evidence import capped_lengths, whole_words
from distcat.cluster.shortlist import Shortlist, ampleness
from distcat.text.sentences import numbers
from distcat.text.spelling import DIGIT, SYMBOLS, prefixes, suffixes

_BROAD, _NARROW = 12, 45  # numbers of categories; between them the weights are interpolated
_WEIGHTS = {  # in log odds, for broad and for narrow categories; docs/clustering.md says how they were set
    "constant": (-6.3, -8.6),
    "left": (4.7, 4.9),
    "right": (3.2, 7.0),
    "lopsided": (-0.6, -1.5),
    "chained": (-2.2, -0.4),
    "adjacent": (-0.6, -0.3),
    "open": (3.9, 2.6),
    "punctuation": (8.0, -2.6),
    "shape": (3.1, 2.6),
    "length": (1.2, 0.9),
    "form": (7.7, 2.8),
    "prefix": (1.5, -2.7),
    "last letter": (0.0, 3.1),
    "suffix": (0.3, 2.9),
    "staged": (0.6, 2.0),
}
_SIZE_ODDS = (0.36, 0.56)  # two large classes are less likely to be one category than two small ones
_AMPLE_SIZE_ODDS = (0.0, 0.5)  # and less still if much text kept them apart
_SIZE_COST = (0.34, 0.46)  # and a wrong join of large classes costs more
_TYPICAL_SIZE = -4.0
_SMALL_CORPUS = 150_000  # in a larger one, rarity is judged as in a sample of this many tokens


@dataclass(frozen=True)
class Traits:
    """Amounts that add up over the items of a class."""

    counts: Float64s
    rare: Float64s  # tokens, each discounted by its word's frequency
    punctuation: Float64s
    spreads: dict[str, sp.csr_array]  # item by value


def gather_traits(shortlist: Shortlist, staged: Ints | None) -> Traits:
    counts = np.maximum(shortlist.counts, 1).astype(np.float64)
    each = counts / np.maximum(shortlist.types, 1)

    def spread(values: pa.Array, power: float) -> sp.csr_array:
        encoded = values.dictionary_encode()
        known = np.flatnonzero(numbers(values.is_valid()))
        cells = (known, encoded.indices.drop_null().to_numpy())
        return sp.csr_array(((counts * each ** (power - 1))[known], cells), (shortlist.items, len(encoded.dictionary)))

    words = whole_words(shortlist.forms, shortlist.words)
    spreads = {
        "shape": spread(pa.array(shortlist.shapes & (DIGIT | SYMBOLS)), 0.85),
        "length": spread(capped_lengths(words), 0.85),
        "form": spread(words, 0.85),
        "prefix": spread(prefixes(words, 2), 0.5),
        "last letter": spread(suffixes(shortlist.forms, 1), 0.5),
        "suffix": spread(suffixes(shortlist.forms, 2), 0.5),
    }
    if staged is not None:
        spreads["staged"] = spread(pa.array(staged), 0.85)
    rare = counts * np.maximum(each / max(1.0, counts.sum() / _SMALL_CORPUS), 1) ** -0.7
    return Traits(counts, rare, counts * (shortlist.shapes & SYMBOLS > 0), spreads)


def join_alike(traits: Traits, pairs: Float64s, labels: Int32s, classes: int, names: Int64s | None = None) -> Int32s:
    """The labels after joining the classes of `pairs`, their bigram counts, until `classes` are left.

    Classes with the same name (-1 is none) always join, and take that number; those with different names never do.
    """

    def weight(ends: tuple[float, float]) -> float:
        return float(np.interp(np.log(classes), np.log([_BROAD, _NARROW]), ends))

    odds = np.asarray(sum(weight(_WEIGHTS[name]) * cue for name, cue in _cues(traits, pairs, labels)))
    shares = np.bincount(labels, traits.counts / traits.counts.sum()).astype(np.float64)
    names = np.full(len(shares), -1) if names is None else names.copy()
    size_odds = weight(_SIZE_ODDS) + ampleness(traits.counts.sum()) * weight(_AMPLE_SIZE_ODDS)
    return _average_linkage(odds, shares, names, classes, size_odds, weight(_SIZE_COST))[labels]


def _cues(traits: Traits, pairs: Float64s, labels: Int32s) -> Iterator[tuple[str, Floats | float]]:
    """Each cue for every two classes. With thousands of classes, they would not all fit in memory at once."""
    classes = len(pairs) - 1
    members = sp.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), (classes, len(labels)))
    for name, spread in traits.spreads.items():
        overlap = _overlap(members @ spread)
        if name == "form":
            overlap = np.sqrt(overlap)  # one word written in both cases says much
        elif name == "staged":
            overlap -= overlap.mean()  # so the constant holds without it
        yield name, overlap

    pairs = (pairs + 1e-9).astype(np.float32)
    before, after = pairs.T[:classes], pairs[:classes]
    yield "left", (left := _correlation(before))
    yield "right", (right := _correlation(after))
    yield "lopsided", abs(left - right)
    # What follows one class precedes the other, as with a determiner and a noun.
    chained = np.sqrt(before / before.sum(1)[:, None]) @ np.sqrt(after / after.sum(1)[:, None]).T
    yield "chained", chained + chained.T
    association = np.log(0.2 + after[:, :classes] * pairs.sum() / np.outer(after.sum(1), before.sum(1)))
    yield "adjacent", np.maximum(association, association.T)

    tokens = members @ traits.counts
    rare, punctuation = np.sqrt(members @ traits.rare / tokens), members @ traits.punctuation / tokens
    yield "open", np.outer(rare, rare)
    yield "punctuation", np.outer(punctuation, punctuation)
    yield "constant", 1.0


def _overlap(amounts: sp.csr_array) -> Float64s:
    """The Bhattacharyya coefficient of every two rows."""
    roots = (sp.diags_array(1 / np.maximum(amounts.sum(1), 1e-9)) @ amounts).sqrt()
    return (roots @ roots.T).toarray()


def _correlation(counts: Floats) -> Floats:
    """The cosine between every two rows' departures from the average row, on a square-root scale."""
    departures = np.sqrt(counts / counts.sum(1)[:, None]) - np.sqrt(counts.sum(0) / counts.sum())
    departures /= np.linalg.norm(departures, axis=1)[:, None] + 1e-9
    return departures @ departures.T


def _average_linkage(
    odds: Float64s, shares: Float64s, names: Int64s, classes: int, size_odds: float, size_cost: float
) -> Int32s:
    """The group of each class, always joining the two least likely to misplace many tokens."""

    def costs(row: int) -> Float64s:
        size = np.log(shares[row] * shares / (shares[row] + shares))
        cost = size_cost * size - np.logaddexp(0, odds[row] - size_odds * (size - _TYPICAL_SIZE))
        if names[row] >= 0:
            cost = np.where(names < 0, cost, np.where(names == names[row], -np.inf, np.inf))
        return np.where((groups == places) & (places != row), cost, np.inf)

    places = np.arange(len(shares))
    groups = places.copy()
    cost = np.stack([costs(row) for row in range(len(shares))])
    for _ in range(len(shares) - classes):
        kept, gone = sorted(divmod(int(cost.argmin()), len(cost)))
        odds[kept] = odds[:, kept] = np.average(odds[[kept, gone]], 0, shares[[kept, gone]])
        shares[kept] += shares[gone]
        groups[groups == gone] = kept
        names[kept] = max(names[kept], names[gone])
        cost[gone] = cost[:, gone] = np.inf
        cost[kept] = cost[:, kept] = costs(kept)
    keys = np.where(names[groups] >= 0, names[groups] - len(names), groups)
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)
