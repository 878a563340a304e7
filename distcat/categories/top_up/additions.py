"""Whether the corpus is its parent's with a few more sentences, and which those are."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from distcat.arrays import Int64s
from distcat.categories.request import Request
from distcat.categories.steps.lineage import obstacle
from distcat.categories.steps.thinning import hash_partitions
from distcat.categories.stored import UNIVERSAL, CategoryFacts
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.store.location import Location
from distcat.store.run import Version
from distcat.store.work import Step, digest
from distcat.text.repeats import Repeats, Tally, home_of
from distcat.text.sentences import Sentences
from distcat.text.shards import read_shard, write_shard
from distcat.text.strings import hash_sentences

LEAST_TOKENS = 1_000_000  # a smaller corpus is learnt whole in seconds
_MOST_TOKENS = 2_000_000  # the driver holds them
_NO_HOME = np.iinfo(np.int64).max
_UNSHAPING = {"input", "max_drift", "top_up"}


def may_top_up(request: Request, parent: Version, tokens: int) -> bool:
    """What the settings and the size of the corpus say. Its sentences have the last word."""
    facts, settings = CategoryFacts.of(parent), request.settings
    learnt = facts.tokens - facts.topped_up
    if learnt < LEAST_TOKENS or not facts.tokens < tokens <= learnt + min(learnt * settings.top_up / 100, _MOST_TOKENS):
        return False
    if facts.topped_up and not facts.contexts.added:  # its work was redone, and no longer sets the added words apart
        return False
    if request.fresh or UNIVERSAL not in parent.manifest.files:
        return False
    before = type(settings).model_validate(parent.manifest.settings)
    is_asked_again = before.model_dump(exclude=_UNSHAPING) == settings.model_dump(exclude=_UNSHAPING)
    return is_asked_again and not obstacle(parent, settings, digest(request.seeds))


@dataclass(frozen=True)
class Additions:
    step: Step

    def shard(self, name: str) -> Location:
        return self.step / f"{name}.parquet"

    def sentences(self) -> Sentences:
        return read_shard(self.shard("added"))["words"]

    def evidence(self) -> Sentences:
        """Without the excess copies."""
        return read_shard(self.shard("evidence"))["words"]


def _split(gone: frozenset[Location], partitions: int, shards: list[Location]) -> list[Tally]:
    def signed(shard: Location) -> Tally:
        hashes, counts, homes = Tally.of(shard)
        return Tally(hashes, -counts, np.full_like(homes, _NO_HOME)) if shard in gone else Tally(hashes, counts, homes)

    return Tally.sum(*shards[0].overlap(signed, shards, 2)).split(partitions)


def _gain(_: int, pieces: Iterable[Tally]) -> Tally | None:
    """None if a sentence is lost."""
    net = Tally.sum(*pieces)
    return None if (net.counts < 0).any() else net.take(np.flatnonzero(net.counts))


def find_additions(job: Job, parent: Version, corpus: Sharded, repeats: int) -> Additions | None:
    """None unless the corpus has all the parent's sentences. Only the shards that differ are read."""
    old, new = {job.run.folder / path for path in parent.facts.shards}, set(corpus.locations)
    additions, engine = Additions(job.step("additions", parent.facts.shards, corpus.steps, repeats)), job.engines.tables

    def compute() -> bool:
        partitions = hash_partitions(sum(shard.sentences for shard in corpus.shards if shard.location not in old))
        groups = corpus.deal(sorted(old ^ new))
        gains = list(engine.shuffle(partial(_split, frozenset(old - new), partitions), _gain, groups, partitions))
        if len(found := [gain for gain in gains if gain is not None]) < len(gains):
            return False
        gained = Repeats(0, Tally.sum(*found))
        homes = set(gained.heavy.homes.tolist())
        parts, counts = zip(
            *engine.map(gained.excess, [one for one in sorted(new) if home_of(one) in homes]), strict=True
        )
        _write(additions, Sentences.join(parts).sorted(), np.concatenate(counts), repeats)
        return True

    return additions if additions.step.result(compute) else None


def _write(additions: Additions, distinct: Sentences, copies: Int64s, repeats: int) -> None:
    order = np.argsort(hash_sentences(distinct))
    for name, own in (("added", copies), ("evidence", np.minimum(copies, repeats or copies))):
        write_shard(additions.shard(name), {"words": distinct.take(order.repeat(own[order]))})
