"""Shards with their own bigram counts, and the corpus's vocabulary and bigram tables."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import ClassVar

import numpy as np
import pyarrow as pa

from distcat.arrays import Int64s
from distcat.categories.settings import CategorySettings
from distcat.categories.stored import ROWS_PER_GROUP, stored_counts
from distcat.engines.base import tracked
from distcat.errors import UserError
from distcat.io.blocks import Block
from distcat.io.pieces import Reading
from distcat.io.readers import read_blocks
from distcat.job.job import Job
from distcat.job.sharding import Shard, Sharded, spread
from distcat.store.joining import patch
from distcat.store.location import Location
from distcat.store.run import Version
from distcat.store.tables import read_arrays, read_table, write_arrays, write_groups, write_table
from distcat.store.work import Step
from distcat.text.bigrams import BOUNDARY, Counts, add_counts, count_bigrams
from distcat.text.forms import normalise
from distcat.text.repeats import Repeats, write_ends
from distcat.text.sentences import STRING, numbers
from distcat.text.settings import OwnTokenizer, TextSettings
from distcat.text.shards import Columns, read_shard
from distcat.text.strings import search_sorted

_QUANTILES = 48
_SAMPLED_SHARDS = 512
_PAIRS_A_PART = 750_000  # counted shard by shard, while the parts are few
_PAIRS_A_GROUP = 64_000  # a top-up decodes only the row groups that it adds to
_OPTIONS: dict[str, dict[str, object]] = {
    "vocabulary": {"use_dictionary": False, "write_statistics": ["word"]},
    "bigrams": {
        "use_dictionary": ["left", "right"],
        "write_statistics": ["left"],
        "dictionary_pagesize_limit": 1 << 28,
        "store_schema": False,
    },
}

Check = Callable[[Block, Reading], None]


@dataclass(frozen=True)
class WordShards:
    is_ordered: ClassVar[bool] = False
    text: TextSettings
    check: Check | None = None  # of a job that goes on to use the text, so that it refuses before the learning

    @property
    def identity(self) -> object:
        """Nothing shows what a caller's function did last time, so with one every file is read again."""
        return uuid.uuid4().hex if isinstance(self.text, OwnTokenizer) else self.text

    def read(self, reading: Reading) -> Iterator[Columns]:
        for block in read_blocks(reading, self.text):
            if self.check:
                self.check(block, reading)
            yield {"words": normalise(block.sentences, self.text)}

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        counts = count_bigrams(columns["words"])
        write_arrays(_counts_beside(shard), {"words": counts.rows, "matrix": counts.matrix})
        # Each shard has its own offset, or a thousand shards would tell no more of where to cut than one.
        shares = (np.arange(_QUANTILES) + counts.matrix.nnz * 0.618034 % 1) / _QUANTILES
        rows = np.searchsorted(counts.matrix.indptr[1:], shares * counts.matrix.nnz)
        return {
            "pairs": counts.matrix.nnz,
            "ends": write_ends(columns["words"], shard),
            "sentences": int(np.count_nonzero(columns["words"].lengths)),
            "quantiles": [word[:32] for word in counts.rows.take(rows).to_pylist()],
        }


def _counts_beside(shard: Location) -> Location:
    return shard.parent / shard.name.replace("shard", "counts")


@dataclass(frozen=True)
class Counted:
    """The tables are cut into the same ranges of words, so the parts of each, in order, are sorted by word.

    They hold the true counts. `bigrams`, `vocabulary` and `tokens` are the evidence, which lacks the repeats' excess.
    """

    step: Step  # names all the work so far
    stored: Step  # has the tables
    tokens: int
    cuts: list[str]  # where each part but the first begins
    words: int = 0
    pairs: int = 0
    repeats: Repeats = field(default_factory=Repeats)

    @property
    def parts(self) -> range:
        return range(len(self.cuts) + 1)

    @property
    def tables(self) -> dict[str, str]:
        return {name: f"work/{self.stored.name}/{name}" for name in ("vocabulary", "bigrams")}

    def file(self, table: str, part: int) -> Location:
        return self.stored / f"{table}/part-{part:05}.parquet"

    def excess_file(self, part: int) -> Location:
        return self.step / f"excess-{part:05}.parquet"

    def bigrams(self, part: int) -> Counts:
        counts = Counts.from_table(read_table(self.file("bigrams", part), read_dictionary=["left", "right"]))
        return counts.without(Counts(**read_arrays(self.excess_file(part)))) if self.repeats else counts

    def true_vocabulary(self, part: int) -> pa.Table:
        return read_table(self.file("vocabulary", part)).cast(pa.schema({"word": STRING, "count": pa.int64()}))

    def vocabulary(self, part: int) -> pa.Table:
        table = self.true_vocabulary(part)
        return table.set_column(1, "count", pa.array(self.evidence(part, table)))

    def evidence(self, part: int, table: pa.Table) -> Int64s:
        """From a table of the partition's words and their true counts."""
        counts = numbers(table["count"])
        if self.repeats:
            excess = Counts(**read_arrays(self.excess_file(part)))
            places, is_word = search_sorted(table["word"].combine_chunks(), excess.rows)
            counts[places[is_word]] -= excess.matrix.sum(axis=1)[is_word]
        return counts


def _even_cuts(shards: list[Shard], shard_bytes: int) -> list[str]:
    """Ranges with about as many pairs each. Whoever asks for small shards gets small ranges too."""
    parts = spread(sum(shard.facts["pairs"] for shard in shards) / min(_PAIRS_A_PART, shard_bytes / 11))
    sampled = shards[:: ceil(len(shards) / _SAMPLED_SHARDS)]
    marks = sorted((word, shard.facts["pairs"]) for shard in sampled for word in shard.facts["quantiles"])
    weights = np.cumsum([weight for _, weight in marks])
    chosen = np.searchsorted(weights, np.arange(1, parts) * (weights[-1] / parts))
    return sorted({marks[index][0] for index in chosen} - {BOUNDARY})


def _split(cuts: pa.Array, shards: list[Location]) -> list[Counts]:
    stored = shards[0].overlap(read_arrays, map(_counts_beside, shards), 3)
    return add_counts(Counts(one["words"], one["words"], one["matrix"]) for one in stored).split(cuts)


def _vocabulary(counts: Counts, part: int) -> pa.Table:
    table = pa.table({"word": counts.rows.cast(pa.string()), "count": counts.matrix.sum(axis=1)})
    return table[1:] if part == 0 else table  # the boundary is no word


def _merge(counted: Counted, part: int, pieces: Iterable[Counts]) -> tuple[int, int]:
    counts = add_counts(pieces)
    vocabulary = _vocabulary(counts, part)
    groups, size = [group.to_table() for group in counts.in_groups(_PAIRS_A_GROUP)], {"row_group_size": ROWS_PER_GROUP}
    counted.stored.folder.do(
        partial(write_groups, counted.file("bigrams", part), groups, **_OPTIONS["bigrams"]),
        partial(write_table, counted.file("vocabulary", part), vocabulary, **_OPTIONS["vocabulary"], **size),
    )
    return len(vocabulary), counts.matrix.nnz


def _counted(job: Job, corpus: Sharded, step: Step, compute: Callable[[], object]) -> Counted:
    counted = Counted(step, step, corpus.tokens, **step.result(compute))
    sentences = sum(one.facts["sentences"] for one in corpus.shards)
    job.summary.counts |= {"sentences": sentences, "words": counted.words, "bigrams": counted.pairs}
    return counted


def count(job: Job, corpus: Sharded, settings: CategorySettings) -> Counted:
    step, shard_bytes = job.step("counts", corpus.steps), settings.input.shard_bytes

    def compute() -> object:
        counted = Counted(step, step, corpus.tokens, _even_cuts(corpus.shards, shard_bytes))
        split, merge = partial(_split, pa.array(counted.cuts, STRING)), partial(_merge, counted)
        merged = job.engines.tables.shuffle(split, merge, corpus.groups(), len(counted.parts))
        sizes = [corpus.tokens / len(counted.parts)] * len(counted.parts)
        words, pairs = map(sum, zip(*tracked("Counting", merged, sizes, "tokens"), strict=True))
        return {"cuts": counted.cuts, "words": words, "pairs": pairs}

    counted = _counted(job, corpus, step, compute)
    if counted.words < settings.classes:
        problem = f"the corpus has too few distinct words ({counted.words:,}) for {settings.classes:,} categories"
        raise UserError(f"{problem}; give more text, or ask for fewer with --classes")
    return counted


def _split_added(cuts: pa.Array, shard: Location) -> list[Counts]:
    return count_bigrams(read_shard(shard)["words"]).split(cuts)


def _summed(group: pa.Table, rows: pa.Table) -> pa.Table:
    keys = group.column_names[:-1]
    sums = (
        pa.concat_tables([group, rows.cast(group.schema)])
        .group_by(keys, use_threads=False)
        .aggregate([("count", "sum")])
    )
    return sums.rename_columns(group.column_names).sort_by(keys[0])


def _merge_added(old: Counted, new: Counted, part: int, pieces: Iterable[Counts]) -> tuple[int, ...]:
    counts = add_counts(pieces)
    added = {"vocabulary": _vocabulary(counts, part), "bigrams": counts.to_table()}
    return tuple(
        patch(old.file(name, part), new.file(name, part), rows, _summed, **_OPTIONS[name])
        for name, rows in added.items()
    )


def add_to_counts(job: Job, corpus: Sharded, parent: Version, shard: Location) -> Counted:
    """The parent's tables, with the counts of a shard of the sentences that it lacks."""
    before, cuts = stored_counts(parent)
    step = job.step("counts", before, job.run.work.owner(shard))

    def compute() -> object:
        old, new = (Counted(own, own, 0, cuts) for own in (before, step))
        split, merge = partial(_split_added, pa.array(cuts, STRING)), partial(_merge_added, old, new)
        words, pairs = map(sum, zip(*job.engines.tables.shuffle(split, merge, [shard], len(old.parts)), strict=True))
        return {"cuts": cuts, "words": words, "pairs": pairs}

    return _counted(job, corpus, step, compute)
