"""The tasks that find the vocabularies and the co-occurring pairs, shard by shard and partition by partition."""

from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp

from distcat.alignment.model.support import Vocabulary
from distcat.arrays import Float64s, Int32s, rows_of
from distcat.store.location import Location
from distcat.text.bigrams import Counts, add_counts
from distcat.text.shards import read_shard

Vocabularies = tuple[Vocabulary, Vocabulary]
ScoredPairs = tuple[Int32s, Float64s]  # as in Support.pairs, and how strongly each is associated


def count_words(shard: Location) -> Counts:
    """A column for each side."""
    sides = zip(read_shard(shard).values(), ((1, 0), (0, 1)), strict=True)
    parts = [(side.words, np.outer(np.bincount(side.ids), column)) for side, column in sides]
    return add_counts(Counts(words, None, sp.csr_array(counts)) for words, counts in parts)


def vocabularies_of(parts: Iterable[Counts]) -> Vocabularies:
    total = add_counts(parts)
    source, target = (Vocabulary(total.rows.filter(side > 0), side[side > 0]) for side in total.matrix.toarray().T)
    return source, target


def split_pairs(vocabularies: Vocabularies, partitions: int, shard: Location) -> list[sp.csr_array]:
    """In how many sentence pairs each two words meet. Source words are dealt out to the partitions in turn."""
    incidence = []
    for vocabulary, side in zip(vocabularies, read_shard(shard).values(), strict=True):
        places = rows_of(side.offsets).astype(np.int32), vocabulary.ids_of(side.words)[side.ids]
        has = sp.csr_array((np.ones(len(side.ids), bool), places), (len(side), vocabulary.size))
        incidence.append(has.astype(np.int64))
    sentences_of_source = incidence[0].T.tocsr()
    return [sentences_of_source[partition::partitions] @ incidence[1] for partition in range(partitions)]


def merge_pairs(
    vocabularies: Vocabularies, partitions: int, most: int, partition: int, pieces: Iterable[sp.csr_array]
) -> ScoredPairs:
    remaining = iter(pieces)
    meetings = sum(remaining, next(remaining))
    pairs = np.stack([rows_of(meetings.indptr) * partitions + partition, meetings.indices], dtype=np.int32)
    # The Dice coefficient alone would rank two words that met once above most true pairs.
    counts = vocabularies[0].counts[pairs[0]] + vocabularies[1].counts[pairs[1]]
    return _strongest([(pairs, meetings.data.astype(np.float64) ** 2 / counts)], most)


def strongest_pairs(parts: Iterable[ScoredPairs], most: int) -> Int32s:
    """Sorted by source, then target. The choice does not depend on how the pairs were partitioned."""
    held: list[ScoredPairs] = []
    for part in parts:
        held.append(part)
        if sum(len(scores) for _, scores in held) > 2 * most:
            held = [_strongest(held, most)]
    pairs = _strongest(held, most)[0]
    keys = np.sort(pairs[0].astype(np.int64) << 32 | pairs[1])
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], dtype=np.int32)


def _strongest(parts: list[ScoredPairs], most: int) -> ScoredPairs:
    pairs, scores = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    if len(scores) <= most:
        return pairs, scores
    least = np.partition(scores, -most)[-most]
    above, tied = np.flatnonzero(scores > least), np.flatnonzero(scores == least)
    kept = np.concatenate([above, tied[np.lexsort(pairs[:, tied])][: most - len(above)]])
    return pairs[:, kept], scores[kept]
