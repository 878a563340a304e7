"""The tagger as a model for the trainers: its distributions, where they start, and what it has learnt."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Float64s, offsets_of, rows_of
from distcat.categories.hmm.expectation import Candidates, HmmExpectation
from distcat.categories.settings import CategorySettings
from distcat.cluster.capitals import Ties
from distcat.cluster.membership import falling, strongest
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.uses import SecondUse, without_uses
from distcat.learn.distribution import Distribution
from distcat.learn.model import UNIT, Model
from distcat.text.repeats import Repeats
from distcat.text.sentences import Sentences

LEAST_SHARE = 1e-3  # of a word's best membership: weaker ones are not stored
MOST_MEMBERSHIPS = 16
_SMOOTHING = 0.01
_UNSAMPLED = 1e-3  # of the count that a word would be expected to have
_TRANSITION_PENALTY = 1.0


@dataclass(frozen=True)
class Hmm(Model):
    distributions: Mapping[str, Distribution]
    expectation: HmmExpectation
    sharpen: float
    ambiguous: list[int]  # items that are not sharpened
    pairs: Float64s | None  # the whole corpus's category bigrams, where they stand in for the text that a sample lacks

    def on_share(self, share: float, weights: Mapping[str, Float64s]) -> "Hmm":
        """To go on from these weights with another sample."""
        emissions = self.distributions["emissions"]
        emissions = replace(emissions, penalty=emissions.penalty * share / self.expectation.sample_share)
        tables = {**self.distributions, "emissions": emissions}
        return replace(
            self, distributions=tables, start=weights, expectation=replace(self.expectation, sample_share=share)
        )

    def log_likelihood(self, weights: Mapping[str, Float64s], sentences: Sentences) -> float:
        """In nats for each token."""
        probabilities = self.probabilities(weights)
        counts = {name: np.zeros(table.shape, np.int64) for name, table in probabilities.items()}
        total = sum(
            self.expectation.expect(batch, probabilities, False, counts)
            for batch in self.expectation.batches(sentences)
        )
        return total / UNIT / len(sentences.ids)

    def adjust(self, counts: dict[str, Float64s]) -> dict[str, Float64s]:
        emitted = self._sharpened(counts["emissions"])
        table, share = self.distributions["emissions"], self.expectation.sample_share
        if share < 1 and table.features is None and table.base is not None:
            # Dividing counts would forget the start of a word that the sample lacks.
            emitted = np.where(emitted > 0, emitted, _UNSAMPLED * share * np.exp(table.base))
        rest = 0 if self.pairs is None else (1 - share) * self.pairs.ravel()
        return {"emissions": emitted, "transitions": counts["transitions"] + rest}

    def _sharpened(self, emitted: Float64s) -> Float64s:
        """Most words belong to one category, but likelihood would rather spread them: push back."""
        if self.sharpen == 1:
            return emitted
        candidates = self.expectation.candidates
        raised = emitted**self.sharpen
        if candidates is None:
            item = np.arange(len(emitted))
            scale = emitted.sum(1, keepdims=True) / np.maximum(raised.sum(1, keepdims=True), 1e-300)
        else:
            item = np.empty(len(emitted), np.intp)
            item[candidates.slots] = rows_of(candidates.starts)
            scale = (np.bincount(item, emitted) / np.maximum(np.bincount(item, raised), 1e-300))[item]
        spared = np.isin(item, self.ambiguous)
        raised[spared], scale[spared] = emitted[spared], 1
        return raised * scale

    def learnt(self, weights: Mapping[str, Float64s]) -> tuple[sp.csr_array, Float64s]:
        """Each item's p(category | item), falling, and the transitions, (histories, classes + 1)."""
        probabilities, candidates = self.probabilities(weights), self.expectation.candidates
        classes, emissions = self.expectation.classes, probabilities["emissions"]
        transitions = probabilities["transitions"].reshape(-1, classes + 1)
        shares = _long_run_shares(transitions)[:classes]
        if candidates is None:
            return strongest(emissions * shares, MOST_MEMBERSHIPS, LEAST_SHARE), transitions
        joint = emissions[candidates.slots] * shares[candidates.categories]
        by_item = sp.csr_array((joint, candidates.categories, candidates.starts), (len(candidates.starts) - 1, classes))
        return falling(by_item, LEAST_SHARE), transitions


def _long_run_shares(transitions: Float64s) -> Float64s:
    """How often the chain visits each category, sentence after sentence."""
    histories, width = transitions.shape
    visits = np.zeros(histories)
    visits[-1] = 1
    for _ in range(300 if histories * width < 1e6 else 60):
        if histories == width:
            moved = visits @ transitions
        else:
            moved = np.einsum("ab,abc->bc", visits.reshape(width, width), transitions.reshape(width, width, width))
            moved[:, -1], moved[-1, -1] = 0, moved[:, -1].sum()  # every sentence starts from two boundaries
        visits = 0.2 * visits + 0.8 * moved.ravel()  # damped, since a chain can be periodic
    return visits.reshape(-1, width).sum(0) + 1e-12


def class_bigrams(shortlist: Shortlist, memberships: sp.csr_array) -> Float64s:
    """Bigram counts weighted by membership, (classes + 1, classes + 1) with the boundary last."""
    with_boundary = sp.csr_array(sp.block_diag([memberships, sp.csr_array([[1.0]])], "csr"))
    return (with_boundary.T @ (shortlist.bigrams @ with_boundary)).toarray()


def smoothed_transitions(pairs: Float64s) -> Float64s:
    smoothed = pairs + _SMOOTHING
    return smoothed / smoothed.sum(1, keepdims=True)


def build_hmm(
    shortlist: Shortlist,
    items: Ties,
    start: sp.csr_array | None,
    uses: list[SecondUse],
    features: sp.csr_array | None,
    settings: CategorySettings,
    repeats: Repeats,
) -> Hmm:
    """From memberships, by Bayes's rule, or else from small random weights.

    The start's log probabilities are fixed scores, so the penalty on weights pulls the model back to its start.
    """
    classes, tokens = settings.classes, int(shortlist.counts.sum())
    share = min(1.0, settings.hmm.sample_tokens / tokens)
    penalty = settings.train.penalty(round(tokens * share))
    candidates = None
    if start is None or not settings.hmm.candidates:
        base = None if start is None else np.log((start.toarray() + 1e-6) * shortlist.counts[:, None])
        emissions = Distribution(np.array([0, shortlist.items]), features, penalty, columns=classes, base=base)
    else:
        emissions, candidates = _sparse_emissions(shortlist, start, features, penalty)
    pairs = None if start is None else without_uses(class_bigrams(shortlist, start), uses)
    distributions = {"emissions": emissions, "transitions": _transitions(pairs, settings, penalty)}
    random = np.random.default_rng(settings.seed)
    spread = 0.01 if start is None else 0.0
    weights = {name: random.uniform(-spread, spread, table.weight_shape) for name, table in distributions.items()}
    expectation = HmmExpectation(items, classes, candidates, share, repeats)
    rest = pairs if settings.start == "consensus" and settings.hmm_order == 1 else None
    return Hmm(distributions, weights, expectation, settings.hmm.sharpen, [use.item for use in uses], rest)


def _sparse_emissions(
    shortlist: Shortlist, start: sp.csr_array, features: sp.csr_array | None, penalty: float
) -> tuple[Distribution, Candidates]:
    """A row for each candidate, by category. Only the pairs of feature and category that occur get a weight."""
    order = np.argsort(start.indices.astype(np.uint16), kind="stable")
    slots = np.empty(len(order), np.int32)
    slots[order] = np.arange(len(order))
    item = rows_of(start.indptr)[order]
    groups = np.unique(offsets_of(np.bincount(start.indices)))
    if features is not None:
        features = features[item]
        numbering, width = np.zeros(features.shape[1], np.int32), 0
        for begin, end in zip(features.indptr[groups[:-1]], features.indptr[groups[1:]], strict=True):
            own = features.indices[begin:end]
            used = np.flatnonzero(np.bincount(own))
            numbering[used] = np.arange(width, width := width + len(used))
            own[:] = numbering[own]
        features = sp.csr_array((features.data, features.indices, features.indptr), (len(item), width))
    base = np.log(start.data[order] * shortlist.counts[item])
    return Distribution(groups, features, penalty, base=base), Candidates(start.indptr, start.indices, slots)


def _transitions(pairs: Float64s | None, settings: CategorySettings, penalty: float) -> Distribution:
    width, order = settings.classes + 1, settings.hmm_order
    groups = np.arange(width**order + 1) * width
    base = None if pairs is None else np.tile(np.log(smoothed_transitions(pairs)).ravel(), width ** (order - 1))
    if order == 1 or not settings.train.features:
        return Distribution(groups, None, penalty, base=base, smoothing=_SMOOTHING)
    # A trigram backs off to its last two categories, and to its first and last.
    cells = np.arange(width**3)
    shared = (cells, width**3 + cells % width**2, width**3 + width**2 + cells // width**2 * width + cells % width)
    features = sp.csr_array((np.ones(3 * len(cells)), np.stack(shared, 1).ravel(), np.arange(len(cells) + 1) * 3))
    return Distribution(groups, features, _TRANSITION_PENALTY, base=base)
