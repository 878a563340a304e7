"""A tagger as it is stored: all that it needs besides the lexicon."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s, Float64s, Ints, offsets_of
from distcat.categories.hmm.features import Template, apply_template, indicator
from distcat.cluster.guesser import Guesser
from distcat.text.sentences import STRING, numbers
from distcat.text.spelling import shapes

_PRIOR_WORDS = 4.0
_MOST_CELLS = 1_000_000


def memberships_of(lexicon: pa.Table, classes: int) -> sp.csr_array:
    """A lexicon's memberships as a matrix, word by category."""
    lists = lexicon["memberships"].combine_chunks()
    categories, shares = map(numbers, lists.flatten().flatten())
    offsets = offsets_of(numbers(pc.list_value_length(lists)))
    return sp.csr_array((shares, categories, offsets), (len(lists), classes))


@dataclass(frozen=True)
class StoredTagger:
    text: dict[str, Any]  # the TextSettings
    transitions: Float64s  # (histories, classes + 1), with the boundary last
    tokens: Float64s  # expected tokens of each category
    singletons: Float64s  # how many of those are words seen once, which estimates how many will be unseen
    endings: pa.Array
    ending_table: Float32s  # (endings + 1, classes)
    templates: list[str]  # the user's own
    features: pa.Array  # theirs
    feature_table: Float32s  # (features, classes): the log of what each multiplies a guess by

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self.endings, self.ending_table)

    def emissions(self, shares: Float64s, categories: Ints) -> Float64s:
        """From p(category | word) to p(word | category), but for the word's count, which every category shares."""
        return shares / np.maximum(self.tokens[categories], 0.01)

    def guess(self, words: pa.Array, templates: Mapping[str, Template]) -> Float64s:
        """Probabilities for unseen words from their spelling, (words, classes)."""
        guesses = self._guesser.guess(pc.utf8_lower(words), shapes(words))
        evidence = np.zeros(guesses.shape)
        for name, template in templates.items():
            fired, names = indicator(apply_template(name, template, words), len(words))
            known = pc.index_in(names, self.features)
            evidence += fired[:, numbers(known.is_valid())] @ self.feature_table[numbers(known.drop_null())]
        guesses = guesses * np.exp(evidence - evidence.max(1, keepdims=True))
        return guesses / guesses.sum(1, keepdims=True)


def learn_guessing(words: pa.Array, memberships: sp.csr_array, templates: Mapping[str, Template]) -> dict[str, Any]:
    """The fields of a StoredTagger that guess, from a sample of rare words."""
    guesser, classes = Guesser.learn(pc.utf8_lower(words), shapes(words), memberships), memberships.shape[1]
    expected = guesser.guess(pc.utf8_lower(words), shapes(words)) if templates else None
    features, tables = [pa.array([], STRING)], [np.zeros((0, classes), np.float32)]
    for name, template in templates.items():
        fired, names = indicator(apply_template(name, template, words), len(words))
        kept = np.argsort(-fired.sum(axis=0), kind="stable")[: _MOST_CELLS // classes]
        # Found against expected, so that a feature adds only what the endings did not already tell.
        prior, having = _PRIOR_WORDS * guesser.table[-1], fired[:, kept].T
        ratios = ((having @ memberships).toarray() + prior) / (having @ expected + prior)
        features.append(names.take(kept))
        tables.append(np.log(ratios).astype(np.float32))
    return {
        "endings": guesser.endings,
        "ending_table": guesser.table,
        "templates": list(templates),
        "features": pa.concat_arrays(features),
        "feature_table": np.concatenate(tables),
    }
