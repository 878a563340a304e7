"""From clusters to a tagger."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.cluster.head import Head
from distcat.cluster.membership import best_of, falling
from distcat.corpus.items import Items
from distcat.models.hmm.features import Spelt, Template, feature_matrix, fingerprint
from distcat.models.hmm.model import LEAST_SHARE, build_hmm, class_bigrams, smoothed_transitions
from distcat.pipelines.job import Job
from distcat.pipelines.sharding import Sharded
from distcat.settings.categories import CategorySettings
from distcat.store.work import Step


@dataclass(frozen=True)
class Learnt:
    memberships: sp.csr_array  # of every item, falling
    transitions: Array
    labels: Array  # the clustering's, from which a rerun starts
    objectives: list[float]
    ending: str | None

    def renumbered(self, number: Array) -> "Learnt":
        memberships = self.memberships.copy()
        memberships.indices = number[memberships.indices].astype(np.int32)
        old = np.append(np.argsort(number), len(number))
        axes = 2 if len(self.transitions) == len(old) else 3
        transitions = self.transitions.reshape((len(old),) * axes)[np.ix_(*[old] * axes)].reshape(-1, len(old))
        return replace(self, memberships=memberships, transitions=transitions, labels=number[self.labels])


def train_tagger(
    job: Job,
    after: Step,
    corpus: Sharded,
    head: Head,
    items: Items,
    start: sp.csr_array | None,
    templates: Mapping[str, Template],
    settings: CategorySettings,
) -> tuple[Step, Learnt]:
    how = settings.model_dump(include={"classes", "seed", "start", "hmm", "train"})
    step = job.step("training", after, how, fingerprint(templates, items.words))
    if start is not None and not settings.train.rounds:
        transitions = smoothed_transitions(class_bigrams(head, start))
        return step, Learnt(falling(start, LEAST_SHARE), transitions, best_of(start), [], None)
    spelt = Spelt(items.words, head.forms, head.shapes)
    features = feature_matrix(spelt, settings.hmm.templates, templates) if settings.train.features else None
    hmm = build_hmm(head, items, start, features, settings)
    training = job.train(step, hmm, corpus.locations, settings.train)
    memberships, transitions = hmm.learnt(training.weights)
    labels = best_of(memberships if start is None else start)
    return step, Learnt(memberships, transitions, labels, training.objectives, training.ending)
