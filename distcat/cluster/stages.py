"""Staged clustering: frequent words first, and each stage's clusters as the next one's contexts."""

from functools import partial
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Bools, Float32s, Float64s, Int64s, Mapper
from distcat.cluster.guesser import Guesser
from distcat.cluster.membership import best_of, from_labels, fuzzy_memberships, smallest_distance, strongest
from distcat.cluster.profiles import (
    Sides,
    Totals,
    agglomerate,
    bounds_from,
    centroids_of,
    distances_to,
    nearness,
    profiles_of,
)
from distcat.cluster.settings import Profile, StageSettings
from distcat.cluster.shortlist import Shortlist

_CELLS_AT_ONCE = 1_000_000


class Targets(Protocol):
    """A stage's new words, wherever their counts lie. The last stage also has every word beyond the shortlist."""

    def totals(self, bounds: sp.csr_array) -> Totals: ...

    def profiles(self, bounds: sp.csr_array, totals: Totals, kind: Profile) -> Sides:
        """The rows of those that are in the shortlist, by rank."""


def first_stage_size(clusters: int, settings: StageSettings) -> int:
    return settings.first if settings.first > clusters else 2 * clusters


def schedule(words: int, clusters: int, settings: StageSettings) -> list[int]:
    return stage_ends(words, first_stage_size(clusters, settings), settings.count)


class Stages:
    """Each method returns the memberships of the words clustered so far; the last stage's cover the pools too."""

    def __init__(self, shortlist: Shortlist, clusters: int, settings: StageSettings, mapper: Mapper = map) -> None:
        self._mapper = mapper
        self._shortlist, self._clusters, self._settings = shortlist, min(clusters, shortlist.words), settings
        self._best = settings.best or int(np.clip(round(clusters / 12), 1, 4))

    def _counts(self, items: slice, bounds: sp.csr_array) -> Sides:
        """Of some items. Cutting out their columns is far cheaper than transposing all the bigrams."""
        bigrams = self._shortlist.bigrams
        return Sides(bigrams[:, items].T.tocsr(), bigrams[items]).over(bounds)

    def advance(self, old: sp.csr_array | None, targets: Targets) -> sp.csr_array:
        shortlist, settings = self._shortlist, self._settings
        if old is None:
            first = min(first_stage_size(self._clusters, settings), shortlist.words)
            bounds = bounds_from(from_labels(np.arange(first), first), shortlist.items)
            totals = targets.totals(bounds)
            new = self._with_pools(targets.profiles(bounds, totals, settings.profile), 0, bounds, totals)
            centroids = self._agglomerate(new.take(slice(min(max(first, settings.largest), shortlist.words))))[1]
            return self._with_guesses(self._attach(new, centroids))

        bounds = bounds_from(old, shortlist.items)
        counts = self._counts(slice(old.shape[0]), bounds)
        reclusters = settings.newcomers == "recluster"
        if reclusters:  # pseudo-targets: each cluster's members' counts, weighted by membership and summed
            counts = Sides(*((old.T @ side).tocsr().ceil().astype(np.int64) for side in counts))
        totals = Totals.of(counts) + targets.totals(bounds)
        known, new = profiles_of(counts, totals, settings.profile), targets.profiles(bounds, totals, settings.profile)
        if not reclusters:
            centroids = centroids_of(known, best_of(old), self._clusters)
        elif new.rows > settings.largest:
            centroids = centroids_of(known, np.arange(self._clusters), self._clusters)
        else:
            rows = Sides.stack([known, new.take(np.flatnonzero(~_is_empty(new)))])
            # Summed profiles are smooth, and so closer to each other than any two rare words: unweighted, they merge.
            sizes = np.pad(np.maximum(old.sum(axis=0), 1), (0, rows.rows - known.rows), constant_values=1)
            labels, centroids = self._agglomerate(rows, sizes if settings.weigh_pseudo_targets else None)
            old = old @ from_labels(labels[: self._clusters], self._clusters)  # merged clusters' memberships add
        new = self._with_pools(new, old.shape[0], bounds, totals)
        return self._with_guesses(sp.vstack([old, self._attach(new, centroids)], format="csr"))

    def extend(self, labels: Int64s, targets: Targets) -> Int64s:
        """A rerun's only stage: the last categories are the bounds, and an item without one joins the likeliest.

        That goes by its profile, and by what became of rare words that are spelt like it.
        """
        shortlist = self._shortlist
        bounds = bounds_from(from_labels(labels, self._clusters), shortlist.items)
        totals = targets.totals(bounds)
        profiles = self._with_pools(targets.profiles(bounds, totals, self._settings.profile), 0, bounds, totals)
        old, new = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
        centroids = centroids_of(profiles.take(old), labels[old], self._clusters)
        forms, shapes, each = shortlist.forms, shortlist.shapes, shortlist.counts / np.maximum(shortlist.types, 1)
        rare = old[each[old] <= np.median(each[old])]
        guesser = Guesser.learn(forms.take(rare), shapes[rare], from_labels(labels[rare], self._clusters))
        extended, size = labels.copy(), max(1, _CELLS_AT_ONCE // centroids.shape[1])
        for some in np.split(new, range(size, len(new), size)):
            odds = guesser.guess(forms.take(some), shapes[some]) * nearness(profiles.take(some), centroids, each[some])
            extended[some] = odds.argmax(1)
        return extended

    def _with_pools(self, new: Sides, start: int, bounds: sp.csr_array, totals: Totals) -> Sides:
        if start + new.rows < self._shortlist.words:
            return new
        pools = self._counts(slice(self._shortlist.words, self._shortlist.items), bounds)
        return Sides.stack([new, profiles_of(pools, totals, self._settings.profile)])

    def _agglomerate(self, profiles: Sides, sizes: Float64s | None = None) -> tuple[Int64s, Float32s]:
        labels = agglomerate(profiles, self._clusters, self._settings.profile, self._settings.linkage, sizes)
        return labels, centroids_of(profiles, labels, self._clusters)

    def _attach(self, profiles: Sides, centroids: Float32s) -> sp.csr_array:
        """A word with no clustered neighbour gets an empty row."""
        size = max(1, _CELLS_AT_ONCE // centroids.shape[1])
        is_unused = centroids.sum(1) == 0

        def measure(start: int) -> Float32s:
            block = profiles.take(slice(start, start + size))
            rows = distances_to(block, centroids, self._settings.profile)
            rows[_is_empty(block)] = rows[:, is_unused] = np.inf
            return rows

        distances = list(self._mapper(measure, range(0, max(profiles.rows, 1), size)))
        soften = partial(fuzzy_memberships, smallest=min(map(smallest_distance, distances)), best=self._best)
        return sp.vstack(list(self._mapper(soften, distances)), format="csr")

    def _with_guesses(self, memberships: sp.csr_array) -> sp.csr_array:
        """Fill the empty rows from spelling."""
        is_empty = np.diff(memberships.indptr) == 0
        if not is_empty.any():
            return memberships
        shortlist, placed, empty = self._shortlist, np.flatnonzero(~is_empty), np.flatnonzero(is_empty)
        guesser = Guesser.learn(shortlist.forms.take(placed), shortlist.shapes[placed], memberships[placed])
        guesses = strongest(guesser.guess(shortlist.forms.take(empty), shortlist.shapes[empty]), self._best)
        return sp.vstack([memberships[placed], guesses], format="csr")[np.argsort(np.concatenate((placed, empty)))]


def _is_empty(profiles: Sides) -> Bools:
    return np.diff(profiles.left.indptr) + np.diff(profiles.right.indptr) == 0


def stage_ends(words: int, first: int, stages: int) -> list[int]:
    """The rank at which each stage ends: `first`, then evenly spaced in log rank up to all the words."""
    if stages == 1 or words <= first:
        return [words]
    return sorted({round(rank) for rank in np.geomspace(first, words, stages)})
