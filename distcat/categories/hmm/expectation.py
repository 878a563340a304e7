"""The tagger's E-step, as the workers run it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from distcat.arrays import Float64s, Int32s, Int64s, Ints, take_rows
from distcat.categories.hmm import dense, lattice
from distcat.cluster.capitals import Ties
from distcat.learn.model import Batch
from distcat.store.location import Location
from distcat.text.repeats import Repeats
from distcat.text.sentences import Sentences

_BATCH_TOKENS = 50_000
_LONGEST_SENTENCE = 1000  # a longer one is learnt from in pieces, which bounds the memory for a batch


@dataclass(frozen=True)
class Candidates:
    """The categories that each item may take."""

    starts: Int64s
    categories: Int64s
    slots: Int32s  # where each candidate lies in the table of emissions


@dataclass(frozen=True)
class HmmExpectation:
    items: Ties
    classes: int
    candidates: Candidates | None  # None allows every category, and emissions are then (items, classes)
    sample_share: float
    repeats: Repeats

    def prepare(self, shard: Location) -> list[Batch]:
        return self.batches(self.repeats.read(shard, high=self.sample_share).compacted())

    def batches(self, sentences: Sentences) -> list[Batch]:
        return cut_batches(self.items.of(sentences.words)[sentences.ids], sentences.offsets)

    def expect(self, batch: Batch, probabilities: Mapping[str, Float64s], hard: bool, counts: dict[str, Int64s]) -> int:
        ids, offsets = batch
        emissions, transitions, width = probabilities["emissions"], probabilities["transitions"], self.classes + 1
        moved = counts["transitions"].reshape(-1, width)
        if self.candidates is None and not hard:
            return dense.expect(ids, offsets, emissions, transitions.reshape(-1, width), counts["emissions"], moved)
        slots: Int32s | slice = slice(None)
        if self.candidates is None:
            starts = np.arange(len(emissions) + 1) * self.classes
            categories = np.tile(np.arange(self.classes), len(emissions))
        else:
            starts, categories, slots = self.candidates.starts, self.candidates.categories, self.candidates.slots
        graph = lattice.Lattice.of(starts, categories, emissions.reshape(-1)[slots], transitions, width)
        emitted, transited, likelihood = (lattice.expect_best if hard else lattice.expect)(ids, offsets, graph)
        counts["emissions"].reshape(-1)[slots] += emitted[:-1]
        moved += transited
        return likelihood


def cut_batches(ids: Ints, offsets: Int64s) -> list[Batch]:
    """Batches of sentences of like length, none of them empty or very long."""
    long = np.flatnonzero(np.diff(offsets) > _LONGEST_SENTENCE)
    extra = [np.arange(offsets[row], offsets[row + 1], _LONGEST_SENTENCE) for row in long]
    offsets = np.unique(np.concatenate([offsets, *extra]))
    offsets, positions = take_rows(offsets, np.argsort(np.diff(offsets), kind="stable"))
    ids = ids[positions]
    cuts = np.unique(np.searchsorted(offsets, np.linspace(0, len(ids), -(-len(ids) // _BATCH_TOKENS) + 1)))
    return [(ids[offsets[a] : offsets[b]], offsets[a : b + 1] - offsets[a]) for a, b in pairwise(cuts)]
