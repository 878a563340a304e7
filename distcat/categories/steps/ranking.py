"""The ranked words: those that get a vector, and a part in the exchange over every word."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import pyarrow as pa

from distcat.arrays import Int32s, Int64s, Ints
from distcat.categories.steps.counting import Counted
from distcat.cluster.vectors import LEAST_COUNT
from distcat.job.job import Job
from distcat.job.sharding import spread
from distcat.store.tables import Arrays
from distcat.store.work import Step
from distcat.text.sentences import BY_FREQUENCY, in_order, numbers
from distcat.text.strings import search_sorted

SLICES = 8  # a round of exchange moves the words of one
_LEAST_WORDS = 1000  # a tiny corpus has rarer words ranked too
_MOST_WORDS = 2_000_000  # the driver holds a word, a count and a label for each
_PAIRS_A_BLOCK = 2_000_000  # while they are few


@dataclass(frozen=True)
class Ranked:
    """The words seen a few times, by falling count, dealt out in turn to blocks. No result depends on how many."""

    step: Step
    blocks: int  # a multiple of the slices, so that a block lies in one
    ordered: pa.Array  # in code point order, so that no task need build a table of them
    places: Int32s  # of each rank's word among those
    ranks: Int32s  # the inverse
    counts: Int64s  # by rank
    true_counts: Int64s  # with every copy of a sentence

    def __len__(self) -> int:
        return len(self.counts)

    def words(self, ranks: Ints | slice) -> pa.Array:
        return self.ordered.take(self.places[ranks])

    def of(self, words: pa.Array, missing: int = -1) -> Int32s:
        places, found = search_sorted(self.ordered, words)
        return np.where(found, self.ranks.take(places, mode="clip"), np.int32(missing))

    def block(self, number: int) -> Int64s:
        return np.arange(number, len(self), self.blocks)

    def deal(self, ranks: Ints) -> tuple[Int64s, list[slice]]:
        """The order that groups these by block, and each block's stretch of it. The unranked are in none."""
        blocks = np.where(ranks < len(self), ranks % self.blocks, self.blocks).astype(np.min_scalar_type(self.blocks))
        ends = np.cumsum(np.bincount(blocks, minlength=self.blocks))[: self.blocks]
        return np.argsort(blocks, kind="stable"), list(map(slice, [0, *ends], ends))

    def by_rank(self, size: int) -> Int64s:
        """The order that sorts the blocks' rows for so many ranks, once they are stacked."""
        return np.argsort(np.argsort(np.arange(size) % self.blocks, kind="stable"))


def _most_frequent(*tables: pa.Table) -> pa.Table:
    table = pa.concat_tables(tables)
    counts = numbers(table["count"])
    least = np.sort(counts)[-_LEAST_WORDS:].min(initial=LEAST_COUNT)
    size = np.clip(np.count_nonzero(counts >= LEAST_COUNT), _LEAST_WORDS, _MOST_WORDS)
    return table.filter(counts >= least).sort_by(BY_FREQUENCY)[:size]


def _most_frequent_of_all(tables: Iterable[pa.Table]) -> pa.Table:
    """The driver sorts only when enough has gathered, and once it has its fill it takes no rarer word."""
    kept, least = [], 0
    for table in tables:
        kept.append(table.filter(numbers(table["count"]) >= least))
        if sum(map(len, kept)) > 1.5 * _MOST_WORDS:
            kept = [_most_frequent(*kept)]
            least = kept[0]["count"][-1].as_py() if len(kept[0]) == _MOST_WORDS else 0
    return _most_frequent(*kept)


def _candidates(counted: Counted, part: int) -> pa.Table:
    table = counted.true_vocabulary(part)
    return _most_frequent(
        pa.table({"word": table["word"], "count": counted.evidence(part, table), "true": table["count"]})
    )


def rank_words(job: Job, counted: Counted) -> Ranked:
    step = job.step("ranks", counted.step, LEAST_COUNT)

    def compute() -> Arrays:
        table = _most_frequent_of_all(job.engines.tables.map(partial(_candidates, counted), counted.parts))
        ordered, places = in_order(table["word"].combine_chunks())
        ranks = np.argsort(places).astype(np.int32)
        counts = {"counts": numbers(table["count"]), "true_counts": numbers(table["true"])}
        return {"ordered": ordered, "places": places, "ranks": ranks} | counts

    return Ranked(step, SLICES * ceil(spread(counted.pairs / _PAIRS_A_BLOCK) / SLICES), **step.arrays(compute))
