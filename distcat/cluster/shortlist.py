"""The shortlist: the bounded summary of a corpus that clustering works on, and smaller ones for single runs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Int64s, Ints, UInt8s
from distcat.text.bigrams import gathering
from distcat.text.spelling import SHAPES, suffixes

_LONGEST_SUFFIX = 3
_SCANT_TOKENS, _AMPLE_TOKENS = 2e6, 30e6


def ampleness(tokens: float) -> float:
    """From 0 for a corpus the size of a treebank to 1 for one whose frequent words' neighbours are known exactly."""
    return float(np.interp(np.log(max(tokens, 1)), np.log([_SCANT_TOKENS, _AMPLE_TOKENS]), [0, 1]))


@dataclass(frozen=True)
class Shortlist:
    """Items are the most frequent words, by falling count, and then pools of all the other words.

    A pool holds the words that share a shape and a suffix. A small corpus has no pools.
    """

    words: int  # how many items are words
    forms: pa.Array  # a word in lower case, or a pool's suffix
    shapes: UInt8s
    counts: Int64s  # tokens
    types: Int64s  # distinct words: 1 unless the item is a pool
    bigrams: sp.csr_array  # int64, left item by right item; the last row and column are the sentence boundary

    @property
    def items(self) -> int:
        return len(self.counts)

    def merged(self, item_of: Ints, words: int, forms: pa.Array, shapes: UInt8s, types: Int64s) -> "Shortlist":
        """A shortlist of fewer items, each with the summed counts of the old items that `item_of` sends to it."""
        old, size = self.bigrams, len(forms) + 1
        with_boundary = np.append(item_of, len(forms)).astype(np.int32)
        renamed = sp.csr_array((old.data, with_boundary[old.indices], old.indptr), (self.items + 1, size))
        counts = np.bincount(item_of, self.counts).astype(np.int64)
        return Shortlist(words, forms, shapes, counts, types, gathering(with_boundary, size) @ renamed)


def pool_shortlist(shortlist: Shortlist, words: int, support: float) -> tuple[Shortlist, Int64s]:
    """Keep the first `words` words, and tie the rest by the longest suffix that `support` of their tokens share.

    Returns the smaller shortlist, and the new item of each old one.
    """
    if words >= shortlist.words:
        return shortlist, np.arange(shortlist.items)
    forms, shapes, counts = shortlist.forms[words:], shortlist.shapes[words:], shortlist.counts[words:]
    keys = np.full(len(counts), -1)
    endings: list[pa.Array] = []
    for length in range(_LONGEST_SUFFIX, -1, -1):
        encoded = suffixes(forms, length).dictionary_encode()
        key = (encoded.indices.to_numpy().astype(np.int64) + sum(map(len, endings))) * SHAPES + shapes
        chosen = (keys < 0) & ((np.bincount(key, counts)[key] >= support) | (length == 0))
        keys[chosen] = key[chosen]
        endings.append(encoded.dictionary)
    pools, pool_of = np.unique(keys, return_inverse=True)
    item_of = np.concatenate((np.arange(words), words + pool_of))
    forms = pa.concat_arrays([shortlist.forms[:words], pc.take(pa.concat_arrays(endings), pools // SHAPES)])
    shapes = np.concatenate((shortlist.shapes[:words], (pools % SHAPES).astype(shortlist.shapes.dtype)))
    types = np.bincount(item_of, shortlist.types).astype(np.int64)
    return shortlist.merged(item_of, words, forms, shapes, types), item_of
