"""Categories for the new words: a start from their spelling and their NRPMI profiles, and then training."""

from functools import partial

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Bools, Int32s, Int64s, Ints, rows_of, take_rows
from distcat.categories.hmm.model import LEAST_SHARE
from distcat.categories.hmm.newcomers import Newcomers
from distcat.categories.hmm.stored import StoredTagger
from distcat.categories.lexicon.contexts import Contexts
from distcat.categories.request import Request
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.staging import StoredTargets
from distcat.categories.stored import CategoryFacts
from distcat.cluster.items import Items
from distcat.cluster.membership import falling, from_labels
from distcat.cluster.profiles import Sides, Totals, bounds_from, dense, nearness, profiles_of
from distcat.job.job import Job
from distcat.progress import activity
from distcat.store.location import Location
from distcat.store.tables import Arrays, write_arrays
from distcat.store.work import Step
from distcat.text.bigrams import Counts, add_counts, gathering
from distcat.text.sentences import places_among

_WORDS_AT_ONCE = 2000


def gather_added(step: Step, bigrams: Counts, is_new: Bools, items: Items, earlier: Contexts | None) -> Contexts:
    """The contexts of all the words that have come since the last whole run."""
    contexts, width = Contexts.whole(step), len(items) + 1

    def compute() -> int:
        is_added, parts = np.append(False, is_new), []  # the boundary comes first
        if earlier:
            band = earlier.read(0, 0)
            is_added |= places_among(bigrams.rows, band.words) >= 0
            parts.append(_as_counts(band.words, band.neighbours, band.counts))
        own = items.of(bigrams.rows)
        own[1:][own[1:] == len(items)] = width  # where no item is a pool, a new neighbour tells nothing
        sides = Sides(bigrams.matrix.T.tocsr(), bigrams.matrix).take(np.flatnonzero(is_added))
        by_item = sides.over(gathering(own, width + 1)[:width].T.tocsr())
        both = add_counts([*parts, _as_counts(bigrams.rows.filter(is_added), by_item, sides.right.sum(axis=1))])
        left, right, rows = both.matrix[:, :width], both.matrix[:, width:-1], np.arange(len(both.rows))
        counts = both.matrix[:, -1:].sum(axis=1)
        stored = {"words": both.rows, "items": rows, "counts": counts, "left": left, "right": right}
        write_arrays(contexts.file(0, 0), stored)
        return len(rows)

    step.result(compute)
    return contexts


def _as_counts(words: pa.Array, neighbours: Sides, counts: Ints) -> Counts:
    """Side by side, to be summed by word."""
    return Counts(words, None, sp.hstack([*neighbours, sp.csr_array(counts[:, None])], format="csr"))


def _sides(pairs: Int64s) -> Sides:
    """Each category's neighbours."""
    return Sides(sp.csr_array(pairs.T[:-1]), sp.csr_array(pairs[:-1]))


def _copy(source: Location, target: Location, name: str) -> None:
    (source / name).copy_to(target / name)


def stage_added(
    job: Job, before: CategoryFacts, contexts: Contexts, categories: Int32s, pairs: Int64s, settings: CategorySettings
) -> tuple[dict[str, str], Sides | None]:
    """One more stage after the last whole run's, with the items' `categories` as its bounds. Returns its table too."""
    if not settings.has_stages:
        return {}, None
    step, last = job.step("stages", contexts.step, before.tables), f"stage={len(before.stage_ends) + 1}"
    targets, matrix = StoredTargets(job, contexts, [0], step / f"matrix/{last}"), step / "matrix"

    def compute() -> Arrays:
        if "stages" in before.tables:
            old = job.run.folder / before.tables["stages"]
            names = [file.location.relative_to(old) for file in old.files() if file.location.parent.name != last]
            list(job.engines.tables.map(partial(_copy, old, matrix), names))
        bounds = bounds_from(from_labels(categories, settings.classes), len(categories))
        with activity("NRPMI stage", words := contexts.step.stored(), "words") as progress:
            totals = Totals.of(_sides(pairs * bounds[-1, -1])) + targets.totals(bounds)
            profiles = targets.profiles(bounds, totals, settings.stages.profile)
            progress(words)
        return profiles._asdict()

    return {"stages": matrix.relative_to(job.run.folder)}, Sides(**step.arrays(compute))


def weigh(guesses: sp.csr_array, words: Int64s, counts: Ints, profiles: Sides, pairs: Int64s) -> sp.csr_array:
    """The guesses, with the rows `words` weighed by how near each one's profile is to each category's.

    A word seen once has one bound on each side, so the mean profile of a category's rare words is its shares of them.
    """
    known = _sides(pairs)
    centres, weighed = dense(profiles_of(known, Totals.of(known), "conditional")), guesses.copy()
    for start in range(0, len(words), _WORDS_AT_ONCE):
        some = slice(start, start + _WORDS_AT_ONCE)
        odds = np.sqrt(nearness(profiles.take(some), centres, counts[some]))  # training weighs the neighbours too
        offsets, cells = take_rows(guesses.indptr, words[some])
        weighed.data[cells] *= odds[rows_of(offsets), guesses.indices[cells]]
    return falling(weighed, LEAST_SHARE)


def train_newcomers(
    job: Job,
    after: Step,
    shard: Location,
    words: pa.Array,
    tagger: StoredTagger,
    start: sp.csr_array,
    is_new: Bools,
    request: Request,
) -> sp.csr_array:
    """`start` has a row for each of the shard's `words`. The result has those of the new words."""
    settings = request.settings
    if settings.train.rounds and is_new.any():
        names = settings.hmm.templates if settings.train.features else ("word",)
        model = Newcomers.of(tagger, words, start, is_new, names, request.templates)
        how = settings.train.model_copy(update={"trainer": "em"})
        start = model.learnt(job.train(job.step("training", after), model, [shard], how).weights)
    return start[np.flatnonzero(is_new)]
