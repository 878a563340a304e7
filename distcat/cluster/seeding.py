"""Seeds: a few words whose categories the user knows."""

from dataclasses import dataclass

import numpy as np

from distcat.arrays import Bools, Float64s, Int32s, Int64s, Ints

_ALIKE = 0.7  # the overlap of two classes' neighbours, on the side where it is less


@dataclass(frozen=True)
class Seeds:
    names: dict[str, int]  # each name's category
    items: Ints
    categories: Int64s  # of those items

    @property
    def identity(self) -> tuple[dict[str, int], list[int], list[int]]:
        return self.names, self.items.tolist(), self.categories.tolist()

    def mask(self, items: int) -> Bools:
        return np.isin(np.arange(items), self.items)


def _is_borne_out(seeds: Seeds, labels: Ints, names: Int64s, pairs: Float64s, votes: Float64s) -> Bools:
    """For each class, whether its contexts are like those of most seeds of its name, or it is the most like them."""
    sides = np.sqrt(np.stack([side[:-1] / np.maximum(side[:-1].sum(1)[:, None], 1) for side in (pairs, pairs.T)]))
    own, borne_out = labels[seeds.items], np.zeros(len(names), bool)
    for name in np.unique(names[names >= 0]):
        claimed, theirs = np.flatnonzero(names == name), own[seeds.categories == name]
        overlaps = (sides[:, claimed] @ sides[:, theirs].transpose(0, 2, 1)).min(0)
        central = claimed[np.lexsort((votes[claimed, name], overlaps.sum(1).round(6)))[-1]]
        is_alike = (sides[:, claimed] * sides[:, [central]]).sum(2).min(0) >= _ALIKE
        borne_out[claimed] = is_alike | (claimed == central) | ((theirs == claimed[:, None]).sum(1) >= 2)
    return borne_out


def claim_classes(seeds: Seeds, labels: Ints, counts: Float64s, pairs: Float64s, classes: int) -> tuple[Int32s, Int64s]:
    """A class goes with most of its seeds, and a name that wins none gets a new class of its seeds alone.

    One stray seed claims nothing: it is likely an ambiguous word. `pairs` are the classes' bigram counts.

    Where that would leave too few for the categories without a name, the classes that are least made of seeds stay
    free. Returns the labels, and each class's name or -1. The names must be numbered from 0.
    """
    votes = np.zeros((labels.max() + 1, len(seeds.names)))
    np.add.at(votes, (labels[seeds.items], seeds.categories), np.log1p(counts[seeds.items]))
    names = np.where(votes.any(1), votes.argmax(1), -1)
    tokens = np.maximum(np.bincount(labels, counts), 1)
    seeded = np.bincount(labels[seeds.items], counts[seeds.items], len(names)) / tokens
    names[~_is_borne_out(seeds, labels, names, pairs, votes) & (seeded < 0.5)] = -1
    order = np.argsort(seeded, kind="stable")
    lacking = classes - len(seeds.names) - np.count_nonzero(names < 0)
    names[order[(names[order] >= 0) & (seeded[order] < 1)][: max(lacking, 0)]] = -1
    names = np.append(names, np.setdiff1d(seeds.categories, names))
    outvoted = names[labels[seeds.items]] != seeds.categories
    labels = labels.copy()
    labels[seeds.items[outvoted]] = (names == seeds.categories[outvoted, None]).argmax(1)
    used, labels = np.unique(labels, return_inverse=True)
    return labels.astype(np.int32), names[used]
