"""Seeds: a few words whose categories the user knows."""

from dataclasses import dataclass

import numpy as np

from distcat.arrays import Bools, Float64s, Int32s, Int64s, Ints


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


def claim_classes(seeds: Seeds, labels: Ints, counts: Float64s, classes: int) -> tuple[Int32s, Int64s]:
    """A class goes with most of its seeds, and a name that wins none gets a new class of its seeds alone.

    Where that would leave too few for the categories without a name, the classes that are least made of seeds stay
    free. Returns the labels, and each class's name or -1. The names must be numbered from 0.
    """
    votes = np.zeros((labels.max() + 1, len(seeds.names)))
    np.add.at(votes, (labels[seeds.items], seeds.categories), np.log1p(counts[seeds.items]))
    names = np.where(votes.any(1), votes.argmax(1), -1)
    tokens = np.maximum(np.bincount(labels, counts), 1)
    seeded = np.bincount(labels[seeds.items], counts[seeds.items], len(names)) / tokens
    order = np.argsort(seeded, kind="stable")
    lacking = classes - len(seeds.names) - np.count_nonzero(names < 0)
    names[order[(names[order] >= 0) & (seeded[order] < 1)][: max(lacking, 0)]] = -1
    names = np.append(names, np.setdiff1d(seeds.categories, names))
    outvoted = names[labels[seeds.items]] != seeds.categories
    labels = labels.copy()
    labels[seeds.items[outvoted]] = (names == seeds.categories[outvoted, None]).argmax(1)
    used, labels = np.unique(labels, return_inverse=True)
    return labels.astype(np.int32), names[used]
