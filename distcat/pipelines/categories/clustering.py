"""A category for every item: by consensus of many runs, or by carrying the last version's forward."""

from functools import partial
from typing import Any

from distcat.arrays import Array
from distcat.cluster.ensemble import cluster_once, combine, plan_runs, refine
from distcat.cluster.head import Head
from distcat.cluster.seeding import Seeds
from distcat.engines.base import tracked
from distcat.pipelines.job import Job
from distcat.settings.categories import CategorySettings
from distcat.store.work import Step


def cluster_afresh(
    job: Job, after: Step, head: Head, staged: Array | None, seeds: Seeds, settings: CategorySettings
) -> tuple[Step, Array]:
    step = job.step("clusters", after, settings.classes, settings.seed, settings.cluster, seeds.identity)

    def compute() -> dict[str, Any]:
        given = seeds if seeds.names else None
        shared, runs = plan_runs(head, settings.classes, settings.cluster, settings.seed, staged, given)
        results = job.engines.compute.map(partial(cluster_once, shared), runs)
        return {"labels": combine(shared, list(tracked("Clustering", results, [1] * len(runs), "runs")))}

    return step, step.arrays(compute)["labels"]


def cluster_again(
    job: Job, after: Step, head: Head, labels: Array | None, seeds: Seeds, settings: CategorySettings
) -> tuple[Step, Array]:
    step = job.step("clusters", after, settings.cluster, seeds.identity)

    def compute() -> dict[str, Any]:
        assert labels is not None
        pinned = labels.copy()
        pinned[seeds.items] = seeds.categories
        return {"labels": refine(head, pinned, settings.classes, settings.cluster, seeds.mask(head.items))}

    return step, step.arrays(compute)["labels"]
