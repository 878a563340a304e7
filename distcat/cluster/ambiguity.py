"""The other categories that a word may take, besides its cluster's."""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.cluster.head import Head
from distcat.cluster.membership import falling, from_columns, from_labels
from distcat.cluster.tail import freeze, score_words
from distcat.corpus.spelling import SHAPES
from distcat.settings.cluster import ClusterSettings

# Each pair is for broad and for narrow categories. Broad ones say little of their neighbours, and an HMM that starts
# unsure of their words goes on to split them by gender and number.
_BROAD, _NARROW = 16, 40
_DOUBT = (0.0, 0.1)  # the weight, beside 1 for a word's own cluster, of those that score nearly as well
_MIXTURE = (0.05, 0.3)  # and of those that a part of its tokens resemble
_LEAST_WEIGHT = 1e-3
_RARE_COUNT, _RARE_SHARE = 20, 0.1  # a rarer word's few contexts have had their say in the clustering
_LEAST_PART, _LEAST_SHAPE_SHARE = 0.1, 0.05
_MIXTURE_ROUNDS, _MIXTURE_CELLS = 30, 10_000_000


def soften(
    head: Head, words: pa.Array, labels: Array, classes: int, best: int, fixed: Array, settings: ClusterSettings
) -> sp.csr_array:
    """Each item's memberships in at most `best` categories. Those that the mask fixes keep one."""
    neighbours = head.reversed_bigrams, head.bigrams
    rivals = sp.csr_array((head.words, classes))
    if doubt := _for(classes, _DOUBT):
        frozen = freeze(head, labels, classes, settings)
        left, right = (side[: head.words] for side in neighbours)
        rivals = from_columns(*score_words(frozen, words, left, right, best), classes)
        rivals = sp.diags_array(doubt * np.where(head.counts[: head.words] < _RARE_COUNT, _RARE_SHARE, 1)) @ rivals
    parts = _for(classes, _MIXTURE) * _second_lives(head, neighbours, labels, classes)
    for weights in (rivals, parts):
        weights.resize((head.items, classes))
    others = sp.diags_array(1.0 - fixed) @ (rivals + parts)
    return falling(from_labels(labels, classes) + others, _LEAST_WEIGHT, best)


def _for(classes: int, ends: tuple[float, float]) -> float:
    return float(np.interp(classes, (_BROAD, _NARROW), ends))


def _second_lives(head: Head, neighbours: tuple[sp.csr_array, ...], labels: Array, classes: int) -> sp.csr_array:
    """For frequent words, the share of their tokens that look like each other category's, on both sides.

    A word that is a noun and a verb has two kinds of neighbours on each side. One that merely agrees with its
    neighbour in gender or case stands out on one side only.
    """
    count = min(int(np.count_nonzero(head.counts[: head.words] >= _RARE_COUNT)), _MIXTURE_CELLS // classes**2)
    by_class = from_labels(np.append(labels, classes), classes + 1)
    sides = [side @ by_class for side in neighbours]
    parts = np.minimum(*(_mixture(side[:count].toarray(), (by_class.T @ side).toarray()[:-1]) for side in sides))
    shapes = np.bincount(labels * SHAPES + head.shapes, head.counts, classes * SHAPES).reshape(classes, SHAPES)
    is_usual = shapes > _LEAST_SHAPE_SHARE * shapes.sum(1, keepdims=True)
    parts[np.arange(count), labels[:count]] = 0
    return sp.csr_array(np.where(is_usual.T[head.shapes[:count]] & (parts > _LEAST_PART), parts, 0))


def _mixture(words: Array, categories: Array) -> Array:
    """By EM, the blend of the categories' rows of counts that best explains each word's."""
    observed = (words / np.maximum(words.sum(1, keepdims=True), 1)).astype(np.float32)
    expected = ((categories + 0.1) / (categories + 0.1).sum(1, keepdims=True)).astype(np.float32)
    blend = np.full((len(words), len(categories)), 1 / len(categories), np.float32)
    for _ in range(_MIXTURE_ROUNDS):
        blend = np.maximum(blend * ((observed / (blend @ expected)) @ expected.T), 1e-9)
    return blend
