"""Finding the sentences that recur too often, and counting the bigrams of their excess copies."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce
from itertools import starmap

import pyarrow as pa

from distcat.categories.steps.counting import Counted
from distcat.errors import several
from distcat.job.job import Job
from distcat.job.sharding import Sharded, spread
from distcat.progress import notice
from distcat.store.location import Location
from distcat.store.tables import Arrays, write_arrays
from distcat.text.bigrams import BOUNDARY, Counts, add_counts, count_bigrams
from distcat.text.repeats import Repeats, Tally, home_of
from distcat.text.sentences import STRING

_MOST_HEAVY = 1_000_000  # the driver holds 24 bytes for each
_SENTENCES_A_PARTITION = 300_000  # while they are few


def hash_partitions(sentences: int) -> int:
    return spread(sentences / _SENTENCES_A_PARTITION)


def _split_hashes(partitions: int, shards: list[Location]) -> list[Tally]:
    return Tally.sum(*shards[0].overlap(Tally.of, shards, 2)).split(partitions)


def _heaviest(copies: int, _: int, pieces: Iterable[Tally]) -> Tally:
    return Tally.sum(*pieces).heaviest(copies, _MOST_HEAVY)


def _split_excess(counted: Counted, shards: list[Location]) -> list[Counts]:
    excesses = shards[0].overlap(counted.repeats.excess, shards, 2)
    return add_counts(starmap(count_bigrams, excesses)).split(pa.array(counted.cuts, STRING))


def _merge_excess(counted: Counted, part: int, pieces: Iterable[Counts]) -> int:
    """Returns the partition's excess tokens."""
    counts = add_counts(pieces)
    write_arrays(counted.excess_file(part), vars(counts))
    return int(counts.matrix[int(counts.rows[:1].to_pylist() == [BOUNDARY]) :].sum())


def thin(job: Job, corpus: Sharded, counted: Counted, copies: int) -> Counted:
    """The counts as evidence, in which no sentence has more than so many copies. 0 sets no limit."""
    if not copies:
        return counted
    step, engine = job.step("repeats", counted.step, copies), job.engines.tables

    def compute() -> Arrays:
        partitions = hash_partitions(corpus.sentences)
        split, merge = partial(_split_hashes, partitions), partial(_heaviest, copies)
        heavy = reduce(lambda *both: merge(0, both), engine.shuffle(split, merge, corpus.groups(), partitions))
        thinned, homes = replace(counted, step=step, repeats=Repeats(copies, heavy)), set(heavy.homes.tolist())
        tasks = partial(_split_excess, thinned), partial(_merge_excess, thinned)
        shards = corpus.groups(lambda shard: home_of(shard) in homes)
        return heavy._asdict() | {"tokens": sum(engine.shuffle(*tasks, shards, len(counted.parts))) if shards else 0}

    stored = step.arrays(compute)
    job.summary.counts["excess_tokens"] = excess = stored.pop("tokens")
    if not (repeats := Repeats(copies, Tally(**stored))):
        return counted
    notice(
        f"Repeats: {excess:,} tokens ({excess / corpus.tokens:.1%}) are not learnt from, since they are further copies"
        f" of {several(len(repeats), 'sentence')}."
    )
    return replace(counted, step=step, repeats=repeats, tokens=counted.tokens - excess)
