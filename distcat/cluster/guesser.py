"""Guessing a word's category from its spelling alone, by what rare words with the same ending turned out to be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s, UInt8s
from distcat.text.sentences import numbers
from distcat.text.spelling import EndingIndex, endings

_LONGEST_SUFFIX = 4
_LEAST_WORDS = 3
_PRIOR_WORDS = 4.0  # how many words' worth of trust an ending puts in the next shorter one
_MOST_CELLS = 400_000  # for each suffix length


@dataclass(frozen=True)
class Guesser:
    endings: pa.Array
    table: Float32s  # probabilities, (endings + 1, classes); the last row is for any word

    @classmethod
    def learn(cls, forms: pa.Array, flags: UInt8s, memberships: sp.csr_array) -> "Guesser":
        classes = memberships.shape[1]
        overall = memberships.sum(axis=0) + 0.01
        table = (overall / overall.sum())[None].astype(np.float32)
        shorter = np.zeros(len(forms), np.intp)  # each word's row so far
        keys = []
        for length in range(_LONGEST_SUFFIX + 1):
            words = np.flatnonzero(numbers(pc.utf8_length(forms)) >= length)
            encoded = endings(forms.take(words), flags[words], length).dictionary_encode()
            ids = numbers(encoded.indices)
            support = np.bincount(ids)
            kept = np.argsort(-support, kind="stable")[: min((support >= _LEAST_WORDS).sum(), _MOST_CELLS // classes)]
            members = sp.csr_array((np.ones(len(ids)), (ids, words)), (len(support), len(forms)))[kept]
            prior = table[shorter[members.indices[members.indptr[:-1]]]]
            rows = ((members @ memberships).toarray() + _PRIOR_WORDS * prior) / (support[kept, None] + _PRIOR_WORDS)
            shorter[members.indices] = len(table) + np.repeat(np.arange(len(kept)), support[kept])
            table = np.concatenate((table, rows.astype(np.float32)))
            keys.append(encoded.dictionary.take(kept))
        return cls(pa.concat_arrays(keys), np.roll(table, -1, axis=0))

    @cached_property
    def _index(self) -> EndingIndex:
        return EndingIndex(self.endings, _LONGEST_SUFFIX)

    def guess(self, forms: pa.Array, flags: UInt8s) -> Float32s:
        """Probabilities for lower-case forms, (forms, classes)."""
        return self.table[self._index(forms, flags)]
