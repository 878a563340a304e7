"""Samples of a corpus. No engine, shard size or order of the text changes them."""

from functools import reduce

import numpy as np

from distcat.arrays import UInt64s
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.store.location import Location
from distcat.text.sentences import Sentences
from distcat.text.shards import Columns, read_shard
from distcat.text.strings import hash_sentences

SAMPLE_TOKENS = 60_000  # no more than a treebank has, so the statistics of any corpus are like those of the fitting
_LONGEST = 1000


def sample_of(job: Job, corpus: Sharded) -> Columns:
    """The distinct sentences with the lowest hashes."""
    parts = job.engines.tables.map(_lowest_in, corpus.locations)
    return reduce(lambda some, more: _lowest({name: Sentences.join([some[name], more[name]]) for name in some}), parts)


def share_of(shard: Location, share: float) -> Columns:
    """About that share of its sentences, chosen by their words."""
    columns = read_shard(shard)
    if share >= 1:
        return columns
    rows = np.flatnonzero(hash_sentences(columns["words"]) / 2.0**64 <= share)
    return {name: column.take(rows).compacted() for name, column in columns.items()}


def hashes_of(columns: Columns) -> UInt64s:
    """They tell apart sentences that differ only in their given tags."""
    hashes = hash_sentences(columns["words"])
    return hashes ^ hash_sentences(columns["tags"]) >> np.uint64(1) if "tags" in columns else hashes


def _lowest(columns: Columns) -> Columns:
    rows, lengths = np.unique(hashes_of(columns), return_index=True)[1], columns["words"].lengths
    rows = rows[(lengths[rows] > 0) & (lengths[rows] <= _LONGEST)]
    rows = rows[: np.searchsorted(np.cumsum(lengths[rows]), SAMPLE_TOKENS) + 1]
    return {name: column.take(rows).sorted() for name, column in columns.items()}


def _lowest_in(shard: Location) -> Columns:
    return _lowest(read_shard(shard))
