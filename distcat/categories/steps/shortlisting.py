"""The shortlist, and whether the run carries on from the last version's categories."""

from dataclasses import dataclass

from distcat.categories.lexicon.contexts import Contexts
from distcat.categories.request import Request
from distcat.categories.steps.contexts import find_items, gather_contexts
from distcat.categories.steps.counting import Counted
from distcat.categories.steps.lineage import can_carry_on
from distcat.categories.steps.ranking import Ranked, rank_words
from distcat.categories.steps.seeds import place_seeds
from distcat.categories.stored import CategoryFacts
from distcat.cluster.items import Items
from distcat.cluster.seeding import Seeds
from distcat.cluster.settings import MANY_CLASSES
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.stages import schedule
from distcat.cluster.vectors import LEAST_COUNT
from distcat.job.job import Job
from distcat.store.run import Version

_LEAST_WORDS_A_CLASS = 8


@dataclass(frozen=True)
class Gathered:
    items: Items
    shortlist: Shortlist
    contexts: Contexts
    seeds: Seeds
    carried: Version | None  # the version whose categories carry on
    ties_capitals: bool
    ranked: Ranked | None  # None where no vectors are wanted
    exchanges: bool  # whether exchange over every word takes the place of consensus


def _suits_exchange(ranked: Ranked | None, request: Request) -> bool:
    classes = request.settings.classes
    if ranked is None or request.seeds or request.settings.start != "consensus" or classes < MANY_CLASSES:
        return False
    return int((ranked.counts >= LEAST_COUNT).sum()) >= _LEAST_WORDS_A_CLASS * classes


def gather(job: Job, counted: Counted, request: Request) -> Gathered:
    settings, parent = request.settings, job.parent
    step, items = find_items(job, counted, settings.head.words, list(request.seeds))
    carried = parent if parent and not request.fresh and can_carry_on(parent, items, settings, request.seeds) else None
    facts, words = CategoryFacts.of(carried) if carried else None, len(items.words)
    seeds = place_seeds(request.seeds, items, facts.names if facts else None)
    ends = schedule(words, settings.staged_classes, settings.stages) if settings.has_stages and not carried else [words]
    contexts, shortlist = gather_contexts(job, counted, step, items, ends, settings.head)
    ranked = rank_words(job, counted) if settings.cluster.vectors != 0 else None
    exchanges = facts.exchanges if facts else _suits_exchange(ranked, request)
    # Tying would empty some of the categories that were drawn without it.
    ties_capitals = facts.ties_capitals if facts else settings.start == "consensus" and settings.cluster.tie_capitals
    return Gathered(items, shortlist, contexts, seeds, carried, ties_capitals and not exchanges, ranked, exchanges)
