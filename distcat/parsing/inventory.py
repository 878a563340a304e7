"""From the shards' counts to a grammar's tags and their groups."""

from collections import Counter
from functools import partial

import numpy as np

from distcat.arrays import Ints
from distcat.categories.universal.tags import TAGS
from distcat.errors import UserError
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.parsing.model.grammar import LEFT, RIGHT, Inventory
from distcat.parsing.model.tagsets import GROUPS, Groups, is_universal, recognise, with_given
from distcat.parsing.reading import NO_TAG, TagReader, categories_called
from distcat.parsing.sampling import share_of
from distcat.parsing.settings import DependencySettings, GroupSettings
from distcat.progress import notice, warn
from distcat.store.location import Location
from distcat.text.sentences import Sentences

_COUNTED_TOKENS = 1_000_000


def take_inventory(
    job: Job, corpus: Sharded, reader: TagReader, settings: DependencySettings
) -> tuple[Inventory, DependencySettings]:
    """The tag set also decides whether the scorer is used, and with that some defaults."""
    alone = settings.without_scorer()
    limits = [settings.max_words, alone.max_words]

    # The scorer's grammar learns from a sample, so tagging all the text just to count would take most of the time.
    most = max(_COUNTED_TOKENS, settings.scorer.max_tokens)
    share = min(most / corpus.tokens, 1) if reader.tagger and settings.scorer.use != "never" else 1

    def count(share: float) -> list[Counter[str]]:
        parts = job.engines.tables.map(partial(_tag_counts, reader, limits, share), corpus.locations)
        counts = [sum(own, Counter[str]()) for own in zip(*parts, strict=True)]
        if share == 1:
            return counts
        if counts[1].total() == counts[2].total():  # a few sentences make up the corpus, and none of use was drawn
            return count(1)
        scale = corpus.tokens / counts[0].total()
        return [Counter({tag: round(scale * times) for tag, times in own.items()}) for own in counts]

    step = job.step("groups", corpus.steps, reader.identity, limits, share)
    every, *by_limit = map(Counter[str], step.result(partial(count, share)))
    is_apt = reader.tagger or settings.use_trees or is_universal(every)
    is_alone = settings.scorer.use == "never" or (settings.scorer.use == "auto" and not is_apt)
    settings, (short, first, last) = (alone, by_limit[3:]) if is_alone else (settings, by_limit[:3])
    if every.keys() == {NO_TAG}:
        raise reader.no_tags("the corpus")
    if short.total() == first.total():
        raise UserError(f"no sentence has 2 to {settings.max_words} words to learn from; see the setting max_words")
    notice(f"Learning from {'about ' * (share < 1)}{first.total():,} sentences of at most {settings.max_words} words.")
    job.summary.counts |= {"training_sentences": first.total(), "training_tokens": short.total()}

    groups = with_given(_known_groups(Counter(TAGS) if reader.tagger else every), _tags_in_groups(reader, every))
    for group in () if reader.tagger else GROUPS:
        notice(f"Group {group}: {' '.join(tag for tag in groups[group] if tag in every) or 'none'}")

    tags = sorted(short, key=lambda tag: (-short[tag], tag))[: settings.max_tags]
    if len(tags) < len(short):
        warn(f"Of {len(short):,} tags, the {len(tags):,} commonest stand for all; see the setting max_tags.")
    # A preposition can start a sentence but hardly end one, and a postposition the reverse.
    side = RIGHT if sum(first[tag] - last[tag] for tag in groups["adposition"]) >= 0 else LEFT
    return Inventory(tags, [short[tag] for tag in tags], groups, side), settings


def _tag_counts(reader: TagReader, limits: list[int], share: float, shard: Location) -> list[Counter[str]]:
    """Among all tokens; then for each limit, among the words of sentences within it, at their start and their end."""

    def counted(tags: Sentences, tokens: Ints | slice = slice(None)) -> Counter[str]:
        found, counts = np.unique(tags.ids[tokens], return_counts=True)
        return Counter(dict(zip(tags.words.take(found).to_pylist(), counts.tolist(), strict=True)))

    tagged = reader.tagged(**share_of(shard, share))
    bare = tagged.tags.keep_tokens(~tagged.is_mark)
    found = [counted(tagged.tags)]
    for limit in limits:
        short = bare.take(np.flatnonzero((bare.lengths > 0) & (bare.lengths <= limit)))
        found += [counted(short), counted(short, short.offsets[:-1]), counted(short, short.offsets[1:] - 1)]
    return found


def _tags_in_groups(reader: TagReader, present: Counter[str]) -> GroupSettings:
    """Those that the user gave, less the categories, which the reader turns into tags. Other names are refused."""
    kept = {}
    for group, given in reader.groups:
        tags = kept[group] = tuple(n for n in given if not (reader.tagger and categories_called(reader.tagger, n)))
        if reader.tagger and (unknown := [tag for tag in tags if tag not in TAGS]):
            raise UserError(f"groups.{group} names {unknown[0]}, which is neither a universal tag nor a category")
        if absent := [tag for tag in tags if tag not in present]:
            problem = f"groups.{group} names tags that the corpus lacks: {' '.join(absent)}"
            if len(absent) == len(given):
                raise UserError(problem)
            warn(problem)
    return GroupSettings(**kept)


def _known_groups(counts: Counter[str]) -> Groups:
    if (known := recognise(counts)) is None:
        warn("The tag set is not a known one, so only the settings groups.noun, groups.verb and so on group it.")
        return {}
    notice(f"Reading the tags as {known[0]} tags.")
    return known[1]
