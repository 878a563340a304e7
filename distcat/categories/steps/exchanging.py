"""A class for every ranked word: workers propose moves for a slice of the words, and the driver sums the changes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Array, Bools, Float32s, Int32s, Int64s, Ints, rows_of
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.counting import Counted
from distcat.categories.steps.embedding import Vectors
from distcat.categories.steps.ranking import SLICES, Ranked
from distcat.categories.steps.shortlisting import Gathered
from distcat.categories.steps.staging import Staged
from distcat.categories.stored import CategoryFacts
from distcat.cluster import full_exchange as full
from distcat.cluster.full_exchange import Block, Frozen, Int8s, Moves, Table
from distcat.cluster.membership import best_of
from distcat.engines.base import BatchEngine, tracked
from distcat.job.job import Job
from distcat.progress import activity
from distcat.store.location import Location
from distcat.store.run import LEXICON, VECTORS, Version
from distcat.store.tables import Arrays, read_arrays, read_batches, write_arrays
from distcat.store.work import Step
from distcat.text.bigrams import BOUNDARY
from distcat.text.sentences import numbers

_INERTIA = 0.5  # nats a damped token that a word must gain to leave its class on a rerun
_COUNT_STEP = 1.1
_SETTLED = 0.06  # a sweep that moves no larger a share of the words is the last


@dataclass(frozen=True)
class Exchanged:
    step: Step  # names all the work so far
    ranked: Ranked
    labels: Int32s
    sums: Int64s  # of each class's vectors

    def of(self, words: pa.Array) -> Int32s:
        """Each word's class, or -1 if it has no rank."""
        return np.append(self.labels, np.int32(-1))[self.ranked.of(words)]

    def renumbered(self, number: Ints) -> "Exchanged":
        return replace(self, labels=number[self.labels].astype(np.int32), sums=self.sums[np.argsort(number)])


def _file(blocks: Step, number: int) -> Location:
    return blocks / f"block-{number:05}.parquet"


def _read(blocks: Step, number: int) -> Block:
    return Block(**read_arrays(_file(blocks, number)))


def _split(counted: Counted, ranked: Ranked, part: int) -> list[Ints]:
    """For each block the rows, columns and damped counts of its words' bigrams in this partition."""
    bigrams, size = counted.bigrams(part), len(ranked)
    left, right = (
        ranked.of(words, size) + numbers(pc.equal(words, BOUNDARY)) for words in (bigrams.rows, bigrams.columns)
    )
    left, right = left[rows_of(bigrams.matrix.indptr)], right[bigrams.matrix.indices]
    words, others = np.append(left, right), np.append(right, left + size + full.FIXED)
    counts = np.tile(full.damped(bigrams.matrix.data), 2)
    entries = np.stack((words // ranked.blocks, others, counts), dtype="i4" if counts.max(initial=0) < 2**31 else "i8")
    order, stretches = ranked.deal(words)
    return [entries.take(order[own], axis=1) for own in stretches]


def _merge(vectors: Vectors, blocks: Step, number: int, pieces: Iterable[Ints]) -> None:
    (rows, columns, counts), ranked = np.hstack(list(pieces)), vectors.ranked
    ranks = ranked.block(number)
    neighbours = sp.csr_array((counts.astype(np.int64), (rows, columns)), (len(ranks), 2 * (len(ranked) + full.FIXED)))
    block = Block(ranks, ranked.counts[ranks], full.quantised(vectors.read(number)), neighbours)
    write_arrays(_file(blocks, number), vars(block))


def _gather_blocks(job: Job, counted: Counted, vectors: Vectors) -> Step:
    step, ranked = job.step("neighbours", vectors.step), vectors.ranked

    def compute() -> int:
        split, merge = partial(_split, counted, ranked), partial(_merge, vectors, step)
        merged = job.engines.tables.shuffle(split, merge, counted.parts, ranked.blocks)
        return len(
            list(tracked("Gathering neighbours", merged, [len(ranked) / ranked.blocks] * ranked.blocks, "words"))
        )

    step.result(compute)
    return step


def _first_vectors(blocks: Step, number: int) -> Int8s:
    block = _read(blocks, number)
    return block.vectors[block.ranks < full.START_WORDS]


def _nearest(blocks: Step, centroids: Float32s, number: int) -> Int32s:
    return full.nearest(_read(blocks, number).vectors, centroids)


def _tally(blocks: Step, labels: Int32s, is_counted: Bools, classes: int, number: int) -> Table:
    return full.tally(_read(blocks, number), labels, is_counted, classes)


def _propose(blocks: Step, frozen: Frozen, weight: float, is_changed: Bools | None, number: int) -> Moves:
    """On a rerun only the words whose evidence has changed may move, and only for a clear gain."""
    if is_changed is None:
        return full.propose(_read(blocks, number), frozen, weight)
    return full.propose(_read(blocks, number).only(is_changed), frozen, weight, _INERTIA)


def _change(blocks: Step, old: Int32s, new: Int32s, classes: int, number: int) -> Table:
    block, has_moved = _read(blocks, number), old != new
    before, after = (full.tally(block, labels, has_moved, classes) for labels in (old, new))
    return Table(after.pairs - before.pairs, after.sums - before.sums)


def _add(one: Table, other: Table) -> Table:
    return Table(one.pairs + other.pairs, one.sums + other.sums)


@dataclass(frozen=True)
class _Exchange:
    """Its state is the labels, with the fixed ones, and their table."""

    engine: BatchEngine
    blocks: Step
    ranked: Ranked
    classes: int

    def afresh(self, staged: sp.csr_array | None, seed: int) -> Arrays:
        ranked = self.ranked
        vectors = np.concatenate(list(self.engine.map(partial(_first_vectors, self.blocks), range(ranked.blocks))))
        vectors, counts = vectors[ranked.by_rank(len(vectors))], ranked.counts[: len(vectors)]
        labels = full.first_labels(vectors, counts, staged, self.classes, seed)
        sums = full.class_sums(vectors, np.sqrt(counts), labels, self.classes)
        return self._completed(np.pad(labels, (0, len(ranked) - len(labels)), constant_values=-1), sums)

    def again(self, labels: Int32s) -> Arrays:
        return self._completed(labels, self._state(labels)["sums"])

    def _completed(self, labels: Int32s, sums: Int64s) -> Arrays:
        """Each word without a label joins its nearest centroid."""
        found = self.engine.map(partial(_nearest, self.blocks, full.centroids_of(sums)), range(self.ranked.blocks))
        return self._state(np.where(labels < 0, np.concatenate(list(found))[self.ranked.by_rank(len(labels))], labels))

    def _state(self, labels: Int32s) -> Arrays:
        classes = self.classes
        labels = np.append(np.where(labels < 0, classes, labels), classes + np.arange(full.FIXED)).astype(np.int32)
        task = partial(_tally, self.blocks, labels, labels < classes, classes)
        return {"labels": labels} | reduce(_add, self.engine.map(task, range(self.ranked.blocks)))._asdict()

    def sweep(self, state: Arrays, is_changed: Bools | None) -> Arrays:
        """Two maps for each slice, since the change in the table depends on which neighbours move too."""
        labels, table = state["labels"], Table(state["pairs"], state["sums"])
        weight = full.vector_weight(int(self.ranked.counts.sum()))
        for first in range(SLICES):
            own = range(first, self.ranked.blocks, SLICES)
            proposed = self.engine.map(
                partial(_propose, self.blocks, Frozen.of(table, labels), weight, is_changed), own
            )
            moves = Moves(*map(np.concatenate, zip(*proposed, strict=True)))
            old, labels = labels, full.admit(moves, labels, table)
            table = reduce(_add, self.engine.map(partial(_change, self.blocks, old, labels, self.classes), own), table)
        return {"labels": labels} | table._asdict()


def _inherited(parent: Version, ranked: Ranked) -> tuple[Int32s, Bools]:
    """The parent's category of each word, or -1, and whether its count has changed.

    Counts are compared on a fixed scale, so that a word that grows a little every night also has its turn. A top-up
    gives none, so they are those of the last whole run, which its vectors keep.
    """
    labels, counts = np.full(len(ranked), -1, np.int32), np.zeros(len(ranked))
    columns: dict[str, dict[str, Array]] = {LEXICON: {"category": labels}}
    columns.setdefault(VECTORS if CategoryFacts.of(parent).topped_up else LEXICON, {})["count"] = counts
    for file, wanted in columns.items():
        for rows in read_batches(parent.verified(file), ["word", *wanted]):
            is_ranked = (ranks := ranked.of(rows["word"])) >= 0
            for column, values in wanted.items():
                values[ranks[is_ranked]] = numbers(rows[column])[is_ranked]
    before, now = (np.floor(np.log1p(own) / np.log(_COUNT_STEP)) for own in (counts, ranked.true_counts))
    return labels, before != now


def exchange_all(
    job: Job, counted: Counted, gathered: Gathered, staged: Staged, vectors: Vectors, settings: CategorySettings
) -> Exchanged:
    """With a checkpoint after each sweep. A rerun starts from the parent's categories, and keeps their numbers."""
    ranked, parent = vectors.ranked, gathered.carried
    exchange = _Exchange(job.engines.tables, _gather_blocks(job, counted, vectors), ranked, settings.classes)
    sweeps = 1 if parent else settings.cluster.sweeps
    inherited, is_changed = _inherited(parent, ranked) if parent else (None, None)
    step = job.step("exchange", exchange.blocks, staged.step, settings.classes, sweeps)

    def start() -> Arrays:
        if staged.memberships is None:
            return exchange.afresh(None, settings.seed)
        # Both go by falling count, and differ only in where they end.
        memberships = staged.memberships[: min(len(ranked), gathered.shortlist.words)]
        if inherited is not None:
            new = np.pad(best_of(memberships), (0, len(ranked) - memberships.shape[0]), constant_values=-1)
            return exchange.again(np.where(inherited < 0, new, inherited))
        return exchange.afresh(memberships, settings.seed)

    with activity("Exchange", sweeps * len(ranked), "words") as progress:
        state = step.arrays(start, "_sweep-0")
        for number in range(1, sweeps + 1):
            old, state = state["labels"], step.arrays(partial(exchange.sweep, state, is_changed), f"_sweep-{number}")
            progress(len(ranked))
            if np.mean(old != state["labels"]) <= _SETTLED:
                break
    return Exchanged(step, ranked, state["labels"][: -full.FIXED], state["sums"])
