"""Joining a run's narrow classes into categories, by how alike they look.

Likelihood would rather split nouns by gender than keep a class for adverbs, so it is a poor guide to what belongs
together. The odds that two classes are one part of speech come instead from a few cues that hold across languages.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.cluster.evidence import whole_words
from distcat.cluster.head import Head
from distcat.corpus.spelling import DIGIT, SYMBOLS, prefixes, suffixes

# Each cue's weight when broad categories are wanted, and when narrow ones are; docs/clustering.md says how they were set.
_BROAD, _NARROW = 12, 45
_WEIGHTS = {
    "constant": (-7.5, -7.3),
    "left": (4.0, 3.8),
    "right": (2.65, 4.2),
    "lopsided": (0.0, 0.0),
    "chained": (0.0, 0.0),
    "adjacent": (-0.56, -0.2),
    "open": (4.2, -0.5),
    "punctuation": (7.7, -2.0),
    "shape": (3.0, 1.7),
    "length": (0.8, 0.6),
    "form": (6.3, 3.2),
    "prefix": (0.0, 0.0),
    "suffix": (0.0, 2.0),
    "suffix2": (0.0, 0.0),
}
_SIZE_ODDS = 0.35  # two large classes are less likely to be one category than two small ones
_SIZE_COST = 0.32  # and a wrong join of large classes costs more
_SMALL_CORPUS = 150_000  # in a larger one, rarity is judged as in a sample of this many tokens


@dataclass(frozen=True)
class Traits:
    """Amounts that add up over the items of a class."""

    counts: Array
    rare: Array  # tokens, each discounted by its word's frequency
    punctuation: Array
    spreads: dict[str, sp.csr_array]  # item by value


def gather_traits(head: Head) -> Traits:
    counts = np.maximum(head.counts, 1).astype(np.float64)
    each = counts / np.maximum(head.types, 1)

    def spread(values: pa.Array, power: float) -> sp.csr_array:
        encoded = values.dictionary_encode()
        known = np.flatnonzero(values.is_valid())
        cells = (known, encoded.indices.drop_null().to_numpy())
        return sp.csr_array(((counts * each ** (power - 1))[known], cells), (head.items, len(encoded.dictionary)))

    words = whole_words(head.forms, head.words)
    spreads = {
        "shape": spread(pa.array(head.shapes & (DIGIT | SYMBOLS)), 0.85),
        "length": spread(pc.min_element_wise(pc.utf8_length(words), 8, skip_nulls=False), 0.85),
        "form": spread(words, 0.85),
        "prefix": spread(prefixes(words, 2), 0.5),
        "suffix": spread(suffixes(head.forms, 1), 0.5),
        "suffix2": spread(suffixes(head.forms, 2), 0.5),
    }
    rare = counts * np.maximum(each / max(1.0, counts.sum() / _SMALL_CORPUS), 1) ** -0.7
    return Traits(counts, rare, counts * (head.shapes & SYMBOLS > 0), spreads)


def join_alike(traits: Traits, pairs: Array, labels: Array, classes: int) -> Array:
    """The labels after joining the classes of `pairs`, their bigram counts, until `classes` are left."""
    narrowness = np.interp(np.log(classes), np.log([_BROAD, _NARROW]), [0, 1])
    odds = sum(
        np.interp(narrowness, [0, 1], _WEIGHTS[name]) * cue for name, cue in _cues(traits, pairs, labels).items()
    )
    sizes = np.bincount(labels, traits.counts, len(pairs) - 1)
    return _average_linkage(np.asarray(odds), sizes / sizes.sum(), classes)[labels]


def _cues(traits: Traits, pairs: Array, labels: Array) -> dict[str, Array]:
    """Each cue for every two classes."""
    classes = len(pairs) - 1
    members = sp.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), (classes, len(labels)))
    cues = {name: _overlap(members @ spread) for name, spread in traits.spreads.items()}
    cues["form"] = np.sqrt(cues["form"])  # one word written in both cases says much

    pairs = pairs + 1e-9
    before, after = pairs.T[:classes], pairs[:classes]
    cues["left"], cues["right"] = _correlation(before), _correlation(after)
    cues["lopsided"] = abs(cues["left"] - cues["right"])
    chained = np.sqrt(before / before.sum(1)[:, None]) @ np.sqrt(after / after.sum(1)[:, None]).T
    cues["chained"] = chained + chained.T
    association = np.log(0.2 + after[:, :classes] * pairs.sum() / np.outer(after.sum(1), before.sum(1)))
    cues["adjacent"] = np.maximum(association, association.T)

    tokens = members @ traits.counts
    rare, punctuation = np.sqrt(members @ traits.rare / tokens), members @ traits.punctuation / tokens
    cues["open"], cues["punctuation"] = np.outer(rare, rare), np.outer(punctuation, punctuation)
    cues["constant"] = np.ones((classes, classes))
    return cues


def _overlap(amounts: sp.csr_array) -> Array:
    """The Bhattacharyya coefficient of every two rows."""
    roots = (sp.diags_array(1 / np.maximum(amounts.sum(1), 1e-9)) @ amounts).sqrt()
    return (roots @ roots.T).toarray()


def _correlation(counts: Array) -> Array:
    """The cosine between every two rows' departures from the average row, on a square-root scale."""
    departures = np.sqrt(counts / counts.sum(1)[:, None]) - np.sqrt(counts.sum(0) / counts.sum())
    departures /= np.linalg.norm(departures, axis=1)[:, None] + 1e-9
    return departures @ departures.T


def _average_linkage(odds: Array, shares: Array, classes: int) -> Array:
    """The group of each class, always joining the two least likely to misplace many tokens."""

    def costs(row: int) -> Array:
        size = np.log(shares[row] * shares / (shares[row] + shares))
        cost = _SIZE_COST * size - np.logaddexp(0, odds[row] - _SIZE_ODDS * (size + 4))
        return np.where((groups == places) & (places != row), cost, np.inf)

    places = np.arange(len(shares))
    groups = places.copy()
    cost = np.stack([costs(row) for row in places])
    for _ in range(len(shares) - classes):
        kept, gone = sorted(divmod(int(cost.argmin()), len(cost)))
        odds[kept] = odds[:, kept] = np.average(odds[[kept, gone]], 0, shares[[kept, gone]])
        shares[kept] += shares[gone]
        groups[groups == gone] = kept
        cost[gone] = cost[:, gone] = np.inf
        cost[kept] = cost[:, kept] = costs(kept)
    return np.unique(groups, return_inverse=True)[1].astype(np.int32)
