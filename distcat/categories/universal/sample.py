"""A sample of text as the prior sees it: words, their neighbours, and several clusterings of them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s, Int32s, Int64s
from distcat.categories.universal.measures import tally
from distcat.categories.universal.stored import neighbours
from distcat.cluster.evidence import gather_evidence
from distcat.cluster.exchange import UNPLACED, exchange
from distcat.cluster.settings import ClusterSettings
from distcat.cluster.shortlist import Shortlist, pool_shortlist
from distcat.text.sentences import BY_FREQUENCY, Sentences, numbers, places_among
from distcat.text.spelling import shapes

SIZES = (20, 48, 100)  # the classes of the clusterings
RUNS = 3  # of each size
_POOLINGS = ((8, 15), (3, 30), (2, 15))  # for each run: words seen this often or less start tied by a suffix
_SWEEPS = 5


@dataclass(frozen=True)
class Sample:
    sentences: Sentences  # words by falling count, and without the capitals that only open a sentence
    counts: Float32s
    before: Int32s  # each token's neighbour; the sentence boundary comes after the words
    after: Int32s
    pairs: sp.csr_array  # bigram counts, with the boundary last
    classes: Int32s  # (sizes, runs, words)

    @classmethod
    def of(cls, sentences: Sentences, seed: int = 0) -> "Sample":
        """It keeps the order of the tokens, of which there must be some."""
        sentences = _by_frequency(_without_opening_capitals(sentences))
        ids, size, offsets = sentences.ids, len(sentences.words), sentences.offsets
        before, after = neighbours(sentences)
        counts, openers = np.bincount(ids), ids[offsets[:-1]]
        pairs = tally(np.append(ids, np.full_like(openers, size)), np.append(after, openers), (size + 1, size + 1))
        spelling = pc.utf8_lower(sentences.words), shapes(sentences.words)
        shortlist = Shortlist(size, *spelling, counts, np.ones_like(counts), pairs.astype(np.int64))
        return cls(sentences, counts.astype(np.float32), before, after, pairs, _cluster(shortlist, seed))


def _without_opening_capitals(sentences: Sentences) -> Sentences:
    """A sentence's first word becomes its lower-case twin, if that is the commoner elsewhere."""
    offsets, ids, size = np.unique(sentences.offsets), sentences.ids.astype(np.int32), len(sentences.words)
    openers = ids[offsets[:-1]]
    inside = np.bincount(ids, minlength=size) - np.bincount(openers, minlength=size)
    twins = places_among(pc.utf8_lower(sentences.words), sentences.words)
    ids[offsets[:-1]] = np.where((twins >= 0) & (inside[twins] > inside), twins, np.arange(size))[openers]
    return Sentences(sentences.words, ids, offsets).compacted()


def _by_frequency(sentences: Sentences) -> Sentences:
    table = pa.table({"word": sentences.words, "count": np.bincount(sentences.ids)})
    order: Int64s = numbers(pc.sort_indices(table, BY_FREQUENCY))
    return Sentences(sentences.words.take(order), np.argsort(order).astype(np.int32)[sentences.ids], sentences.offsets)


def _cluster(shortlist: Shortlist, seed: int) -> Int32s:
    """By exchange alone: joining is fitted to gold tags, and the prior must not depend on the run's settings."""
    settings, rng = ClusterSettings(), np.random.default_rng(seed)
    whole, found = gather_evidence(shortlist, settings), np.zeros((len(SIZES), RUNS, shortlist.words), np.int32)
    for run, (rare, support) in enumerate(_POOLINGS):
        pooled, item_of = pool_shortlist(shortlist, max(int((shortlist.counts > rare).sum()), 400), support)
        evidence = whole if pooled is shortlist else gather_evidence(pooled, settings)
        for level, size in enumerate(SIZES):
            size, labels = min(size, evidence.items), np.full(evidence.items, UNPLACED)
            starters = rng.permutation(min(evidence.items, 2 * size))
            labels[starters] = np.arange(len(starters)) % size
            found[level, run] = exchange(whole, exchange(evidence, labels, size, _SWEEPS)[item_of], size, 2)
    return found
