"""The other categories that a word may take, besides its cluster's."""

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Bools, Float32s, Float64s, Int32s, Int64s, Ints, Mapper, rows_of
from distcat.cluster.consensus import ballots
from distcat.cluster.membership import falling, from_labels
from distcat.cluster.shortlist import Shortlist
from distcat.text.spelling import SHAPES

# Weights are beside 1 for a word's own cluster.
_ALTERNATIVE_POWER = 1.5  # discounts stray votes
_LEAST_VOTE, _LEAST_ALTERNATIVE = 0.03, 0.02
# Broad categories say little of their neighbours, and an HMM that starts unsure of their words goes on to split them
# by gender and number.
_BROAD_AND_NARROW, _MIXTURE_WEIGHTS = (16, 40), (0.03, 0.15)
_LEAST_WEIGHT = 1e-3
_TRUSTED_COUNT = 10
_RARE_COUNT = 20  # a rarer word's few contexts have had their say in the clustering
_LEAST_PART, _LEAST_SHAPE_SHARE = 0.1, 0.05
_MIXTURE_ROUNDS, _MIXTURE_CELLS = 30, 10_000_000


def find_alternatives(runs: list[Ints], labels: Ints, counts: Int64s | Float64s, classes: int) -> sp.csr_array:
    """Item by category: the weights of the other categories that runs gave it.

    A run numbers its classes in its own way, so each class votes for the categories that its items ended in.
    """
    cast = ballots(runs)[0]
    chosen = sp.csr_array((np.ones(cast.size, np.float32), cast.ravel(), np.arange(len(labels) + 1) * len(runs)))
    fates = (from_labels(labels, classes).T.tocsr().multiply(np.sqrt(counts)).tocsr() @ chosen).T.tocsr()
    fates.data /= fates.sum(1)[rows_of(fates.indptr)]
    fates.data[fates.data < _LEAST_VOTE] = 0
    fates.eliminate_zeros()
    votes = chosen @ fates
    items = rows_of(votes.indptr)
    is_own = votes.indices == labels[items]
    own = np.bincount(items[is_own], votes.data[is_own], len(labels))[items]
    votes.data = np.where(is_own, 0, votes.data / np.maximum(own, votes.data))
    return _weighed(votes, 1.0)


def placed_alternatives(odds: sp.csr_array, counts: Float64s) -> sp.csr_array:
    """The same from the odds that placing gave. The HMM would count a rare word's few contexts a second time."""
    return _weighed(odds, np.minimum(counts[rows_of(odds.indptr)] / _TRUSTED_COUNT, 1))


def _weighed(odds: sp.csr_array, trust: Float64s | float) -> sp.csr_array:
    raised = odds.data**_ALTERNATIVE_POWER
    weights = trust * raised / (1 + raised)
    odds.data = np.where(weights < _LEAST_ALTERNATIVE, 0, weights).astype(np.float32)
    odds.eliminate_zeros()
    return odds.sorted_indices()


def soften(
    shortlist: Shortlist, labels: Int32s, alternatives: sp.csr_array, best: int, fixed: Bools, mapper: Mapper = map
) -> sp.csr_array:
    """Each item's memberships in at most `best` categories. Those that the mask fixes keep one."""
    classes = alternatives.shape[1]
    weight = np.interp(classes, _BROAD_AND_NARROW, _MIXTURE_WEIGHTS)
    parts = weight * _second_categories(shortlist, labels, classes, mapper)
    parts.resize(alternatives.shape)
    others = sp.diags_array(1.0 - fixed) @ (alternatives + parts)
    return falling(from_labels(labels, classes) + others, _LEAST_WEIGHT, best)


def _second_categories(shortlist: Shortlist, labels: Int32s, classes: int, mapper: Mapper) -> sp.csr_array:
    """For frequent words, the share of their tokens that look like each other category's, on both sides.

    A word that is a noun and a verb has two kinds of neighbours on each side. One that merely agrees with its
    neighbour in gender or case stands out on one side only.
    """
    count = min(int(np.count_nonzero(shortlist.counts[: shortlist.words] >= _RARE_COUNT)), _MIXTURE_CELLS // classes**2)
    by_class = from_labels(np.append(labels, classes), classes + 1)
    to_class = by_class.T.tocsr()
    after, before = mapper(lambda ab: ab[0] @ ab[1], [(shortlist.bigrams, by_class), (to_class, shortlist.bigrams)])
    pairs = (to_class @ after).toarray()
    sides = [(before[:, :count].T, pairs.T), (after[:count], pairs)]
    parts = np.minimum(*mapper(lambda side: _mixture(side[0].toarray(), side[1][:-1]), sides))
    shapes = np.bincount(labels * SHAPES + shortlist.shapes, shortlist.counts, classes * SHAPES).reshape(-1, SHAPES)
    is_usual = shapes > _LEAST_SHAPE_SHARE * shapes.sum(1, keepdims=True)
    parts[np.arange(count), labels[:count]] = 0
    return sp.csr_array(np.where(is_usual.T[shortlist.shapes[:count]] & (parts > _LEAST_PART), parts, 0))


def _mixture(words: Float64s, categories: Float64s) -> Float32s:
    """By EM, the blend of the categories' rows of counts that best explains each word's: (words, classes)."""
    observed = (words / np.maximum(words.sum(1, keepdims=True), 1)).astype(np.float32)
    expected = ((categories + 0.1) / (categories + 0.1).sum(1, keepdims=True)).astype(np.float32)
    blend = np.full((len(words), len(categories)), 1 / len(categories), np.float32)
    for _ in range(_MIXTURE_ROUNDS):
        blend = np.maximum(blend * ((observed / (blend @ expected)) @ expected.T), 1e-9)
    return blend
