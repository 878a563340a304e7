"""Choosing the word pairs to list: an earlier model aligns all the text, and the links that it might make are added."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from distcat.alignment.model.batches import batches_of
from distcat.alignment.model.inference import Inference, Tables, add_unlinked, agreed, in_units
from distcat.alignment.model.support import Support, Vocabularies, by_side, halves, keys_of, pairs_of
from distcat.arrays import Bools, Float32s, Float64s, Int32s, Int64s, offsets_of
from distcat.engines.base import BatchEngine, tracked
from distcat.job.sharding import spread
from distcat.learn.model import UNIT
from distcat.store.location import Location

_BITS = 11  # of a link, beside its pair in one number, so that a plain sort groups them
_LINKS_AT_ONCE = 1 << 19
_SURE_ENOUGH = 0.1  # a link that counts however frequent its words are
_WORTH_POWER = 0.6


class Linked(NamedTuple):
    """Word pairs in order, with the sums of their links and of those links' squares, in UNITs."""

    keys: Int64s
    counts: Int64s
    squares: Int64s

    def take(self, rows: Bools | Int64s) -> "Linked":
        return Linked(*(column[rows] for column in self))

    def reduced(self) -> "Linked":
        starts = np.flatnonzero(np.diff(self.keys, prepend=-1))
        return Linked(self.keys[starts], *(np.add.reduceat(column, starts) for column in self[1:]))

    @classmethod
    def none(cls, keys: Int64s | None = None) -> "Linked":
        keys = np.zeros(0, np.int64) if keys is None else keys
        return cls(keys, 0 * keys, 0 * keys)

    @classmethod
    def sum(cls, parts: Iterable["Linked"]) -> "Linked":
        """A few at a time, so that memory follows the result and not the number of parts."""
        held = [cls.none()]
        for part in parts:
            held.append(part)
            if sum(len(one.keys) for one in held[1:]) > max(_LINKS_AT_ONCE, len(held[0].keys)):
                held = [_merged(held)]
        return _merged(held)


def _merged(parts: list[Linked]) -> Linked:
    if len(parts := [part for part in parts if len(part.keys)] or parts[:1]) == 1:
        return parts[0]
    order = np.argsort(np.concatenate([part.keys for part in parts]), kind="stable")  # which merges sorted runs
    return Linked(*(np.concatenate(column)[order] for column in zip(*parts, strict=True))).reduced()


# The words' tallies lie flat: their links, then their null links, as null tables, and then the uses of any jumps.
_Piece = tuple[Linked, Int64s]


@dataclass(frozen=True)
class Listing:
    guide: Inference
    tables: Tables  # the guide's
    vocabularies: Vocabularies
    stand_ins: Sequence[Int32s]  # for each side, the guide's id for each word
    least: float  # what a pair of words that are seen once needs; more frequent words need more

    def _rarity(self, sources: Int32s, targets: Int32s) -> Float32s:
        return np.minimum(self.vocabularies[0].seen.take(sources), self.vocabularies[1].seen.take(targets))

    def _worth(self, linked: Linked) -> Float64s:
        return linked.counts / UNIT / self._rarity(*pairs_of(linked.keys)) ** _WORTH_POWER

    @property
    def _lengths(self) -> dict[str, int]:
        words = sum(side.size for side in self.vocabularies)
        return {"links": words, "null": words} | {
            name: len(one) for name, one in self.tables.items() if "jumps" in name
        }

    def _named(self, tallies: Int64s) -> dict[str, Int64s]:
        return dict(zip(self._lengths, np.split(tallies, offsets_of(list(self._lengths.values()))[1:-1]), strict=True))

    def _links(self, shard: Location, tallies: dict[str, Int64s]) -> Iterable[Linked]:
        guide, sizes = self.guide, (self.vocabularies[0].size, self.vocabularies[1].size)
        block = guide.text.read(shard)
        ids = [vocabulary.ids_of(side.words) for vocabulary, side in zip(self.vocabularies, block, strict=True)]
        waiting: list[Int64s] = []

        def summed() -> Linked:
            packed = np.sort(np.concatenate(waiting))
            waiting.clear()
            links = packed & (1 << _BITS) - 1
            found = Linked(packed >> _BITS, links * (UNIT >> _BITS), links * links * (UNIT >> 2 * _BITS)).reduced()
            return found._replace(keys=keys_of(*np.divmod(found.keys, sizes[1])))

        for batch in (as_read.renumbered(ids) for as_read in batches_of(block)):
            emissions = guide.emissions(guided := batch.renumbered(self.stand_ins), self.tables).values
            both = [guide.posterior(guided, d, emissions[d], self.tables, tallies) for d in (0, 1)]
            add_unlinked(batch, both, by_side(tallies["null"], sizes))
            _, sources, targets, links = agreed(batch, both)
            kept = links >= np.minimum(self.least * np.sqrt(self._rarity(sources, targets)), _SURE_ENOUGH)
            amounts = np.minimum(links * (1 << _BITS), (1 << _BITS) - 1).astype(np.int64)  # rounded down
            waiting.append(((sources.astype(np.int64) * sizes[1] + targets) << _BITS | amounts)[kept])
            for own, words in zip(by_side(tallies["links"], sizes), (sources, targets), strict=True):
                np.add.at(own, words, in_units(links))
            if sum(map(len, waiting)) > _LINKS_AT_ONCE:
                yield summed()
        if waiting:
            yield summed()

    def split(self, partitions: int, shards: Sequence[Location]) -> list[_Piece]:
        """Source words are dealt out to the partitions in turn, and so are the tallies."""
        tallies = np.zeros(sum(self._lengths.values()), np.int64)
        linked = Linked.sum(part for shard in shards for part in self._links(shard, self._named(tallies)))
        owners = (linked.keys >> 32) % partitions
        return [(linked.take(owners == own), tallies[own::partitions].copy()) for own in range(partitions)]

    def merge(self, most: int, partition: int, pieces: Iterable[_Piece]) -> _Piece:
        tallies: list[Int64s] = []

        def links() -> Iterable[Linked]:
            for linked, own in pieces:
                tallies[:] = [sum(tallies, own)]
                yield linked

        return self.best([Linked.sum(links())], most), tallies[0]

    def best(self, parts: list[Linked], most: int) -> Linked:
        """Ties go by the words, so that the choice does not depend on how the pairs were partitioned."""
        worth = self._worth(linked := Linked.sum(parts))
        kept = worth >= self.least
        if np.count_nonzero(kept) > most:
            kept = worth > (bar := np.partition(worth, -most)[-most])
            kept[np.flatnonzero(worth == bar)[: most - np.count_nonzero(kept)]] = True
        return linked.take(kept)

    def run(
        self, engine: BatchEngine, groups: Sequence[Sequence[Location]], sentences: int, most: int
    ) -> tuple[Linked, dict[str, Int64s]]:
        """The pairs that are worth most, and the words' tallies."""
        partitions = spread(sum(map(len, groups)))
        tallies, held = np.zeros(sum(self._lengths.values()), np.int64), []
        merged = engine.shuffle(partial(self.split, partitions), partial(self.merge, most), groups, partitions)
        for own, (linked, part) in enumerate(
            tracked("Pairing", merged, [sentences / partitions] * partitions, "sentences")
        ):
            tallies[own::partitions] = part
            held.append(linked)
            if sum(len(one.keys) for one in held) > 1.5 * most:
                held = [self.best(held, most)]
        return self.best(held, most), self._named(tallies)


def counts_of(support: Support, linked: Linked, links: Int64s) -> Float32s:
    """In the layout of the translation table, whose pairs include those given. `links` are the words' own."""
    counts, rows = np.zeros(support.rows, np.float32), np.searchsorted(keys_of(*support.pairs), linked.keys)
    for side, (listed, unlisted) in enumerate(halves(counts, support.sizes)):
        listed[rows] = linked[1 + side] / UNIT
        of_pairs = np.bincount(support.pairs[side, rows], linked.counts, len(unlisted))
        unlisted[:] = np.maximum(by_side(links, support.sizes)[side] - of_pairs, 0) / UNIT
    return counts
