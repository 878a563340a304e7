"""Sentences that recur too often, known by their hashes, and reading shards without their excess copies."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from distcat.arrays import Int64s, UInt64s
from distcat.store.location import Location
from distcat.store.work import digest
from distcat.text.sentences import Sentences
from distcat.text.shards import read_shard, write_shard
from distcat.text.strings import hash_sentences

ENDS_SHARE = 1 / 64
_LEAST_TOKENS = 1_000_000  # a smaller shard is as quick to read as its ends


def home_of(shard: Location) -> int:
    """A number for the shard, or for its ends, wherever its run folder lies."""
    return int(digest(shard.parent.name, shard.name.replace("ends", "shard"))[:15], 16)


def ends_beside(shard: Location) -> Location:
    return shard.parent / shard.name.replace("shard", "ends")


def write_ends(sentences: Sentences, shard: Location) -> bool:
    """Copy a large shard's sentences of the lowest and highest hashes, which stand for it in any small sample."""
    if len(sentences.ids) < _LEAST_TOKENS:
        return False
    places = hash_sentences(sentences) / 2.0**64
    ends = sentences.take(np.flatnonzero((places <= ENDS_SHARE) | (places >= 1 - ENDS_SHARE)))
    write_shard(ends_beside(shard), {"words": ends.compacted()})
    return True


class Tally(NamedTuple):
    """A row for each distinct sentence. Its home is one of the shards that hold it."""

    hashes: UInt64s  # sorted
    counts: Int64s
    homes: Int64s

    @classmethod
    def of(cls, shard: Location) -> "Tally":
        sentences = read_shard(shard)["words"]
        hashes, counts = np.unique(hash_sentences(sentences)[sentences.lengths > 0], return_counts=True)
        return cls(hashes, counts, np.full(len(hashes), home_of(shard)))

    @classmethod
    def sum(cls, *parts: "Tally") -> "Tally":
        hashes, counts, homes = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(hashes)
        hashes, starts = np.unique(hashes[order], return_index=True)
        return cls(hashes, np.add.reduceat(counts[order], starts), np.minimum.reduceat(homes[order], starts))

    def take(self, rows: Int64s) -> "Tally":
        return Tally(self.hashes[rows], self.counts[rows], self.homes[rows])

    def split(self, partitions: int) -> list["Tally"]:
        """By even ranges of the hashes."""
        cuts = np.searchsorted(self.hashes / 2.0**64, np.arange(1, partitions) / partitions)
        return [self.take(rows) for rows in np.split(np.arange(len(self.hashes)), cuts)]

    def heaviest(self, copies: int, limit: int) -> "Tally":
        """Up to `limit` of those that occur more than `copies` times."""
        rows = np.flatnonzero(self.counts > copies)
        return self.take(np.sort(rows[np.argsort(-self.counts[rows], kind="stable")[:limit]]))


@dataclass(frozen=True)
class Repeats:
    """Each heavy sentence is read `copies` times in its home and never elsewhere, however the shards are cut."""

    copies: int = 0
    heavy: Tally = field(default_factory=partial(Tally, np.zeros(0, np.uint64), *np.zeros((2, 0), np.int64)))

    def __len__(self) -> int:
        return len(self.heavy.hashes)

    def read(self, shard: Location, low: float = 0, high: float = 1) -> Sentences:
        """The shard's sentences as evidence, in no set order. A sample is a range of their hashes, from 0 to 1."""
        sentences = read_shard(shard)["words"]
        if not self and high - low >= 1:
            return sentences
        hashes = hash_sentences(sentences)
        rows = np.flatnonzero((hashes / 2.0**64 >= low) & (hashes / 2.0**64 <= high))
        if self:
            others, own, _ = self._find(hashes[rows], shard)
            rows = rows[np.append(others, own.repeat(self.copies))]
        return sentences.take(rows)

    def excess(self, shard: Location) -> tuple[Sentences, Int64s]:
        """The sentences whose home it is, and how many copies of each the corpus has too many."""
        sentences = read_shard(shard)["words"]
        _, own, counts = self._find(hash_sentences(sentences), shard)
        return sentences.take(own).compacted(), counts - self.copies

    def _find(self, hashes: UInt64s, shard: Location) -> tuple[Int64s, Int64s, Int64s]:
        """The rows that are not heavy, a row for each sentence that is at home here, and the counts of those."""
        places = np.minimum(np.searchsorted(self.heavy.hashes, hashes), len(self) - 1)
        is_heavy = self.heavy.hashes[places] == hashes
        at_home = np.flatnonzero(is_heavy & (self.heavy.homes[places] == home_of(shard)))
        places, firsts = np.unique(places[at_home], return_index=True)
        return np.flatnonzero(~is_heavy), at_home[firsts], self.heavy.counts[places]
