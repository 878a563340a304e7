"""From clusters to a tagger."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.categories.hmm.features import Spelt, Template, feature_matrix, fingerprint
from distcat.categories.hmm.model import LEAST_SHARE, build_hmm, class_bigrams, smoothed_transitions
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.clustering import Clusters
from distcat.cluster.capitals import Ties
from distcat.cluster.membership import best_of, falling
from distcat.cluster.shortlist import Shortlist
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.store.work import Step


@dataclass(frozen=True)
class Learnt:
    memberships: sp.csr_array  # of every item, falling
    transitions: Array
    clusters: Clusters
    objectives: list[float]
    ending: str | None

    def renumbered(self, number: Array) -> "Learnt":
        memberships = self.memberships.copy()
        memberships.indices = number[memberships.indices].astype(np.int32)
        old = np.append(np.argsort(number), len(number))
        axes = 2 if len(self.transitions) == len(old) else 3
        transitions = self.transitions.reshape((len(old),) * axes)[np.ix_(*[old] * axes)].reshape(-1, len(old))
        clusters = Clusters(number[self.clusters.labels], self.clusters.alternatives[:, old[:-1]])
        return replace(self, memberships=memberships, transitions=transitions, clusters=clusters)


def train_tagger(
    job: Job,
    after: Step,
    corpus: Sharded,
    shortlist: Shortlist,
    ties: Ties,
    start: sp.csr_array | None,
    clusters: Clusters | None,
    templates: Mapping[str, Template],
    settings: CategorySettings,
) -> tuple[Step, Learnt]:
    """It learns from the tied items, and gives rows for all."""
    how = settings.model_dump(include={"classes", "seed", "start", "hmm", "train"})
    step = job.step("training", after, how, fingerprint(templates, ties.words))
    if start is not None and not settings.train.rounds:
        memberships, transitions = falling(start, LEAST_SHARE), smoothed_transitions(class_bigrams(shortlist, start))
        objectives, ending = list[float](), None
    else:
        spelt = Spelt(ties.words, shortlist.forms, shortlist.shapes)
        features = feature_matrix(spelt, settings.hmm.templates, templates) if settings.train.features else None
        hmm = build_hmm(shortlist, ties, start, features, settings)
        training = job.train(step, hmm, corpus.locations, settings.train)
        memberships, transitions = hmm.learnt(training.weights)
        objectives, ending = training.objectives, training.ending
    clusters = clusters or Clusters.undisputed(best_of(memberships if start is None else start), settings.classes)
    return step, Learnt(memberships[ties.item_of], transitions, clusters.take(ties.item_of), objectives, ending)
