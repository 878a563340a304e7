"""The stages: the batch engine computes each one's matrix over all partitions, and the driver clusters its rows."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.categories.lexicon.contexts import Contexts
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.lineage import Clusters, inherited_clusters
from distcat.categories.steps.shortlisting import Gathered
from distcat.cluster.membership import from_labels
from distcat.cluster.profiles import Sides, Totals, profiles_of
from distcat.cluster.settings import Profile
from distcat.cluster.stages import Stages
from distcat.job.job import Job
from distcat.progress import activity, notice
from distcat.store.location import Location
from distcat.store.run import Version
from distcat.store.tables import Arrays, write_table
from distcat.store.work import Step


def _totals(contexts: Contexts, bands: list[int], bounds: sp.csr_array, part: int) -> Totals:
    return reduce(add, (Totals.of(contexts.read(part, band).neighbours.over(bounds)) for band in bands))


def _profiles(
    contexts: Contexts,
    bands: list[int],
    folder: Location,
    bounds: sp.csr_array,
    totals: Totals,
    kind: Profile,
    part: int,
) -> tuple[Array, Sides]:
    """Write the partition's rows of the matrix, and return those of the shortlist's words with their ranks."""
    tables, ranks, rows = [], [], []
    for number in bands:
        band = contexts.read(part, number)
        profiles = profiles_of(band.neighbours.over(bounds), totals, kind)
        sides = {name: _as_lists(side) for name, side in profiles._asdict().items()}
        tables.append(pa.table({"word": band.words.cast(pa.string()), "count": band.counts, **sides}))
        if number != contexts.tail:
            ranks.append(band.items)
            rows.append(profiles)
    file = folder / f"part-{part:05}.parquet"
    write_table(file, pa.concat_tables(tables), use_dictionary=False, write_statistics=False)
    return np.concatenate(ranks), Sides.stack(rows)


def _as_lists(matrix: sp.csr_array) -> pa.Array:
    entries = pa.StructArray.from_arrays([matrix.indices.astype(np.int32), matrix.data], ["bound", "value"])
    return pa.ListArray.from_arrays(matrix.indptr.astype(np.int32), entries)


@dataclass(frozen=True)
class StoredTargets:
    job: Job
    contexts: Contexts
    bands: list[int]
    folder: Location

    def totals(self, bounds: sp.csr_array) -> Totals:
        task = partial(_totals, self.contexts, self.bands, bounds)
        return reduce(add, self.job.engines.tables.map(task, self.contexts.parts))

    def profiles(self, bounds: sp.csr_array, totals: Totals, kind: Profile) -> Sides:
        task = partial(_profiles, self.contexts, self.bands, self.folder, bounds, totals, kind)
        ranks, rows = zip(*self.job.engines.tables.map(task, self.contexts.parts), strict=True)
        return Sides.stack(rows).take(np.argsort(np.concatenate(ranks)))


def _targets(job: Job, contexts: Contexts, step: Step, band: int) -> StoredTargets:
    bands = [band, contexts.tail] if band + 1 == contexts.tail else [band]
    return StoredTargets(job, contexts, bands, step / f"matrix/stage={band + 1}")


@dataclass(frozen=True)
class Staged:
    step: Step  # names all the work so far
    memberships: sp.csr_array | None  # of every item
    tables: dict[str, str]
    inherited: Clusters | None = None


def stage(job: Job, gathered: Gathered, settings: CategorySettings) -> Staged:
    contexts, shortlist = gathered.contexts, gathered.shortlist
    if gathered.carried:
        return _extend(job, gathered, gathered.carried, settings)
    if not settings.has_stages:
        return Staged(contexts.step, None, {})
    step = job.step("stages", contexts.step, settings.staged_classes, settings.stages)
    stages = Stages(shortlist, settings.staged_classes, settings.stages, job.engines.local.map)

    def advance(old: sp.csr_array | None, band: int) -> Arrays:
        return {"memberships": stages.advance(old, _targets(job, contexts, step, band))}

    memberships = None
    with activity("NRPMI stages", shortlist.words, "words") as progress:
        for band, size in enumerate(np.diff(contexts.ends, prepend=0)):
            memberships = step.arrays(partial(advance, memberships, band), f"_stage-{band + 1}")["memberships"]
            progress(int(size))
    return Staged(step, memberships, {"stages": f"work/{step.name}/matrix"})


def _extend(job: Job, gathered: Gathered, parent: Version, settings: CategorySettings) -> Staged:
    """A rerun's one stage, which gives a label to each item that the parent version had none for."""
    notice(f"Starting from the categories of version {parent.number}; --fresh would cluster again.")
    inherited = inherited_clusters(parent, gathered.items)
    step = job.run.work.step("inheritance", gathered.contexts.step, parent.manifest.files)
    if not settings.has_stages:
        return Staged(step, from_labels(inherited.labels, settings.classes), {}, inherited)
    step = job.step("stages", step, settings.stages)

    def extend() -> Arrays:
        with activity("NRPMI stage", gathered.shortlist.words, "words") as progress:
            stages = Stages(gathered.shortlist, settings.classes, settings.stages)
            labels = stages.extend(inherited.labels, _targets(job, gathered.contexts, step, 0))
            progress(gathered.shortlist.words)
        return {"labels": labels}

    memberships = from_labels(step.arrays(extend)["labels"], settings.classes)
    return Staged(step, memberships, {"stages": f"work/{step.name}/matrix"}, inherited)
