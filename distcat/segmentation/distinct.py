"""The text's distinct lines. A line that comes again shows nothing new, and would pass for one long word."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np

from distcat.engines.base import BatchEngine
from distcat.job.sharding import Sharded, spread
from distcat.segmentation.symbols import read_symbols
from distcat.store.location import Location
from distcat.store.work import Step
from distcat.text.sentences import Sentences
from distcat.text.shards import read_shard, write_shard
from distcat.text.strings import hash_sentences

_SHARD_SYMBOLS = _EXCERPT_SYMBOLS = 2_000_000


def distinct_shards(engine: BatchEngine, corpus: Sharded, step: Step) -> list[Location]:
    """The lines are in the order of their hashes, however the corpus was ordered or cut."""
    partitions = spread(len(corpus.shards))

    def write() -> list[str]:
        split, merge = partial(_split, partitions), partial(_merge, step)
        return list(chain.from_iterable(engine.shuffle(split, merge, corpus.groups(), partitions)))

    return [step / name for name in step.result(write)]


def excerpt(shards: Sequence[Location]) -> Sentences:
    """As many distinct lines as the driver holds."""
    parts, room = [], _EXCERPT_SYMBOLS
    for shard in shards:
        if room > 0:
            lines = read_symbols(shard)
            parts.append(lines.take(np.flatnonzero(lines.offsets[:-1] < room)))
            room -= len(lines.ids)
    return _distinct(parts)


def _distinct(parts: list[Sentences]) -> Sentences:
    lines = Sentences.join(parts)
    return lines.take(np.unique(hash_sentences(lines), return_index=True)[1])


def _split(partitions: int, shards: list[Location]) -> list[list[Sentences]]:
    pieces: list[list[Sentences]] = [[] for _ in range(partitions)]
    for lines in (read_shard(shard)["symbols"] for shard in shards):
        hashes, rows = np.unique(hash_sentences(lines), return_index=True)
        homes = (hashes >> np.uint64(32)).astype(np.int64) * partitions >> 32
        for home, piece in enumerate(pieces):
            piece.append(lines.take(rows[homes == home]).compacted())
    return pieces


def _merge(step: Step, partition: int, pieces: Iterable[list[Sentences]]) -> list[str]:
    lines, names = _distinct(list(chain.from_iterable(pieces))), []
    cuts = np.unique(lines.offsets[:-1] // _SHARD_SYMBOLS, return_index=True)[1]
    for number, rows in enumerate(pairwise([*cuts, len(lines)])):
        names.append(f"lines-{partition:05}-{number:05}.parquet")
        write_shard(step / names[-1], {"symbols": lines.take(np.arange(*rows)).sorted()})
    return names
