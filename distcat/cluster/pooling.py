"""Smaller heads for single runs: rare words tied by shape and suffix."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array
from distcat.cluster.shortlist import Shortlist
from distcat.text.spelling import SHAPES, suffixes

_LONGEST_SUFFIX = 3


def pool_shortlist(shortlist: Shortlist, words: int, support: float) -> tuple[Shortlist, Array]:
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
    return shortlist.merged(
        item_of, words, forms, shapes, np.bincount(item_of, shortlist.types).astype(np.int64)
    ), item_of
