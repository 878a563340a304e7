"""From clusters to a tagger."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Array, Int32s
from distcat.categories.hmm.features import Spelt, Template, feature_matrix, fingerprint
from distcat.categories.hmm.model import LEAST_SHARE, Hmm, build_hmm, class_bigrams, smoothed_transitions
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.clustering import Clustered
from distcat.categories.steps.lineage import Clusters
from distcat.categories.steps.sampling import HeldOut, sample_files
from distcat.categories.stored import Curve
from distcat.cluster.membership import best_of, falling
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.learn.trainers import Weights
from distcat.store.work import Step
from distcat.text.repeats import Repeats

_GROWTH, _FEWER_ROUNDS = 4, 6


@dataclass(frozen=True)
class Learnt:
    step: Step  # names all the work so far
    memberships: sp.csr_array  # of every item, falling
    transitions: Array
    clusters: Clusters
    names: dict[str, int]  # the category of each seed's name
    curve: Curve

    @cached_property
    def categories(self) -> Int32s:
        return best_of(self.memberships)

    def renumbered(self, job: Job, number: Array) -> "Learnt":
        memberships = self.memberships.copy()
        memberships.indices = number[memberships.indices].astype(np.int32)
        old = np.append(np.argsort(number), len(number))
        axes = 2 if len(self.transitions) == len(old) else 3
        transitions = self.transitions.reshape((len(old),) * axes)[np.ix_(*[old] * axes)].reshape(-1, len(old))
        clusters = Clusters(number[self.clusters.labels], self.clusters.alternatives[:, old[:-1]])
        step = job.run.work.step("numbering", self.step, number.tolist())
        names = {name: int(number[own]) for name, own in self.names.items()}
        return Learnt(step, memberships, transitions, clusters, names, self.curve)


def _train_on_samples(
    job: Job, step: Step, hmm: Hmm, corpus: Sharded, tokens: int, held: HeldOut, settings: CategorySettings
) -> tuple[Weights, Curve]:
    """Each sample holds the last, and gets fewer rounds. One that loses held-out likelihood is not kept."""
    share = hmm.expectation.sample_share
    first = job.train(step, hmm, sample_files(corpus, share), settings.train)
    weights, curve = first.weights, Curve(objectives=first.objectives, ending=first.ending, samples=[])
    if share >= 1 - held.share or not len(held.sentences.ids):
        return weights, curve
    before, best = (hmm.log_likelihood(own, held.sentences) for own in (hmm.start, weights))
    later = settings.train.model_copy(update={"rounds": ceil(settings.train.rounds / _FEWER_ROUNDS)})
    curve.samples.append((round(share * tokens), gain := round(best - before, 4)))
    gain = abs(gain)  # a first sample that does harm is too small
    while gain >= settings.hmm.least_gain and share < 1 - held.share:
        share = min(_GROWTH * share, 1 - held.share)
        size = round(share * tokens)
        model, title = hmm.on_share(share, weights), f"Training on {size:,} tokens"
        grown = job.train(job.step("training", step, size), model, sample_files(corpus, share), later, title).weights
        curve.samples.append((size, gain := round(hmm.log_likelihood(grown, held.sentences) - best, 4)))
        if gain > 0:
            weights, best = grown, best + gain
    return weights, curve


def train_tagger(
    job: Job,
    corpus: Sharded,
    repeats: Repeats,
    held: HeldOut,
    clustered: Clustered,
    names: dict[str, int],
    templates: Mapping[str, Template],
    settings: CategorySettings,
) -> Learnt:
    """It learns from the tied items, and gives rows for all."""
    after, shortlist, ties, start, clusters, uses = clustered
    how = settings.model_dump(include={"classes", "seed", "start", "hmm", "train"})
    step = job.step("training", after, how, fingerprint(templates, ties.words))
    if start is not None and not settings.train.rounds:
        memberships, transitions = falling(start, LEAST_SHARE), smoothed_transitions(class_bigrams(shortlist, start))
        curve = Curve(objectives=[], ending=None)
    else:
        spelt = Spelt(ties.words, shortlist.forms, shortlist.shapes)
        features = feature_matrix(spelt, settings.hmm.templates, templates) if settings.train.features else None
        hmm = build_hmm(shortlist, ties, start, uses, features, settings, repeats)
        weights, curve = _train_on_samples(job, step, hmm, corpus, int(shortlist.counts.sum()), held, settings)
        memberships, transitions = hmm.learnt(weights)
    clusters = clusters or Clusters.undisputed(best_of(memberships if start is None else start), settings.classes)
    return Learnt(step, memberships[ties.item_of], transitions, clusters.take(ties.item_of), names, curve)
