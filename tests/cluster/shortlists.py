"""Shortlists for tests."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.cluster.ensemble import cluster_once, combine, plan_runs
from distcat.cluster.settings import ClusterSettings
from distcat.cluster.shortlist import Shortlist
from distcat.text.spelling import shapes

ENDINGS = ("a", "ik", "on", "et", "ux")
QUICK = ClusterSettings(runs=3, extra_classes=8)


def shortlist_of(sentences):
    """The shortlist of all the words, and the words as written."""
    counts = Counter(word for sentence in sentences for word in sentence)
    words = sorted(counts, key=lambda word: (-counts[word], word))
    index = {word: number for number, word in enumerate([*words, None])}
    ids = np.array([len(words)] + [index[word] for sentence in sentences for word in (*sentence, None)])
    bigrams = sp.csr_array((np.ones(len(ids) - 1, np.int64), (ids[:-1], ids[1:])), (len(index), len(index)))
    written = pa.array(words)
    tokens = np.array([counts[word] for word in words])
    return Shortlist(len(words), pc.utf8_lower(written), shapes(written), tokens, np.ones_like(tokens), bigrams), words


def planted_sentences(count, seed=0):
    """Words of five categories, each with its own ending, that mostly follow one another in a ring."""
    rng = np.random.default_rng(seed)
    sentences = []
    for _ in range(count):
        categories = np.cumsum(rng.choice([1, 2], rng.integers(3, 10), p=[0.85, 0.15])) % len(ENDINGS)
        stems = rng.zipf(1.4, len(categories)) % 400
        sentences.append(
            [chr(97 + s % 20) + chr(97 + s // 20) + ENDINGS[c] for s, c in zip(stems, categories, strict=True)]
        )
    return sentences


def purity(shortlist, words, labels):
    """The share of tokens whose class is mostly of their planted category."""
    table = np.zeros((labels.max() + 1, len(ENDINGS)))
    np.add.at(table, (labels, [ENDINGS.index(word[2:]) for word in words]), shortlist.counts)
    return table.max(1).sum() / table.sum()


def cluster(shortlist, classes, settings=QUICK, seed=0, staged=None):
    shared, runs = plan_runs(shortlist, classes, settings, seed, staged)
    return combine(shortlist, shared, [cluster_once(shared, run) for run in runs])[0]
