"""Items: the frequent words, and pools that stand for all the others. There are few, however large the corpus."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int32s, Int64s, UInt8s
from distcat.text.sentences import BY_FREQUENCY, STRING, numbers, places_among
from distcat.text.spelling import EndingIndex, endings, shapes
from distcat.text.strings import hash_words

_SAMPLE_WORDS = 40_000
_LONGEST_SUFFIX = 3
_LEAST_POOL_WORDS = 20


@dataclass(frozen=True)
class Items:
    words: pa.Array  # by falling count
    pools: pa.Array  # as `endings` writes them; the first also takes any word that fits no pool
    sample: pa.Array  # words of the whole vocabulary, chosen by hash

    def __len__(self) -> int:
        return len(self.words) + len(self.pools)

    def of(self, words: pa.Array) -> Int32s:
        """Each word's item. The boundary comes after all the items, as does a new word if none is a pool."""
        items = places_among(words, self.words)
        items[numbers(pc.binary_length(words)) == 0] = len(self)
        others = words.filter(items < 0)
        pools = EndingIndex(self.pools, _LONGEST_SUFFIX)(pc.utf8_lower(others), shapes(others))
        items[items < 0] = len(self.words) + np.maximum(pools, 0)
        return items

    def spelling(self) -> tuple[pa.Array, UInt8s]:
        """Each item's lower-case form or suffix, and its shape."""
        forms = pa.concat_arrays([pc.utf8_lower(self.words), pc.utf8_slice_codeunits(self.pools, 1)])
        flags = np.array([ord(pool[0]) - ord("a") for pool in self.pools.to_pylist()], np.uint8)
        return forms, np.concatenate((shapes(self.words), flags))


def item_candidates(vocabulary: pa.Table, limit: int, required: pa.Array) -> pa.Table:
    """The rows that `choose_items` can need. Those of several such tables are those of all their rows."""
    words, counts = vocabulary["word"].combine_chunks(), numbers(vocabulary["count"])
    is_kept = numbers(pc.is_in(words, required))
    is_kept[_sampled(words)] = True
    # Partitions are in word order, so a stable sort breaks ties as the final one will.
    is_kept[np.argsort(-counts, kind="stable")[: limit + 1]] = True
    return vocabulary.filter(is_kept)


def _sampled(words: pa.Array) -> Int64s:
    if len(words) <= _SAMPLE_WORDS:
        return np.arange(len(words))
    return np.sort(np.argpartition(hash_words(words), _SAMPLE_WORDS)[:_SAMPLE_WORDS])


def choose_items(candidates: Iterable[pa.Table], limit: int, required: pa.Array) -> Items:
    """Up to `limit` frequent words, any of the required that occur, and pools for the rest. Input is in word order."""
    table = reduce(lambda kept, more: item_candidates(pa.concat_tables([kept, more]), limit, required), candidates)
    table = table.cast(pa.schema({"word": STRING, "count": pa.int64()})).combine_chunks()
    sample = table["word"].chunk(0).take(_sampled(table["word"].chunk(0)))
    table = table.sort_by(BY_FREQUENCY)
    words, counts = table["word"].combine_chunks(), numbers(table["count"])
    size = min(limit, len(words))
    if size < len(words) and (above_tie := int((counts > counts[size]).sum())) >= limit // 3:
        size = above_tie  # a cut through equally frequent words would favour the start of the alphabet
    is_listed = (np.arange(len(words)) < size) | numbers(pc.is_in(words, required))
    shortlist, others = words.filter(is_listed), words.filter(~is_listed)
    sampled = others.filter(pc.is_in(others, sample))
    return Items(shortlist, _choose_pools(sampled if len(sampled) else others), sample)


def _choose_pools(words: pa.Array) -> pa.Array:
    """Endings that many of the words share, the most used first."""
    forms, flags = pc.utf8_lower(words), shapes(words)
    shared = []
    for length in range(_LONGEST_SUFFIX + 1):
        counted = pc.value_counts(endings(forms, flags, length))
        shared.append(counted.field(0).filter(numbers(counted.field(1)) >= (_LEAST_POOL_WORDS if length else 1)))
    keys = pc.unique(pa.concat_arrays(shared))
    uses = np.bincount(EndingIndex(keys, _LONGEST_SUFFIX)(forms, flags), minlength=len(keys))
    return keys.take(np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)])
