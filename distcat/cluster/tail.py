"""Scoring any word, on its own, against finished categories."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s, Int32s, Int64s
from distcat.cluster.evidence import EMPHASIS, GRAINS, SMOOTHING, damp, spelling_templates, template_weights
from distcat.cluster.settings import ClusterSettings
from distcat.cluster.shortlist import Shortlist
from distcat.compiled import kernel
from distcat.text.spelling import shapes

_CONTEXT_SMOOTHING = 0.4


@dataclass(frozen=True)
class NaiveBayes:
    """Naive Bayes tables of log probabilities, with a column for each class."""

    labels: Int32s  # of the items, and the boundary's last
    contexts: Float32s  # (2 * (classes + 1), classes): the neighbour's class on the left, then on the right
    values: list[pa.Array]  # of each spelling template
    spelling: Float32s  # a row for each template's values, each template ending in a row for all other values
    prior: Float32s
    damping: float


def fit_naive_bayes(shortlist: Shortlist, labels: Int32s, classes: int, settings: ClusterSettings) -> NaiveBayes:
    with_boundary = np.append(labels, classes).astype(np.int32)
    bigrams = shortlist.bigrams
    damped = damp(bigrams, settings.damping).data / GRAINS
    cells = np.repeat(with_boundary * (classes + 1), np.diff(bigrams.indptr)) + with_boundary[bigrams.indices]
    pairs = np.bincount(cells, damped, (classes + 1) ** 2).reshape(classes + 1, -1)
    sides = [side[:, :classes] + _CONTEXT_SMOOTHING for side in (pairs, pairs.T)]
    contexts = np.concatenate([np.log(side / side.sum(0)) for side in sides])

    types = np.bincount(labels, shortlist.types, classes)  # a pool speaks for all its words
    values, tables = [], []
    templates = spelling_templates(shortlist.forms, shortlist.shapes, shortlist.words)
    for column, weight in zip(templates, template_weights(settings), strict=True):
        encoded = column.drop_null().dictionary_encode()
        size = len(encoded.dictionary)
        cells = encoded.indices.to_numpy().astype(np.int64) * classes + labels[: len(encoded)]
        spelt = np.bincount(cells, shortlist.types[: len(encoded)], (size + 1) * classes).reshape(-1, classes)
        shares = (spelt + SMOOTHING) / (spelt.sum(0) + SMOOTHING * size)
        values.append(encoded.dictionary)
        tables.append(weight * np.log(shares.astype(np.float32)))
    prior, spelling = np.log(types + 0.5).astype(np.float32), np.concatenate(tables)
    return NaiveBayes(with_boundary, contexts.astype(np.float32), values, spelling, prior, settings.damping)


def score_words(
    classifier: NaiveBayes, words: pa.Array, left: sp.csr_array, right: sp.csr_array, best: int
) -> tuple[Int32s, Float32s]:
    """Each word's `best` classes (all, if there are fewer), falling, and their probabilities: both (words, best).

    `left` and `right` count its neighbours, word by item, with the boundary last.
    """
    rows, start = [], 0
    templates = spelling_templates(pc.utf8_lower(words), shapes(words), len(words))
    for column, known in zip(templates, classifier.values, strict=True):
        rows.append(start + pc.index_in(column, known.cast(column.type)).fill_null(len(known)).to_numpy())
        start += len(known) + 1
    best = min(best, len(classifier.prior))
    top, probabilities = np.zeros((len(words), best), np.int32), np.zeros((len(words), best), np.float32)
    both = sp.hstack([left, right], format="csr")
    context_of = np.concatenate((classifier.labels, classifier.labels + np.int32(len(classifier.prior) + 1)))
    damped = both.data.astype(np.float32) ** np.float32(classifier.damping)
    given = both.indptr.astype(np.int64), both.indices.astype(np.int32, copy=False), damped, context_of
    tables = classifier.contexts, classifier.spelling, classifier.prior
    _score(*given, np.stack(rows, 1).astype(np.int32), tables, top, probabilities)
    return top, probabilities


@kernel
def _score(
    offsets: Int64s,
    neighbours: Int32s,
    counts: Float32s,
    context_of: Int32s,
    features: Int32s,  # (words, templates)
    tables: tuple[Float32s, Float32s, Float32s],
    top: Int32s,
    probabilities: Float32s,
) -> None:
    contexts, spelling, prior = tables
    classes, best = len(prior), top.shape[1]
    scores, kept = np.empty(classes, np.float32), np.empty(best)
    seen, touched = np.zeros(len(contexts)), np.empty(len(contexts) + 1, np.int64)
    for word in range(len(top)):
        found, mass = 0, 0.0
        for j in range(offsets[word], offsets[word + 1]):
            if counts[j] > 0:
                context = context_of[neighbours[j]]
                touched[found] = context
                found += seen[context] == 0
                seen[context] += counts[j]
                mass += counts[j] / 2
        for c in range(classes):
            scores[c] = prior[c]
        for t in range(features.shape[1]):
            row = spelling[features[word, t]]
            for c in range(classes):
                scores[c] += row[c]
        emphasis = np.float32(max(mass, 1.0) ** EMPHASIS)
        for c in range(classes):
            scores[c] *= emphasis
        for i in range(found):
            row, amount = contexts[touched[i]], np.float32(seen[touched[i]])
            seen[touched[i]] = 0
            for c in range(classes):
                scores[c] += amount * row[c]

        for place in range(best):
            kept[place] = -np.inf
        for c in range(classes):
            if scores[c] > kept[best - 1]:
                place = best - 1
                while place > 0 and scores[c] > kept[place - 1]:
                    kept[place], top[word, place] = kept[place - 1], top[word, place - 1]
                    place -= 1
                kept[place], top[word, place] = scores[c], c
        # A word's tokens are not independent witnesses, so certainty grows with the root of their number.
        temperature, highest, total = np.sqrt(max(mass, 1.0)), kept[0], 0.0
        for place in range(best):
            kept[place] = np.exp((kept[place] - highest) / temperature)
            total += kept[place]
        for place in range(best):
            probabilities[word, place] = kept[place] / total
