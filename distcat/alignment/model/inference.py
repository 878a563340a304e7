"""Posteriors over links in both directions, and the E-step that counts them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from distcat.alignment.model import chain
from distcat.alignment.model.batches import Batch, Text, batches_of
from distcat.alignment.model.index import PairIndex, look_up, outer
from distcat.alignment.model.jumps import Factors, Shape
from distcat.alignment.model.support import DIRECTIONS, Contexts, Support, Vocabularies, by_side, halves
from distcat.arrays import Float32s, Floats, Int32s, Int64s, Ints
from distcat.compiled import kernel
from distcat.learn.model import UNIT, Slices
from distcat.store.location import Location

# "words", "null" and, in the HMM, "forward.jumps" and "reverse.jumps". Support says how the first two are laid out.
Tables = Mapping[str, Floats]

# The bare product of the two posteriors settles on its first guesses too soon.
_AGREEMENT_POWER = np.float32(0.7)
_NEGLIGIBLE = np.float32(1e-3 ** (1 / _AGREEMENT_POWER))
_UNCOUNTED = Factors.of(np.zeros(0, np.int64), (0, 0))


class Emissions(NamedTuple):
    values: Float32s  # (2 directions, cells)
    cells: Int32s  # those whose pair is listed, in order
    rows: Int32s  # their pairs


class Posterior(NamedTuple):
    links: Float32s  # for each cell
    unlinked: Float32s  # for each generated word
    likelihood: int


class Found(NamedTuple):
    """The cells that are worth counting, in order."""

    cells: Int32s
    sources: Int32s
    targets: Int32s
    links: Float32s


@dataclass(frozen=True)
class Inference:
    vocabularies: Vocabularies
    index: PairIndex
    bases: list[Float32s]  # for each side, how its words share the probability of unlisted pairs
    contexts: list[Int32s]  # for each side, each word's row of the jumps' factors
    context_counts: list[int]
    null: float
    agreement: bool = False  # if so, the counts of the reverse direction's pairs are the sums of the links' squares
    fixed: Tables = field(default_factory=dict)  # tables that are not trained
    text: Text = field(default_factory=Text)

    @classmethod
    def of(cls, support: Support, contexts: Sequence[Contexts], null: float, power: float) -> "Inference":
        sides, index = support.vocabularies, PairIndex.of(support.pairs, support.sizes[0])
        numbers = [own.numbers(side) for own, side in zip(contexts, sides, strict=True)]
        return cls(sides, index, [side.shares(power) for side in sides], numbers, [own.size for own in contexts], null)

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.bases[0]), len(self.bases[1])

    def jump_shape(self, direction: int) -> Shape:
        return self.context_counts[1 - direction], self.context_counts[direction]

    def _listed(self, batch: Batch) -> tuple[Int32s, Int32s]:
        cells, rows = (np.empty(batch.cell_offsets[-1], np.int32) for _ in range(2))
        count = look_up(self.index, *batch[1:], cells, rows)
        return cells[:count], rows[:count]

    def emissions(self, batch: Batch, tables: Tables) -> Emissions:
        values = np.empty((2, batch.cell_offsets[-1]), np.float32)
        listed = self._listed(batch)
        places, pairs = (own.astype(np.intp) for own in listed)
        for direction, (of_pairs, of_words) in enumerate(halves(tables["words"], self.sizes)):
            factors = [(of_words if side == direction else self.bases[side]).take(batch.ids[side]) for side in (0, 1)]
            sources, targets = (side.astype(np.float32, copy=False) for side in factors)
            outer(sources, batch.source_offsets, targets, batch.target_offsets, values[direction])
            values[direction][places] = of_pairs.take(pairs)
        return Emissions(values, *listed)

    def posterior(
        self,
        batch: Batch,
        direction: int,
        emissions: Float32s,
        tables: Tables,
        counts: Mapping[str, Int64s] | None = None,
        hard: bool = False,
    ) -> Posterior:
        """The HMM's, if the tables have jumps; else Model 1's. Jumps are added to `counts`, if it has them."""
        name, given, generated = f"{DIRECTIONS[direction]}.jumps", direction, 1 - direction
        nulls = by_side(tables["null"], self.sizes)[generated].take(batch.ids[generated])
        lattice = chain.Lattice(
            emissions,
            (nulls * (self.null / (1 - self.null))).astype(np.float32, copy=False),
            batch.offsets[given],
            batch.offsets[generated],
            self.contexts[given].take(batch.ids[given]),
            self.contexts[generated].take(batch.ids[generated]),
            bool(direction),
        )
        found = np.zeros(len(emissions), np.float32), np.zeros(len(nulls), np.float32)
        if (flat := tables.get(name, self.fixed.get(name))) is None:
            return Posterior(*found, chain.model1(lattice, hard, *found))
        jumps = Factors.of(flat.astype(np.float32, copy=False), shape := self.jump_shape(direction))
        uses = Factors.of(counts[name], shape) if counts and name in counts else _UNCOUNTED
        if hard:
            return Posterior(*found, chain.viterbi(lattice, jumps, *found, uses))
        return Posterior(*found, chain.forward_backward(lattice, jumps, *found, uses, chain.scratch_for(lattice)))

    def batches(self, shard: Location) -> Iterator[Batch]:
        source, target = self.text.read(shard)
        ids = self.vocabularies[0].ids_of(source.words), self.vocabularies[1].ids_of(target.words)
        return (batch.renumbered(ids) for batch in batches_of((source, target)))

    def sliced(self, shards: Sequence[Location]) -> tuple["Inference", Slices]:
        """With only the pairs that meet in these shards."""
        pairs = self.index.pairs()
        is_used = np.zeros(pairs.shape[1], bool)
        for batch in (batch for shard in shards for batch in self.batches(shard)):
            is_used[self._listed(batch)[1]] = True
        rows = np.concatenate([part for size in self.sizes for part in (is_used, np.ones(size, bool))])
        return replace(self, index=PairIndex.of(pairs.compress(is_used, axis=1), self.sizes[0])), {"words": rows}

    def prepare(self, shard: Location) -> list[tuple[Ints, ...]]:
        return list(self.batches(shard))

    def expect(self, batch: Batch, probabilities: Tables, hard: bool, counts: dict[str, Int64s]) -> int:
        emissions = self.emissions(batch, probabilities)
        both = [self.posterior(batch, d, emissions.values[d], probabilities, counts, hard) for d in (0, 1)]
        add_unlinked(batch, both, by_side(counts["null"], self.sizes))
        (forward, of_sources), (reverse, of_targets) = halves(counts["words"], self.sizes)
        listed, nowhere = emissions[1:], forward[:0]
        if self.agreement:
            _add_links(agreed(batch, both), *listed, forward, reverse, of_sources, of_targets)
        else:
            _add_links(_every(batch, both[0].links), *listed, forward, nowhere, of_sources, nowhere)
            _add_links(_every(batch, both[1].links), *listed, reverse, nowhere, nowhere, of_targets)
        return both[0].likelihood + both[1].likelihood


def in_units(amounts: Floats) -> Int64s:
    """Each is rounded by itself, so the sums are the same however the text is cut."""
    return (amounts * np.float32(UNIT) + np.float32(0.5)).astype(np.int64)


def add_unlinked(batch: Batch, both: Sequence[Posterior], counts: Sequence[Int64s]) -> None:
    for side in (0, 1):
        np.add.at(counts[side], batch.ids[side], in_units(both[1 - side].unlinked))


def agreed(batch: Batch, both: Sequence[Posterior]) -> Found:
    """The links that both directions believe in."""
    return _above(batch, both[0].links * both[1].links, _NEGLIGIBLE, _AGREEMENT_POWER)


def _every(batch: Batch, links: Float32s) -> Found:
    return _above(batch, links, np.float32(0.5 / UNIT), np.float32(1))


def _above(batch: Batch, links: Float32s, least: np.float32, power: np.float32) -> Found:
    cells = np.flatnonzero(~(links < least)).astype(np.int32)  # a NaN must get through, to be noticed
    found = Found(cells, np.empty_like(cells), np.empty_like(cells), links[cells])
    _describe(*batch[1:], found, power)
    return found


@kernel
def _describe(
    sources: Int32s, source_offsets: Int64s, targets: Int32s, target_offsets: Int64s, found: Found, power: np.float32
) -> None:
    k, start = 0, 0
    for pair in range(len(source_offsets) - 1):
        first, length = target_offsets[pair], target_offsets[pair + 1] - target_offsets[pair]
        for i in range(source_offsets[pair], source_offsets[pair + 1]):
            while k < len(found.cells) and found.cells[k] < start + length:
                found.sources[k], found.targets[k] = sources[i], targets[first + found.cells[k] - start]
                found.links[k] **= power
                k += 1
            start += length


@kernel
def _add_links(
    found: Found, cells: Int32s, rows: Int32s, counts: Int64s, squares: Int64s, of_sources: Int64s, of_targets: Int64s
) -> None:
    """To the listed pairs, or else to the words. What is empty is not counted."""
    listed = 0
    for k in range(len(found.cells)):
        link = np.float64(found.links[k])
        amount = int(link * UNIT + 0.5)
        while listed < len(cells) and cells[np.uint64(listed)] < found.cells[k]:
            listed += 1
        if listed < len(cells) and cells[listed] == found.cells[k]:
            counts[rows[listed]] += amount
            if len(squares):
                squares[rows[listed]] += int(link * link * UNIT + 0.5)
        else:
            if len(of_sources):
                of_sources[found.sources[k]] += amount
            if len(of_targets):
                of_targets[found.targets[k]] += amount
