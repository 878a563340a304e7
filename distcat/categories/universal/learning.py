"""From a sample of a corpus and the run's categories to the tables that give universal tags."""

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.categories.universal.measures import tally
from distcat.categories.universal.prior import Prior
from distcat.categories.universal.sample import Sample
from distcat.categories.universal.statistics import Statistics
from distcat.categories.universal.stored import StoredTags, normalised
from distcat.cluster.guesser import Guesser
from distcat.text.sentences import Sentences
from distcat.text.spelling import shapes

SAMPLE_TOKENS = 100_000  # no more than a treebank has, so the statistics of any corpus are like those of the fitting
_DAMPING = 0.75  # of a word's count, as its say in its category
_CATEGORY_WEIGHT, _CONTEXT_WEIGHT = 0.4, 0.25


def learn_tags(sentences: Sentences, memberships: sp.csr_array, prior: Prior) -> StoredTags:
    """`memberships` has a row for each of the sentences' words, all of which must occur."""
    sample, words = Sample.of(sentences), sentences.words
    guesses, ids = prior.guess(Statistics(sample)), sample.sentences.ids
    uses = tally(sentences.ids, ids, (len(words), len(guesses)))  # "The" is "the" where it opens a sentence
    table = normalised(uses @ guesses)
    by_category = normalised(memberships.T @ (uses.sum(1)[:, None] ** _DAMPING * table) + table.mean(0))
    guesser = Guesser.learn(pc.utf8_lower(words), shapes(words), sp.csr_array(table))
    classes = sample.classes.reshape(-1, len(guesses)).T[uses.indices[uses.indptr[:-1]]]

    sharp = np.pad(normalised(guesses**2), ((0, 1), (0, 1)))
    sharp[-1, -1] = 1
    pairs = sharp.T @ (sample.pairs @ sharp).astype(np.float64)
    lifts = (pairs + 1) / (np.outer(pairs.sum(1), pairs.sum(0)) / pairs.sum() + 1)
    return StoredTags(
        words=words,
        table=table.astype(np.float16),
        classes=classes.astype(np.int16),
        by_category=by_category,
        category_weight=_CATEGORY_WEIGHT,
        endings=guesser.endings,
        by_ending=guesser.table,
        lifts=lifts.astype(np.float32),
        context_weight=_CONTEXT_WEIGHT,
    )
