"""Uses that one label for each word hides, and that the neighbours of many tokens show.

Overlap is the Bhattacharyya coefficient of two distributions of neighbouring categories: 1 if alike, 0 if disjoint.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Float64s, Int32s, Ints
from distcat.cluster.membership import from_labels
from distcat.cluster.settings import MANY_CLASSES
from distcat.cluster.shortlist import Shortlist, ampleness

_LEAST_CLASSES = 24  # broader categories would be split by gender and number
_EM_ROUNDS = 30
_SPLIT_WORDS = 1000
_MOST_SPLIT_OVERLAP = 0.7
_LEAST_SPLIT_GAIN = 0.007  # the smaller use's share of all tokens, times its distance from the other
_LEAST_WEIGHT = 0.02
_COMPONENTS = 12
_LEAST_MIXTURE_GAIN, _MOST_MIXTURE_OVERLAP, _LEAST_OTHER_SIDE = 0.1, 0.5, 0.75


def has_evident_uses(shortlist: Shortlist, classes: int) -> bool:
    return _LEAST_CLASSES <= classes < MANY_CLASSES and ampleness(shortlist.counts.sum()) > 0


def _neighbours(shortlist: Shortlist, labels: Int32s, classes: int) -> tuple[list[sp.csr_array], Float64s]:
    """Each item's counts of the categories on its left and on its right, and the same as (categories, 2, contexts)."""
    by_class = from_labels(np.append(labels, classes), classes + 1)
    sides = [(by_class.T.tocsr() @ shortlist.bigrams).T.tocsr(), shortlist.bigrams @ by_class]
    pairs = (by_class.T @ sides[1]).toarray()
    return sides, np.stack((pairs.T, pairs), 1)[:-1]


def _rows(sides: list[sp.csr_array], items: Ints) -> Float64s:
    return np.stack([side[items].toarray() for side in sides], 1)


def _shares(counts: Float64s) -> Float64s:
    return (counts + 1e-9) / (counts + 1e-9).sum(-1, keepdims=True)


def _blends(words: Float64s, uses: Float64s, blends: Float64s) -> tuple[Float64s, Float64s]:
    """One round of EM: each word's expected counts of the uses, and each use's of the contexts."""
    flat = uses.reshape(len(uses), -1)
    ratios = words.reshape(len(words), -1) / (blends @ flat)
    return blends * (ratios @ flat.T), uses * (blends.T @ ratios).reshape(uses.shape)


def two_uses(words: Float64s) -> tuple[Float64s, Float64s]:
    """Two distributions of neighbours, (2, sides, contexts), and the blend of them that explains each word's counts."""
    weights = np.sqrt(words[:, 0].sum(1))  # or a few frequent words would each be a use
    roots = np.sqrt(_shares(words)).reshape(len(words), -1)
    roots -= np.average(roots, 0, weights + 1e-9)
    axis = np.linalg.eigh((roots.T * weights) @ roots)[1][:, -1]
    blends = np.where((roots @ axis > 0)[:, None], [0.9, 0.1], [0.1, 0.9])
    words = _shares(words) * weights[:, None, None]
    uses = _shares(np.tensordot(blends.T, words, 1))
    for _ in range(_EM_ROUNDS):
        blends, uses = map(_shares, _blends(words, uses, blends))
    return uses, blends


def split_category(shortlist: Shortlist, labels: Int32s, alternatives: sp.csr_array) -> tuple[Int32s, sp.csr_array]:
    """Split the category that most clearly has two uses, if one has, and join two others to make room.

    Words with both uses, such as a past tense that is also a participle, make their classes look alike, so the runs
    join them. Such a word gets both categories.
    """
    classes, tokens = alternatives.shape[1], shortlist.counts.sum()
    sides, pairs = _neighbours(shortlist, labels, classes)
    best, found = _LEAST_SPLIT_GAIN, None
    for category in np.flatnonzero(pairs[:, 0].sum(1) > 2 * _LEAST_SPLIT_GAIN * tokens).tolist():
        words = np.flatnonzero(labels[: shortlist.words] == category)[:_SPLIT_WORDS]
        if len(words) < 2:
            continue
        uses, blends = two_uses(_rows(sides, words))
        sizes, overlap = shortlist.counts[words] @ blends / tokens, np.sqrt(uses.prod(0)).sum(1).min()
        is_lexical = len(set(blends.argmax(1))) == 2  # or one of the two would be no word's first
        if is_lexical and overlap < _MOST_SPLIT_OVERLAP and (gain := sizes.min() * (1 - overlap)) > best:
            best, found = gain, (category, uses[np.argsort(-sizes)], words)
    if found is None:
        return labels, alternatives

    category, uses, words = found
    items = np.flatnonzero(labels == category)
    counts, blends = _rows(sides, items), np.full((len(items), 2), 0.5)
    for _ in range(_EM_ROUNDS):
        blends = _shares(_blends(counts, uses, blends)[0] + 0.01)
    kept, freed, cost = _cheapest_join(pairs, category)
    halves = np.array([category, freed], np.int32)
    if cost / tokens > best / 2 or len(set(blends[: len(words)].argmax(1))) < 2:
        return labels, alternatives
    labels = np.where(labels == freed, kept, labels).astype(np.int32)
    labels[items] = halves[blends.argmax(1)]

    renamed = sp.eye_array(classes, format="lil")
    renamed[freed, freed], renamed[freed, kept], renamed[category, halves] = 0, 1, 0.5
    seconds = blends.min(1) / blends.max(1), (items, halves[1 - blends.argmax(1)])
    others = alternatives @ renamed.tocsr() + sp.csr_array(seconds, alternatives.shape)
    others = (others - others.multiply(from_labels(labels, classes))).tocsr()
    others.data = np.where(others.data < _LEAST_WEIGHT, 0, np.minimum(others.data, 1)).astype(np.float32)
    others.eliminate_zeros()
    return labels, others.sorted_indices()


def _cheapest_join(pairs: Float64s, spared: int) -> tuple[int, int, float]:
    """The category that stays, the one that goes, and how many tokens that puts among unlike ones."""
    roots, sizes = np.sqrt(_shares(pairs)), pairs[:, 0].sum(1)
    costs = sizes * (1 - np.einsum("asc,bsc->sab", roots, roots).min(0))
    costs[spared] = costs[:, spared] = np.inf
    np.fill_diagonal(costs, np.inf)
    kept, freed = divmod(int(costs.argmin()), len(costs))
    return kept, freed, costs[kept, freed]


@dataclass(frozen=True)
class SecondUse:
    """Of a word that is most of its category, and whose tokens its own category therefore always explains."""

    item: int
    own: int
    other: int
    share: float  # of its tokens
    side: int  # which tells the uses apart: 0 for the left, 1 for the right
    rest: Float64s  # the distribution of that side's neighbours in its first use


def second_uses(shortlist: Shortlist, labels: Int32s, classes: int) -> list[SecondUse]:
    """Where one side's neighbours are a blend of two unlike categories', as "to" has a modal's and a preposition's."""
    sides, pairs = _neighbours(shortlist, labels, classes)
    items = np.flatnonzero(shortlist.counts[: shortlist.words] > pairs[labels[: shortlist.words], 0].sum(1) / 2)
    categories, found = _shares(pairs), []
    for item, word in zip(items, _shares(_rows(sides, items)), strict=True):
        overlaps = np.sqrt(categories * word).sum(2)
        overlaps[labels[item]] = 0
        for side in (0, 1):
            near = np.argsort(-overlaps[:, side], kind="stable")[: min(_COMPONENTS, classes - 1)]
            near = near[np.argsort(-overlaps[near, 1 - side], kind="stable")]
            rows = categories[near, side]
            fits = np.triu(np.sqrt((rows[:, None] + rows) / 2 * word[side]).sum(2))
            pair = list(divmod(int(fits.argmax()), len(near)))  # the first fits the other side better
            uses, blend = rows[pair], np.full((1, 2), 0.5)
            for _ in range(_EM_ROUNDS):
                blend = _shares(_blends(word[None, side], uses, blend)[0])
            mixture, other = (blend @ uses)[0], int(near[pair[0]])
            if (
                np.sqrt(mixture * word[side]).sum() > overlaps[:, side].max() + _LEAST_MIXTURE_GAIN
                and np.sqrt(uses.prod(0)).sum() < _MOST_MIXTURE_OVERLAP
                and overlaps[other, 1 - side] > _LEAST_OTHER_SIDE
                and blend[0, 0] < 0.5
            ):
                rest = _shares(word[side] * (blend[0, 1] * uses[1] / mixture) ** 2)
                found.append(SecondUse(int(item), int(labels[item]), other, float(blend[0, 0]), side, rest))
                break
    return found


def with_uses(alternatives: sp.csr_array, uses: list[SecondUse]) -> sp.csr_array:
    cells = [use.item for use in uses], [use.other for use in uses]
    return alternatives.maximum(
        sp.csr_array(([use.share / (1 - use.share) for use in uses], cells), alternatives.shape)
    )


def without_uses(pairs: Float64s, uses: list[SecondUse]) -> Float64s:
    """Category bigrams in which each word's own category has the neighbours of its first use alone."""
    pairs = pairs.copy()
    for use in uses:
        own = (pairs.T, pairs)[use.side][use.own]
        own[:] = use.rest * own.sum()
    return pairs
