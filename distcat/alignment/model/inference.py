"""Posteriors over links in both directions, and the E-step that counts them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from distcat.alignment.model import chain
from distcat.alignment.model.batches import Batch, batches_of
from distcat.alignment.model.support import DIRECTIONS, PairIndex, Support, Vocabulary, look_up
from distcat.arrays import Float64s, Int32s, Int64s, Ints
from distcat.compiled import kernel
from distcat.learn.model import UNIT
from distcat.store.location import Location
from distcat.text.shards import read_shard

# Each direction has three tables: "forward.words", "forward.null" and, in the HMM, "forward.jumps".
Tables = Mapping[str, Float64s]

# The bare product of the two posteriors settles on its first guesses too soon.
_AGREEMENT_POWER = 0.7
_NEGLIGIBLE = (0.5 / UNIT) ** (1 / _AGREEMENT_POWER)
_LEAST_EMISSION = 1e-30


class Posterior(NamedTuple):
    links: Float64s  # for each cell
    unlinked: Float64s  # for each generated word
    likelihood: int


@dataclass(frozen=True)
class Inference:
    vocabularies: tuple[Vocabulary, Vocabulary]
    index: PairIndex
    contexts: list[Int32s]  # for each side, each word's row of the jump table
    null: float
    agreement: bool = False

    @classmethod
    def of(cls, support: Support, null: float, jump_words: int = 0, agreement: bool = False) -> "Inference":
        contexts = [vocabulary.contexts(jump_words) for vocabulary in support.vocabularies]
        return cls(support.vocabularies, support.index, contexts, null, agreement)

    def jump_shape(self, direction: int) -> tuple[int, int, int]:
        return int(self.contexts[1 - direction].max()) + 1, int(self.contexts[direction].max()) + 1, chain.BUCKETS

    def emissions(self, batch: Batch, tables: Tables) -> tuple[Int32s, Float64s]:
        """The translation table's row and the probability, both (2 directions, cells)."""
        rows, emissions = look_up(self.index, *batch[1:], batch.cell_offsets[-1])
        for direction, name in enumerate(DIRECTIONS):
            emissions[direction] *= tables[f"{name}.words"].take(rows[direction])
        return rows, emissions

    def posterior(
        self,
        batch: Batch,
        direction: int,
        emissions: Float64s,
        tables: Tables,
        counts: Mapping[str, Int64s] | None = None,
        hard: bool = False,
    ) -> Posterior:
        """The HMM's, if the tables have jumps; else Model 1's. Jumps are added to `counts`, if given."""
        name, given, generated = DIRECTIONS[direction], direction, 1 - direction
        lattice = chain.Lattice(
            (1 - self.null) * emissions + _LEAST_EMISSION,
            self.null * tables[f"{name}.null"][batch.ids[generated]] + _LEAST_EMISSION,
            batch.offsets[given],
            batch.offsets[generated],
            self.contexts[given][batch.ids[given]],
            self.contexts[generated][batch.ids[generated]],
            bool(direction),
        )
        links, unlinked = np.zeros(len(emissions)), np.zeros(len(lattice.nulls))
        if (jumps := tables.get(f"{name}.jumps")) is None:
            return Posterior(links, unlinked, chain.model1(lattice, hard, links, unlinked))
        shape, run = self.jump_shape(direction), chain.viterbi if hard else chain.forward_backward
        jump_counts = counts[f"{name}.jumps"].reshape(shape) if counts else np.zeros((0, 0, 0), np.int64)
        return Posterior(links, unlinked, run(lattice, jumps.reshape(shape), links, unlinked, jump_counts))

    def prepare(self, shard: Location) -> list[tuple[Ints, ...]]:
        source, target = read_shard(shard).values()
        ids = self.vocabularies[0].ids_of(source.words), self.vocabularies[1].ids_of(target.words)
        return [batch.renumbered(ids) for batch in batches_of((source, target))]

    def expect(self, batch: Batch, probabilities: Tables, hard: bool, counts: dict[str, Int64s]) -> int:
        rows, emissions = self.emissions(batch, probabilities)
        forward, reverse = posteriors = [
            self.posterior(batch, direction, emissions[direction], probabilities, counts, hard) for direction in (0, 1)
        ]
        agreed = _agree(forward.links, reverse.links) if self.agreement else None
        for direction, (name, own) in enumerate(zip(DIRECTIONS, posteriors, strict=True)):
            _add_counts(counts[f"{name}.words"], rows[direction], own.links if agreed is None else agreed)
            _add_counts(counts[f"{name}.null"], batch.ids[1 - direction], own.unlinked)
        return forward.likelihood + reverse.likelihood


@kernel
def _agree(forward: Float64s, reverse: Float64s) -> Float64s:
    agreed = np.zeros(len(forward))
    for cell in range(len(forward)):
        product = forward[cell] * reverse[cell]
        if not product < _NEGLIGIBLE:  # a NaN must get through, to be noticed
            agreed[cell] = product**_AGREEMENT_POWER
    return agreed


@kernel
def _add_counts(counts: Int64s, rows: Int32s, posteriors: Float64s) -> None:
    """Each is rounded by itself, so the sums are the same however the text is cut."""
    for k in range(len(rows)):
        amount = int(posteriors[k] * UNIT + 0.5)
        if amount:
            counts[rows[k]] += amount
