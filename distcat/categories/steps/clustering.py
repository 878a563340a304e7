"""A category for every item: by consensus of many runs, from exchange over every word, or from the last version."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from distcat.categories.hmm.model import MOST_MEMBERSHIPS
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.exchanging import Exchanged
from distcat.categories.steps.lineage import Clusters
from distcat.categories.steps.shortlisting import Gathered
from distcat.categories.steps.staging import Staged
from distcat.cluster.ambiguity import soften
from distcat.cluster.capitals import Ties, tie_capitals
from distcat.cluster.ensemble import cluster_once, combine, place_rest, plan_runs, refine
from distcat.cluster.membership import best_of
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.uses import SecondUse, has_evident_uses, second_uses, split_category, with_uses
from distcat.engines.base import tracked
from distcat.job.job import Job
from distcat.store.tables import Arrays
from distcat.store.work import Step


class Clustered(NamedTuple):
    """The HMM's start. Each row is an item, once capitals are tied."""

    step: Step  # names all the work so far
    shortlist: Shortlist
    ties: Ties
    start: sp.csr_array | None
    clusters: Clusters | None
    uses: list[SecondUse]


def cluster(
    job: Job, gathered: Gathered, staged: Staged, exchanged: Exchanged | None, settings: CategorySettings
) -> Clustered:
    shortlist, ties, classes = gathered.shortlist, Ties.none(gathered.items), settings.classes
    if settings.start != "consensus":
        return Clustered(staged.step, shortlist, ties, staged.memberships, None, [])
    if gathered.ties_capitals:
        shortlist, ties = tie_capitals(shortlist, gathered.items, gathered.seeds.items, classes)
    seeds = replace(gathered.seeds, items=ties.item_of[gathered.seeds.items])
    step = job.step("clusters", (exchanged or staged).step, classes, settings.seed, settings.cluster, seeds.identity)
    labels, fixed = None if staged.memberships is None else best_of(staged.memberships), seeds.mask(shortlist.items)
    threads, has_uses = job.engines.local.map, has_evident_uses(shortlist, classes)

    def compute() -> Arrays:
        if exchanged:
            placed = np.append(exchanged.of(gathered.items.words), np.full(len(gathered.items.pools), -1))
            start = np.where(placed < 0, staged.inherited.labels, placed) if staged.inherited else placed
            return Clusters.undisputed(
                place_rest(shortlist, start, classes, settings.cluster, placed >= 0), classes
            )._asdict()
        if staged.inherited and labels is not None:
            rows = ties.representatives(np.where(staged.inherited.labels < 0, 0, gathered.shortlist.counts))
            old = Clusters(labels, staged.inherited.alternatives).take(rows)
            old.labels[seeds.items] = seeds.categories
            return old._replace(labels=refine(shortlist, old.labels, classes, settings.cluster, fixed))._asdict()
        votes, given = None if labels is None else labels[ties.kept], seeds if seeds.names else None
        shared, runs = plan_runs(shortlist, classes, settings.cluster, settings.seed, votes, given, threads)
        finished = job.engines.compute.map(partial(cluster_once, shared), runs)
        results = list(tracked("Clustering", finished, [1] * len(runs), "runs"))
        found = combine(shortlist, shared, results, threads)
        return Clusters(*(split_category(shortlist, *found) if has_uses and not given else found))._asdict()

    clusters, best = Clusters(**step.arrays(compute)), settings.hmm.candidates or MOST_MEMBERSHIPS
    uses = second_uses(shortlist, clusters.labels, classes) if has_uses and settings.train.rounds else []
    uses = [use for use in uses if best > 1 and not fixed[use.item]]
    start = soften(shortlist, clusters.labels, with_uses(clusters.alternatives, uses), best, fixed, threads)
    return Clustered(step, shortlist, ties, start, clusters, uses)
