"""Samples of the sentences, by their hashes: the tagger learns from the lowest, and the highest are held out."""

from dataclasses import dataclass
from functools import partial

from distcat.categories.steps.counting import Counted
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.store.location import Location
from distcat.text.repeats import ENDS_SHARE, Repeats, ends_beside
from distcat.text.sentences import Sentences

_MOST_HELD_SHARE, _MOST_HELD_TOKENS = 0.1, 50_000


def sample_files(corpus: Sharded, share: float) -> list[Location]:
    """The least that must be read for so large a share from either end."""
    return [
        ends_beside(shard.location) if share <= ENDS_SHARE and shard.facts.get("ends") else shard.location
        for shard in corpus.shards
    ]


@dataclass(frozen=True)
class HeldOut:
    """All copies of a sentence fall on one side."""

    share: float
    sentences: Sentences


def _read(repeats: Repeats, share: float, file: Location) -> Sentences:
    return repeats.read(file, low=1 - share).compacted()


def hold_out(job: Job, corpus: Sharded, counted: Counted) -> HeldOut:
    share = min(_MOST_HELD_SHARE, _MOST_HELD_TOKENS / counted.tokens)
    parts = job.engines.tables.map(partial(_read, counted.repeats, share), sample_files(corpus, share))
    return HeldOut(share, Sentences.join(list(parts)))
