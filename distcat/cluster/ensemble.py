"""Categories from many independent runs of exchange and joining, and their refinement as the corpus grows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Bools, Int32s, Int64s, Ints, Mapper
from distcat.cluster.ambiguity import find_alternatives, placed_alternatives
from distcat.cluster.consensus import consensus
from distcat.cluster.cues import Cues
from distcat.cluster.evidence import GRAINS, Evidence, gather_evidence
from distcat.cluster.exchange import UNPLACED, class_pairs, exchange
from distcat.cluster.joining import join_alike, log_odds
from distcat.cluster.membership import from_labels
from distcat.cluster.placing import Run, gather_choices
from distcat.cluster.seeding import Seeds, claim_classes
from distcat.cluster.settings import MANY_CLASSES, ClusterSettings
from distcat.cluster.shortlist import Shortlist, ampleness, pool_shortlist
from distcat.cluster.traits import Traits, gather_traits
from distcat.cluster.weights import Weights, read_weights

_POOLINGS = ((8, 15), (3, 30), (20, 15))  # words seen this often or less are tied by a suffix with this support
_MOST_POOLS = 2000
_INERTIA = 1.5  # nats a token that a word must gain to leave its category on a rerun


@dataclass(frozen=True)
class Shared:
    """What all runs read."""

    classes: int
    settings: ClusterSettings
    seed: int
    weights: Weights
    traits: Traits
    whole: Evidence
    poolings: list[tuple[Evidence, Int64s]]  # with the pooled item of each of the shortlist's items
    seeds: Seeds | None

    @property
    def places_words(self) -> bool:
        """A large corpus has few tokens of rare words, and is unlike any that placing was fitted on."""
        is_wanted = self.settings.place_words and self.settings.runs > 1
        return is_wanted and self.classes < MANY_CLASSES and not ampleness(self.traits.counts.sum())


def plan_runs(
    shortlist: Shortlist,
    classes: int,
    settings: ClusterSettings,
    seed: int,
    staged: Ints | None,
    seeds: Seeds | None = None,
    mapper: Mapper = map,
) -> tuple[Shared, list[int]]:
    def pooling(rare: int, support: int) -> tuple[Evidence | None, Int64s]:
        words = min(int((shortlist.counts[: shortlist.words] > rare).sum()), settings.run_words)
        words = max(words, 6 * (classes + settings.extra_classes))
        pooled, item_of = pool_shortlist(shortlist, words, max(support, shortlist.counts[words:].sum() / _MOST_POOLS))
        return None if pooled is shortlist else gather_evidence(pooled, settings), item_of

    tasks: list[partial[Any]] = [
        partial(gather_evidence, shortlist, settings),
        partial(gather_traits, shortlist, staged),
    ]
    tasks += [partial(pooling, *how) for how in _POOLINGS[: settings.runs]]
    whole, traits, *pooled = mapper(lambda task: task(), tasks)
    poolings = [(evidence or whole, item_of) for evidence, item_of in pooled]
    return Shared(classes, settings, seed, read_weights(), traits, whole, poolings, seeds), list(range(settings.runs))


def fine_classes(shared: Shared, run: int) -> tuple[Int32s, Int64s | None, Cues]:
    """One run's class of every item before the joins, the classes' names if there are seeds, and their cues."""
    evidence, item_of = shared.poolings[run % len(shared.poolings)]
    settings, classes = shared.settings, shared.classes
    fine = min(classes + settings.extra_classes, evidence.items)
    labels = np.full(evidence.items, UNPLACED)
    starters = np.random.default_rng((shared.seed, run)).permutation(min(evidence.items, 2 * fine))
    labels[starters] = np.arange(len(starters)) % fine  # the most frequent words in random pairs; the others wait
    labels = exchange(evidence, labels, fine, settings.sweeps)
    labels = exchange(shared.whole, labels[item_of], fine, max(settings.sweeps // 2, 1))
    names = None
    if shared.seeds:
        pairs = class_pairs(shared.whole, labels, int(labels.max()) + 1)
        labels, names = claim_classes(shared.seeds, labels, shared.traits.counts, pairs, classes)
        fine = len(names)
    return labels, names, Cues.of(shared.traits, class_pairs(shared.whole, labels, fine), labels)


def cluster_once(shared: Shared, run: int) -> Run:
    labels, names, cues = fine_classes(shared, run)
    odds = log_odds(cues, shared.weights, shared.classes)
    # No exchange follows the joins: likelihood would take back what they gain.
    groups = join_alike(odds, cues, shared.traits.counts.sum(), shared.classes, names)
    return Run(labels, groups, odds if shared.places_words else None)


def combine(shortlist: Shortlist, shared: Shared, runs: list[Run], mapper: Mapper = map) -> tuple[Int32s, sp.csr_array]:
    """The category of every item, and its alternatives. Each category holds a word, if there are enough words."""
    votes, traits, classes, seeds = [run.labels for run in runs], shared.traits, shared.classes, shared.seeds
    labels, odds = consensus(votes, traits.counts, classes, mapper), None
    if shared.places_words:
        placed, odds = gather_choices(shortlist, traits, runs, labels, classes).decide(shared.weights)
        labels = np.concatenate((placed, labels[len(placed) :]))
    if seeds:
        labels[seeds.items] = seeds.categories
    labels = _fill_classes(labels, classes, shortlist.words, seeds.mask(len(labels)) if seeds else None)
    others = find_alternatives(votes, labels, shortlist.counts, classes)
    if odds is not None:
        words = odds.shape[0]
        odds -= odds.multiply(from_labels(labels[:words], classes))  # a seed, say, ends elsewhere than it was placed
        others = sp.vstack([placed_alternatives(odds, traits.counts), others[words:]], format="csr")
    return labels, others


def refine(
    shortlist: Shortlist, labels: Ints, classes: int, settings: ClusterSettings, fixed: Bools | None = None
) -> Int32s:
    """Place the new items (label -1), and move an old one only if it clearly belongs elsewhere and is not fixed."""
    evidence = gather_evidence(shortlist, settings)
    fixed = np.zeros(shortlist.items, bool) if fixed is None else fixed & (labels != UNPLACED)
    labels = _fill_classes(labels, classes, shortlist.words, fixed)
    labels = exchange(evidence, labels, classes, 4, np.where(fixed, np.inf, _INERTIA / GRAINS * evidence.mass[:-1]))
    return _fill_classes(labels, classes, shortlist.words, fixed)


def place_rest(shortlist: Shortlist, labels: Ints, classes: int, settings: ClusterSettings, placed: Bools) -> Int32s:
    """As `refine`, but an item that is placed still moves to a class that would have no word."""
    return refine(shortlist, _fill_classes(labels, classes, shortlist.words), classes, settings, placed)


def _fill_classes(labels: Ints, classes: int, words: int, fixed: Bools | None = None) -> Int32s:
    """Give each class that holds no word the most frequent unplaced word, or else the rarest that can be spared."""
    labels = labels.astype(np.int32)
    own = labels[:words] if words >= classes else labels
    present, firsts = np.unique(own, return_index=True)
    spare = np.ones(len(own), bool) if fixed is None else ~fixed[: len(own)]
    spare[firsts] = False
    donors = np.concatenate((np.flatnonzero(own == UNPLACED), np.flatnonzero(spare & (own != UNPLACED))[::-1]))
    empty = np.setdiff1d(np.arange(classes), present)[: len(donors)]
    own[donors[: len(empty)]] = empty
    return labels
