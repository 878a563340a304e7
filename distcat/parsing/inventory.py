"""From the shards' counts to a grammar's tags and their groups."""

from collections import Counter
from functools import partial, reduce

import numpy as np
import pyarrow as pa

from distcat.arrays import Bools
from distcat.categories.decoder import Decoder
from distcat.categories.tagger import Tagger
from distcat.categories.universal.tags import TAGS
from distcat.errors import UserError
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.parsing.model.grammar import LEFT, RIGHT, Inventory
from distcat.parsing.model.induced import Usage, closed_categories, count_usage, guess_groups
from distcat.parsing.model.tagsets import GROUPS, Groups, recognise, with_given
from distcat.parsing.model.training import BARE
from distcat.parsing.reading import NO_TAG, TagReader
from distcat.parsing.settings import DependencySettings
from distcat.progress import notice, warn
from distcat.store.location import Location
from distcat.store.run import LEXICON
from distcat.store.tables import open_table
from distcat.text.shards import read_shard


def take_inventory(job: Job, corpus: Sharded, reader: TagReader, settings: DependencySettings) -> Inventory:
    every, short, first, last = (_summed(corpus, fact) for fact in ("all", "short", "first", "last"))
    if every.keys() == {NO_TAG}:
        raise reader.no_tags("the corpus")
    if short.total() == first.total():
        raise UserError(f"no sentence has 2 to {settings.max_words} words to learn from; see the setting max_words")
    notice(f"Learning from {first.total():,} sentences of at most {settings.max_words} words.")
    job.summary.counts |= {"training_sentences": first.total(), "training_tokens": short.total()}

    for group, given in settings.groups:
        if absent := [tag for tag in given if tag not in every]:
            warn(f"groups.{group} names tags that the corpus lacks: {' '.join(absent)}")
    if reader.taught and reader.reads_taught_tags:
        automatic = _taught_groups(reader.taught, every)
    else:
        automatic = (
            _guessed_groups(job, corpus, reader.tagger, reader.taught) if reader.tagger else _known_groups(every)
        )
    groups = with_given(automatic, settings.groups)
    for group in GROUPS:
        notice(f"Group {group}: {' '.join(tag for tag in groups[group] if tag in every) or 'none'}")

    tags = sorted(short, key=lambda tag: (-short[tag], tag))[: settings.max_tags]
    if len(tags) < len(short):
        warn(f"Of {len(short):,} tags, the {len(tags):,} commonest stand for all; see the setting max_tags.")
    # A preposition can start a sentence but hardly end one, and a postposition the reverse.
    side = RIGHT if sum(first[tag] - last[tag] for tag in groups["adposition"]) >= 0 else LEFT
    return Inventory(tags, [short[tag] for tag in tags], groups, side)


def _summed(corpus: Sharded, fact: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for shard in corpus.shards:
        counts.update(shard.facts[fact])
    return counts


def _known_groups(counts: Counter[str]) -> Groups:
    if (known := recognise(counts)) is None:
        warn("The tag set is not a known one, so only the settings groups.noun, groups.verb and so on group it.")
        return {}
    notice(f"Reading the tags as {known[0]} tags.")
    return known[1]


def _taught_groups(tagger: Tagger, counts: Counter[str]) -> Groups:
    """A tag of a person's own goes with the universal tag that it most often replaces."""
    notice("Reading the tags that the tagger has been taught, in place of its categories.")
    if known := recognise(counts):
        return known[1]
    learner, groups = tagger.overlay.learner(tagger.universal), _known_groups(Counter(TAGS))
    like = dict(zip(learner.tags, (TAGS[place] for place in learner.to_universal.argmax(1)), strict=True))
    return {group: [tag for tag in like if like[tag] in members] for group, members in groups.items()}


def _usage_in(is_closed: Bools, shard: Location) -> Usage:
    return count_usage(read_shard(shard)[BARE], is_closed)


def _guessed_groups(job: Job, corpus: Sharded, tagger: Decoder, taught: Tagger | None) -> Groups:
    def guess() -> object:
        with open_table(tagger.version.verified(LEXICON)) as lexicon:
            batches = map(pa.table, lexicon.iter_batches(columns=["word", "count", "category"]))
            regrouped = map(taught.overlay.grouping.of_rows, batches) if taught else batches
            is_closed = closed_categories(
                (own for rows in regrouped for own in rows.to_batches()), (taught or tagger).classes
            )
        parts = job.engines.tables.map(partial(_usage_in, is_closed), corpus.locations)
        return guess_groups(Usage(*reduce(np.add, map(np.array, parts))), is_closed)

    return job.step("groups", corpus.steps).result(guess)
