"""Every word's neighbours as items, partition by partition, and the bounded shortlist that the driver holds."""

from collections.abc import Iterable
from dataclasses import fields
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.categories.lexicon.contexts import Contexts
from distcat.categories.settings import HeadSettings
from distcat.categories.steps.counting import Counted
from distcat.cluster.items import Items, choose_items, item_candidates
from distcat.cluster.profiles import Sides
from distcat.cluster.shortlist import Shortlist
from distcat.engines.base import tracked
from distcat.job.job import Job
from distcat.store.tables import Arrays, write_arrays
from distcat.store.work import Step
from distcat.text.bigrams import BOUNDARY, Counts, add_counts, gathering
from distcat.text.sentences import STRING, in_order, numbers, text

_SHORTLIST_BLOCKS = 4  # the shortlist's rows are dealt out in turn, and each block keeps its share of the cap


def _candidates(counted: Counted, limit: int, required: pa.Array, part: int) -> pa.Table:
    return item_candidates(counted.vocabulary(part), limit, required)


def find_items(job: Job, counted: Counted, limit: int, required: list[str]) -> tuple[Step, Items]:
    step, needed = job.step("items", counted.step, limit, required), pa.array(required, STRING)

    def compute() -> Arrays:
        candidates = job.engines.tables.map(partial(_candidates, counted, limit, needed), counted.parts)
        return vars(choose_items(candidates, limit, needed))

    return step, Items(**step.arrays(compute))


def _split(counted: Counted, items: Items, part: int) -> list[Any]:
    """For each partition its words' contexts, and then for each block of the shortlist its bigrams."""
    bigrams, size = counted.bigrams(part), len(items) + 1
    columns, rank = in_order(bigrams.columns)
    matrix, own = bigrams.matrix, items.of(bigrams.rows)
    matrix.indices = rank[matrix.indices]
    right = matrix @ gathering(items.of(columns), size).T.tocsr()
    by_item = gathering(own, size)
    lefts = Counts(columns, None, (by_item @ matrix).T.tocsr()).split(pa.array(counted.cuts, STRING))
    pieces: list[Any] = [(left, (own, right) if other == part else None) for other, left in enumerate(lefts)]
    return pieces + [by_item[block::_SHORTLIST_BLOCKS] @ right for block in range(_SHORTLIST_BLOCKS)]


def _merge(contexts: Contexts, words: int, size: int, cap: int, part: int, pieces: Iterable[Any]) -> Any:
    if part not in contexts.parts:
        own_words = len(range(part - len(contexts.parts), words, _SHORTLIST_BLOCKS))
        return _shortlist_block(pieces, cap // _SHORTLIST_BLOCKS, own_words)
    found: list[Any] = []

    def lefts() -> Iterable[Counts]:
        for left, own in pieces:
            found.extend(own or ())
            yield left

    left, (own, right) = add_counts(lefts()), found
    bands, counts = np.searchsorted(contexts.ends, own, side="right"), right.sum(axis=1)
    is_word = numbers(pc.not_equal(left.rows, text(BOUNDARY)))  # one that a top-up brought may fit no item

    def write(band: int) -> None:
        rows = np.flatnonzero((bands == band) & is_word)
        sides = Sides(left.matrix, right).take(rows)
        if band == contexts.tail:  # scored in floating point, where the order of the terms matters
            sides = Sides(*(side.sorted_indices() for side in sides))
        stored = {"words": left.rows.take(rows), "items": own[rows], "counts": counts[rows]}
        write_arrays(contexts.file(part, band), stored | sides._asdict())

    list(contexts.step.folder.overlap(write, range(contexts.tail + 1)))
    return gathering(own, size + 1) @ np.stack((counts, np.ones_like(counts)), 1)


def _shortlist_block(pieces: Iterable[sp.csr_array], cap: int, words: int) -> sp.csr_array:
    """The sum, without its rarest pairs if there are too many. Its first rows are those of single words."""
    remaining = iter(pieces)
    block = next(remaining)
    for piece in remaining:
        block = block + piece
        # A word's row comes whole from one piece, so those of its pairs that are too rare already can go.
        if len(whole := block.data[: block.indptr[words]]) > 2 * cap:
            whole[whole < np.partition(whole, -cap - 1)[-cap - 1]] = 0
            block.eliminate_zeros()
    if block.nnz > cap:
        least = np.partition(block.data, -cap - 1)[-cap - 1]
        block.sort_indices()
        tied = np.flatnonzero(block.data == least)
        room = cap - np.count_nonzero(block.data > least)
        kept = tied[np.linspace(0, len(tied) - 1, room).astype(int)]  # spread over all the rows
        block.data[block.data <= least] = 0
        block.data[kept] = least
        block.eliminate_zeros()
    return block.sorted_indices()


def gather_contexts(
    job: Job, counted: Counted, items_step: Step, items: Items, ends: list[int], settings: HeadSettings
) -> tuple[Contexts, Shortlist]:
    contexts = Contexts(step := job.step("contexts", items_step, ends, settings), counted.parts, ends)

    def compute() -> Arrays:
        split, parts = partial(_split, counted, items), len(counted.parts)
        merge = partial(_merge, contexts, len(items.words), len(items), settings.bigrams)
        merged = job.engines.tables.shuffle(split, merge, counted.parts, parts + _SHORTLIST_BLOCKS)
        results = tracked(
            "Gathering contexts", merged, [counted.pairs / parts] * parts + [0] * _SHORTLIST_BLOCKS, "pairs"
        )
        counts, types = np.array(sum(next(results) for _ in range(parts)))[:-1].T.copy()
        dealt = chain.from_iterable(
            range(block, len(items) + 1, _SHORTLIST_BLOCKS) for block in range(_SHORTLIST_BLOCKS)
        )
        bigrams = sp.vstack(list(results), format="csr")[np.argsort(list(dealt))]
        shortlist = Shortlist(len(items.words), *items.spelling(), counts, types, bigrams)
        return {field.name: getattr(shortlist, field.name) for field in fields(shortlist)}

    return contexts, Shortlist(**step.arrays(compute))
