"""The distinct words of a corpus. The model learns from each once, however often it occurs."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.engines.base import BatchEngine
from distcat.job.sharding import spread
from distcat.segmentation.morphs.reading import word_counts
from distcat.segmentation.morphs.words import fits
from distcat.store.location import Location
from distcat.text.sentences import BY_FREQUENCY
from distcat.text.shards import read_shard
from distcat.text.strings import hash_words


def most_frequent_words(engine: BatchEngine, shards: Sequence[Location], most: int) -> pa.Table:
    """With their counts, the commonest first."""
    partitions = spread(len(shards))
    return _merge(most, 0, engine.shuffle(partial(_count, partitions), partial(_merge, most), shards, partitions))


def _count(partitions: int, shard: Location) -> list[pa.Table]:
    words, counts = word_counts(read_shard(shard))
    homes = hash_words(words) % partitions
    table = pa.table({"word": words, "count": counts, "home": homes.astype(np.int32)}).filter(fits(words))
    return [table.filter(pc.equal(table["home"], home)).drop_columns("home") for home in range(partitions)]


def _merge(most: int, _: int, tables: Iterable[pa.Table]) -> pa.Table:
    sums = pa.concat_tables(tables).group_by("word", use_threads=False).aggregate([("count", "sum")])
    table = pa.table({"word": sums["word"], "count": sums["count_sum"]})
    return table.take(pc.sort_indices(table, BY_FREQUENCY)[:most])
