"""Seeds: a few words whose categories the user knows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from distcat.arrays import Array
from distcat.cluster.head import Head
from distcat.corpus.bigrams import gathering
from distcat.corpus.spelling import SHAPES


@dataclass(frozen=True)
class Seeds:
    names: dict[str, int]  # each name's category
    items: Array
    categories: Array  # of those items

    @property
    def identity(self) -> Any:
        return self.names, self.items.tolist(), self.categories.tolist()

    def mask(self, items: int) -> Array:
        return np.isin(np.arange(items), self.items)


def gather_around_seeds(head: Head, fine: Array, seeds: Seeds, classes: int) -> Array:
    """Join fine classes into categories. A class goes with most of its seeds, and two names never join.

    The names must be numbered from 0.
    """
    named, found = len(seeds.names), int(fine.max()) + 1
    votes = np.zeros((found, named))
    np.add.at(votes, (fine[seeds.items], seeds.categories), np.log1p(head.counts[seeds.items]))
    parts = fine.copy()
    parts[seeds.items] = found + seeds.categories  # each name's seeds are a part of their own
    group = np.concatenate((np.where(votes.any(1), votes.argmax(1), named + np.arange(found)), np.arange(named)))
    similarity = _similarity(head, parts, found + named)
    weights = np.sqrt(np.bincount(parts, head.counts, found + named))
    group[weights == 0] = 0
    while len(groups := np.unique(group)) > classes:
        members = (group == groups[:, None]) * weights
        members /= members.sum(1, keepdims=True)
        between = members @ similarity @ members.T
        between[:named, :named] = between[np.tril_indices(len(groups))] = -np.inf
        kept, joined = np.unravel_index(between.argmax(), between.shape)
        group[group == groups[joined]] = groups[kept]
    return np.searchsorted(groups, group)[parts].astype(np.int32)


def _similarity(head: Head, parts: Array, count: int) -> Array:
    """How alike two parts are in their left neighbours, their right neighbours and their words' shapes, all at once."""
    by_part = gathering(np.append(parts, count), count + 1)
    pairs = (by_part @ head.bigrams @ by_part.T).toarray()
    shapes = np.bincount(parts * SHAPES + head.shapes, head.counts, count * SHAPES).reshape(count, SHAPES)
    similarity = np.ones((count, count))
    for counts in (pairs[:count], pairs.T[:count], shapes):
        roots = np.sqrt(counts / np.maximum(counts.sum(1, keepdims=True), 1))
        similarity *= roots @ roots.T
    return similarity
