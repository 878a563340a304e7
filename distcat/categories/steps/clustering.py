"""A category for every item: by consensus of many runs, or by carrying the last version's forward."""

from functools import partial
from typing import Any, NamedTuple

import scipy.sparse as sp

from distcat.arrays import Array
from distcat.categories.settings import CategorySettings
from distcat.cluster.ambiguity import find_alternatives
from distcat.cluster.ensemble import cluster_once, combine, plan_runs, refine
from distcat.cluster.seeding import Seeds
from distcat.cluster.shortlist import Shortlist
from distcat.engines.base import tracked
from distcat.job.job import Job
from distcat.store.work import Step


class Clusters(NamedTuple):
    """A row for each item. A rerun starts from these."""

    labels: Array
    alternatives: sp.csr_array

    @classmethod
    def undisputed(cls, labels: Array, classes: int) -> "Clusters":
        return cls(labels, sp.csr_array((len(labels), classes)))

    def take(self, items: Array) -> "Clusters":
        return Clusters(self.labels[items], self.alternatives[items])


def cluster_afresh(
    job: Job, after: Step, shortlist: Shortlist, staged: Array | None, seeds: Seeds, settings: CategorySettings
) -> tuple[Step, Clusters]:
    step = job.step(
        "clusters", after, "alternatives", settings.classes, settings.seed, settings.cluster, seeds.identity
    )

    def compute() -> dict[str, Any]:
        given, threads = seeds if seeds.names else None, job.engines.local.map
        shared, runs = plan_runs(shortlist, settings.classes, settings.cluster, settings.seed, staged, given, threads)
        finished = job.engines.compute.map(partial(cluster_once, shared), runs)
        results = list(tracked("Clustering", finished, [1] * len(runs), "runs"))
        labels = combine(shared, results, threads)
        return {
            "labels": labels,
            "alternatives": find_alternatives(results, labels, shortlist.counts, settings.classes),
        }

    return step, Clusters(**step.arrays(compute))


def cluster_again(
    job: Job, after: Step, shortlist: Shortlist, old: Clusters, seeds: Seeds, settings: CategorySettings
) -> tuple[Step, Clusters]:
    step = job.step("clusters", after, settings.cluster, seeds.identity)

    def compute() -> dict[str, Any]:
        pinned = old.labels.copy()
        pinned[seeds.items] = seeds.categories
        return {"labels": refine(shortlist, pinned, settings.classes, settings.cluster, seeds.mask(shortlist.items))}

    return step, Clusters(step.arrays(compute)["labels"], old.alternatives)
