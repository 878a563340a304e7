"""A finished tagger as a model for the trainers, in which only some new words have weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Bools, Float64s, rows_of
from distcat.categories.hmm.expectation import Candidates, HmmExpectation
from distcat.categories.hmm.features import Spelt, Template, feature_matrix
from distcat.categories.hmm.stored import StoredTagger
from distcat.cluster.capitals import Ties
from distcat.cluster.items import Items
from distcat.learn.distribution import Distribution
from distcat.learn.model import Model
from distcat.text.repeats import Repeats
from distcat.text.spelling import shapes

_PENALTY = 1.0  # on words that are mostly seen once, so it does not grow with the text


@dataclass(frozen=True)
class Newcomers(Model):
    """Its one table is p(category | word)."""

    expectation: HmmExpectation
    memberships: sp.csr_array  # the start
    tagger: StoredTagger

    @classmethod
    def of(
        cls,
        tagger: StoredTagger,
        words: pa.Array,
        start: sp.csr_array,
        is_new: Bools,
        names: tuple[str, ...],
        templates: Mapping[str, Template],
    ) -> "Newcomers":
        """`start` has a row for each word of the text. `names` are those of the feature templates."""
        classes, new = start.shape[1], words.filter(is_new)
        by_word = feature_matrix(Spelt(new, pc.utf8_lower(new), shapes(new)), names, templates)
        by_word.resize((len(new) + 1, by_word.shape[1]))  # an empty row for the old words
        features = by_word[np.where(is_new, np.cumsum(is_new) - 1, len(new))[rows_of(start.indptr)]]
        pairs = features.indices.astype(np.int64) * classes + start.indices[rows_of(features.indptr)]
        used, columns = np.unique(pairs, return_inverse=True)
        features = sp.csr_array((features.data, columns, features.indptr), (start.nnz, len(used)))
        table = Distribution(start.indptr, features, _PENALTY, base=np.log(start.data))
        candidates = Candidates(start.indptr, start.indices, np.arange(start.nnz, dtype=np.int32))
        expectation = HmmExpectation(Ties.none(Items(words, words[:0], words[:0])), classes, candidates, 1, Repeats())
        return cls({"emissions": table}, {"emissions": np.zeros(len(used))}, expectation, start, tagger)

    def probabilities(self, weights: Mapping[str, Float64s]) -> dict[str, Float64s]:
        emissions = self.tagger.emissions(self.learnt(weights).data, self.memberships.indices)
        return {"emissions": emissions, "transitions": self.tagger.transitions.ravel()}

    def learnt(self, weights: Mapping[str, Float64s]) -> sp.csr_array:
        shares, start = self.distributions["emissions"].probabilities(weights["emissions"]), self.memberships
        return sp.csr_array((shares, start.indices, start.indptr), start.shape)
