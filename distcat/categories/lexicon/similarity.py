"""Comparing words by their contexts: the cosine between profiles of their left and right neighbours."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Ints, rows_of
from distcat.categories.lexicon.contexts import Contexts
from distcat.categories.stored import HEAD, CategoryFacts, stored_counts
from distcat.cluster.membership import from_labels
from distcat.cluster.profiles import Sides
from distcat.store.run import Version
from distcat.store.tables import read_arrays
from distcat.store.work import Step

_CONTEXT_WORDS = 1000
_DOUBT = 2  # a word seen n times is trusted by n / (n + this), or rare words would match by chance


class Profiles:
    """Those of the shortlist's words. A neighbour counts as its category and, if it is frequent, as itself too."""

    def __init__(self, version: Version) -> None:
        facts, shortlist = CategoryFacts.of(version), read_arrays(version.file(HEAD))
        self.words, self._classes, size = shortlist["words"], facts.classes, len(shortlist["words"])
        self.counts, self.categories = shortlist["counts"][:size], shortlist["categories"][:size]
        step = Step(version.run.work.folder / facts.contexts.step)
        self._cuts, self._added = stored_counts(version)[1], Contexts.added(version)
        self._contexts = Contexts(step, range(len(self._cuts) + 1), facts.stage_ends)

        bigrams = self._bigrams = read_arrays(step.arrays_file())["bigrams"]
        by_category = from_labels(np.append(shortlist["categories"], self._classes), self._classes + 1)
        by_word = sp.eye_array(bigrams.shape[0], min(size, _CONTEXT_WORDS))
        self._features = sp.hstack([by_category, by_word], format="csr")
        shares = np.append(shortlist["counts"], bigrams[[-1]].sum()) @ self._features / shortlist["counts"].sum()
        self._shares = np.tile(np.maximum(shares, 1e-15), 2)

    @cached_property
    def _profiles(self) -> sp.csr_array:
        return self._trusted(np.arange(len(self.words)))

    def _trusted(self, ranks: Ints) -> sp.csr_array:
        profiles = self._of(Sides(self._bigrams[:, ranks].T.tocsr(), self._bigrams[ranks]))
        profiles.data *= (self.counts / (self.counts + _DOUBT))[ranks][rows_of(profiles.indptr)]
        return profiles

    def _of(self, neighbours: Sides) -> sp.csr_array:
        """Rows of length one. Each entry is the log of how much oftener than by chance a context was seen, or 0."""
        profiles = sp.hstack(neighbours.over(self._features), format="csr")
        rows = rows_of(profiles.indptr)
        tokens = (neighbours.left.sum(axis=1) + neighbours.right.sum(axis=1)) / 2
        expected = tokens[rows] * self._shares[profiles.indices]
        profiles.data = np.maximum(np.log((profiles.data + 1) / (expected + 1)), 0)  # one sighting proves little
        profiles.data /= np.maximum(np.sqrt(np.bincount(rows, profiles.data**2))[rows], 1e-15)
        return profiles

    def similar(self, word: str, limit: int) -> dict[str, float]:
        """The shortlist's words that are most like a word of the lexicon."""
        rank, contexts = pc.index(self.words, word).as_py(), self._contexts
        band = self._added.read(0, 0) if self._added else None
        if band is None or pc.index(band.words, word).as_py() < 0:
            number = contexts.tail if rank < 0 else bisect_right(contexts.ends, rank)
            band = contexts.read(bisect_right(self._cuts, word), number)
        profile = self._of(band.neighbours.take(np.array([pc.index(band.words, word).as_py()])))
        scores = self._profiles @ profile.toarray()[0]
        nearest = [other for other in np.argsort(-scores, kind="stable")[: limit + 1] if other != rank]
        return {self.words[n].as_py(): round(float(scores[n]), 4) for n in nearest[:limit] if scores[n] > 0}

    def typical(self, limit: int, categories: Ints, wanted: Sequence[int]) -> list[list[str]]:
        """For each wanted category, the words that are most like its other words."""
        ranks = np.flatnonzero(np.isin(categories, wanted))
        profiles, categories = self._trusted(ranks), categories[ranks]
        sums = (from_labels(categories, max(wanted) + 1).T @ profiles).toarray()
        rows, weights = rows_of(profiles.indptr), profiles.data
        others = sums[categories[rows], profiles.indices] - weights
        order = np.argsort(-np.bincount(rows, weights * others, len(ranks)), kind="stable")
        return [self.words.take(ranks[order[categories[order] == own][:limit]]).to_pylist() for own in wanted]
