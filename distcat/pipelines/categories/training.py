"""From clusters to a tagger."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.cluster.head import Head
from distcat.cluster.membership import best_of, falling, from_columns, from_labels
from distcat.cluster.seeding import Seeds
from distcat.cluster.tail import freeze, score_words
from distcat.corpus.items import Items
from distcat.models.hmm.features import Spelt, Template, feature_matrix, fingerprint
from distcat.models.hmm.model import LEAST_SHARE, build_hmm, class_bigrams, smoothed_transitions
from distcat.pipelines.job import Job
from distcat.pipelines.sharding import Sharded
from distcat.settings.categories import CategorySettings
from distcat.store.work import Step

# The share of a word that the HMM starts by dividing as its contexts and spelling suggest; its cluster has the rest.
# A rare word's few contexts have already had their say in the clustering.
_DOUBT, _RARE_DOUBT, _RARE_COUNT = 0.1, 0.01, 20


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


def soften(head: Head, items: Items, labels: Array, seeds: Seeds, settings: CategorySettings) -> sp.csr_array:
    """Each item's cluster, and the few other categories that it may take in context. A seed has no others."""
    frozen, words, best = freeze(head, labels, settings.classes, settings.cluster), head.words, settings.hmm.candidates
    left, right = head.bigrams.T.tocsr()[:words], head.bigrams[:words]
    top, shares = score_words(frozen, items.words, left, right, best or settings.classes)
    own = labels[:words]
    top[(top != own[:, None]).all(1), -1] = own[(top != own[:, None]).all(1)]
    doubt = shares * np.where(head.counts[:words, None] < _RARE_COUNT, _RARE_DOUBT, _DOUBT)
    weights = (top == own[:, None]) + np.where(doubt < LEAST_SHARE, 0, doubt)
    weights[seeds.items] = top[seeds.items] == seeds.categories[:, None]
    pools = from_labels(labels[words:], settings.classes)
    return sp.vstack([from_columns(top, weights, settings.classes), pools], format="csr")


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
