"""Universal tags, from a sample of the sentences that no engine, shard size or order of the text changes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from distcat.categories.steps.counting import Counted
from distcat.categories.steps.sampling import sample_files
from distcat.categories.steps.training import Learnt
from distcat.categories.universal.learning import SAMPLE_TOKENS, learn_tags
from distcat.categories.universal.prior import WEIGHTS, read_prior
from distcat.categories.universal.stored import StoredTags
from distcat.cluster.items import Items
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.store.location import Location, checksum_of
from distcat.store.tables import Arrays
from distcat.store.work import Step
from distcat.text.repeats import Repeats
from distcat.text.sentences import Sentences
from distcat.text.strings import hash_sentences

_HASTE = 4


class Universal(NamedTuple):
    step: Step  # names all the work so far
    tags: StoredTags


def lowest(sentences: Sentences, tokens: int) -> Sentences:
    """Up to so many tokens, from the sentences with the lowest hashes. The last may be cut short."""
    order = np.argsort(hash_sentences(sentences), kind="stable")
    order = order[sentences.lengths[order] > 0]
    some = sentences.take(order[: np.searchsorted(np.cumsum(sentences.lengths[order]), tokens) + 1])
    return Sentences(some.words, some.ids[:tokens], np.minimum(some.offsets, tokens)).sorted()


def _read(repeats: Repeats, tokens: int, share: float, file: Location) -> Sentences:
    return lowest(repeats.read(file, high=share), tokens)


def _sample(job: Job, corpus: Sharded, counted: Counted, tokens: int) -> Sentences:
    """Where sentences are very long, the expected share may hold too few."""
    share = tokens / counted.tokens
    while True:
        parts = job.engines.tables.map(partial(_read, counted.repeats, tokens, share), sample_files(corpus, share))
        sample = lowest(Sentences.join(list(parts)), tokens)
        if share >= 1 or 2 * len(sample.ids) >= tokens:
            return sample
        share *= 4


def guess_tags(job: Job, corpus: Sharded, counted: Counted, items: Items, learnt: Learnt, runs: int) -> Universal:
    """Whoever asks for a single run of clustering wants speed, and gets a smaller sample."""
    tokens = SAMPLE_TOKENS // (_HASTE if runs == 1 else 1)

    def compute() -> Arrays:
        sample = _sample(job, corpus, counted, tokens)
        return learn_tags(sample, learnt.memberships[items.of(sample.words)], read_prior()).arrays

    step = job.step("universal", learnt.step, tokens, checksum_of([WEIGHTS.read_bytes()]))
    return Universal(step, StoredTags(**step.arrays(compute)))
