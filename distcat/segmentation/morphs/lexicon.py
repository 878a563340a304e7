"""The list of morphs."""

import numpy as np
import pyarrow as pa

from distcat.arrays import Int64s, offsets_of, rows_of
from distcat.segmentation.morphs.model.lattice import KINDS
from distcat.segmentation.morphs.splitting import Split
from distcat.text.sentences import grouped, numbers

_EXAMPLES = 5


def lexicon_of(split: Split, counts: Int64s) -> pa.Table:
    """The words are distinct, and the commonest come first."""
    spelt, words = split.morphs.dictionary_encode(), rows_of(split.offsets)
    keys, entries = np.unique(numbers(spelt.indices).astype(np.int64) * len(KINDS) + split.kinds, return_inverse=True)
    np.add.at(tokens := np.zeros(len(keys), np.int64), entries, counts[words])
    owners, users = np.divmod(np.unique(entries * len(counts) + words), max(len(counts), 1))
    sizes = np.bincount(owners, minlength=len(keys))
    shown = users[np.arange(len(users)) - offsets_of(sizes)[owners] < _EXAMPLES]
    examples = grouped(split.marked().take(shown), offsets_of(np.minimum(sizes, _EXAMPLES)))
    columns = {
        "morph": spelt.dictionary.take(keys // len(KINDS)).cast(pa.string()),
        "kind": pa.array(KINDS).take(keys % len(KINDS)),
        "count": tokens,
        "words": sizes,
        "examples": examples.cast(pa.list_(pa.string())),
    }
    return pa.table(columns).sort_by([("morph", "ascending"), ("kind", "ascending")])
