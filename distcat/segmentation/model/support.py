"""Choosing the candidate words: one pass over the shards for each length."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.arrays import Array, Bools, Int32s, Int64s
from distcat.compiled import kernel
from distcat.engines.base import BatchEngine
from distcat.segmentation.model.substrings import Lattice, Substrings
from distcat.segmentation.settings import WordSettings
from distcat.segmentation.symbols import read_symbols
from distcat.store.location import Location
from distcat.text.sentences import STRING, Sentences

NO_WORDS = Sentences.of([])
_MOST_PARTITIONS = 61
_NEW_WORD_NATS = 30  # a word that occurs once has no more symbols than carry so much, on average
Tally = tuple[Int64s, Int64s]  # distinct keys, and their counts


def find_substrings(
    engine: BatchEngine,
    shards: Sequence[Location],
    settings: WordSettings,
    listed: Sentences = NO_WORDS,
    is_sparing: bool = False,
) -> Substrings:
    """Every symbol, and of each length the most frequent strings whose shorter parts were all kept.

    The parts of the `listed` words are kept too, and count as seen once if they would not be. With `is_sparing`, a long
    string must recur.
    """
    symbols: Counter[str] = Counter()
    for counted in engine.map(_count_symbols, shards):
        symbols.update(counted)
    longest_new = round(_NEW_WORD_NATS / max(entropy(np.array(sorted(symbols.values()))), 1))
    alphabet = sorted({*symbols, *listed.words.to_pylist()})
    each, counts = np.arange(len(alphabet), dtype=np.int32), np.array([symbols[one] or 1 for one in alphabet])
    substrings = Substrings(pa.array(alphabet, STRING), np.full_like(each, -1), each, counts)
    partitions = min(len(shards), _MOST_PARTITIONS)
    for length in range(2, settings.most_symbols + 1):
        split, merge = partial(_count_longer, substrings, length, partitions), partial(_merge, settings.per_length)
        keys, counts = _most_frequent(engine.shuffle(split, merge, shards, partitions), settings.per_length + 1)
        # Strings that tie with the first one left out go with it: their spelling is no reason to keep some.
        kept = counts > (counts[-1] if len(counts) > settings.per_length else is_sparing and length > longest_new)
        added = np.setdiff1d(substrings.extensions(listed, length), keys[kept]) if len(listed) else keys[:0]
        if not (kept.any() or len(added)):
            break
        substrings = substrings.extended(np.append(keys[kept], added), np.append(counts[kept], np.ones_like(added)))
    return substrings


def entropy(counts: Array) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def count_at_edges(engine: BatchEngine, shards: Sequence[Location], substrings: Substrings, is_mark: Bools) -> Int64s:
    """Four rows: how often each substring occurs, follows an edge, precedes one, and does both.

    An edge is an end of a line or a punctuation mark.
    """
    counts = np.zeros((4, len(substrings)), np.int64)
    for some in engine.map(partial(_count_at_edges, substrings, is_mark), shards):
        counts += some
    return counts


def _count_at_edges(substrings: Substrings, is_mark: Bools, shard: Location) -> Int32s:
    lines, counts = read_symbols(shard), np.zeros((len(substrings), 4), np.int32)
    _add_edges(substrings.lattice(lines), is_mark[substrings.encode(lines)], counts)
    return counts.T


@kernel
def _add_edges(lattice: Lattice, is_mark: Bools, counts: Int32s) -> None:
    lines, fans, edges = lattice
    edge = 0
    for line in range(len(lines) - 1):
        for start in range(lines[line], lines[line + 1]):
            opens = start == lines[line] or is_mark[start - 1]
            for end in range(start + 1, start + 1 + int(fans[start])):
                closes, row = end == lines[line + 1] or is_mark[end], edges[edge]
                counts[row, 0] += 1
                counts[row, 1] += opens
                counts[row, 2] += closes
                counts[row, 3] += opens and closes
                edge += 1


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
    order = np.argsort(-counts)[:most] if len(counts) >= most else slice(None)
    return keys[order], counts[order]
