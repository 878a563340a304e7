"""Choosing the candidate words: one pass over the shards for each length."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.arrays import Int64s
from distcat.engines.base import BatchEngine
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.settings import WordSettings
from distcat.segmentation.symbols import read_symbols
from distcat.store.location import Location
from distcat.text.sentences import STRING

_MOST_PARTITIONS = 61
Tally = tuple[Int64s, Int64s]  # distinct keys, and their counts


def find_substrings(engine: BatchEngine, shards: Sequence[Location], settings: WordSettings) -> Substrings:
    """Every symbol, and of each length the most frequent strings whose shorter parts were all kept."""
    symbols: Counter[str] = Counter()
    for counted in engine.map(_count_symbols, shards):
        symbols.update(counted)
    alphabet = sorted(symbols)
    each, counts = np.arange(len(alphabet), dtype=np.int32), np.array([symbols[one] for one in alphabet])
    substrings = Substrings(pa.array(alphabet, STRING), np.full_like(each, -1), each, counts)
    partitions = min(len(shards), _MOST_PARTITIONS)
    for length in range(2, settings.longest + 1):
        split, merge = partial(_count_longer, substrings, length, partitions), partial(_merge, settings.per_length)
        keys, counts = _most_frequent(engine.shuffle(split, merge, shards, partitions), settings.per_length + 1)
        # Strings that tie with the first one left out go with it: their spelling is no reason to keep some.
        kept = counts > (counts[-1] if len(counts) > settings.per_length else 0)
        if not kept.any():
            break
        substrings = substrings.extended(keys[kept], counts[kept])
    return substrings


def _count_symbols(shard: Location) -> dict[str, int]:
    lines = read_symbols(shard)
    return dict(zip(lines.words.to_pylist(), np.bincount(lines.ids).tolist(), strict=True))


def _count_longer(substrings: Substrings, length: int, partitions: int, shard: Location) -> list[Tally]:
    keys, counts = np.unique(substrings.extensions(read_symbols(shard), length), return_counts=True)
    homes = keys % partitions
    return [(keys[homes == partition], counts[homes == partition]) for partition in range(partitions)]


def _merge(most: int, _: int, tallies: Iterable[Tally]) -> Tally:
    all_keys, all_counts = map(np.concatenate, zip(*tallies, strict=True))
    keys, places = np.unique(all_keys, return_inverse=True)
    return _most_frequent([(keys, np.bincount(places, all_counts).astype(np.int64))], most + 1)


def _most_frequent(tallies: Iterable[Tally], most: int) -> Tally:
    keys, counts = map(np.concatenate, zip(*tallies, strict=True))
    order = np.argsort(-counts)[:most]
    return keys[order], counts[order]
