"""The shortlist: the bounded summary of a corpus that clustering works on."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.text.bigrams import gathering


@dataclass(frozen=True)
class Shortlist:
    """Items are the most frequent words, by falling count, and then pools of all the other words.

    A pool holds the words that share a shape and a suffix. A small corpus has no pools.
    """

    words: int  # how many items are words
    forms: pa.Array  # a word in lower case, or a pool's suffix
    shapes: Array
    counts: Array  # tokens
    types: Array  # distinct words: 1 unless the item is a pool
    bigrams: sp.csr_array  # int64, left item by right item; the last row and column are the sentence boundary

    @property
    def items(self) -> int:
        return len(self.counts)

    def merged(self, item_of: Array, words: int, forms: pa.Array, shapes: Array, types: Array) -> "Shortlist":
        """A shortlist of fewer items, each with the summed counts of the old items that `item_of` sends to it."""
        old, size = self.bigrams, len(forms) + 1
        with_boundary = np.append(item_of, len(forms)).astype(np.int32)
        renamed = sp.csr_array((old.data, with_boundary[old.indices], old.indptr), (self.items + 1, size))
        counts = np.bincount(item_of, self.counts).astype(np.int64)
        return Shortlist(words, forms, shapes, counts, types, gathering(with_boundary, size) @ renamed)
