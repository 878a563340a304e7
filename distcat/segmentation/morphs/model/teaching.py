"""Learning from a person's examples: a logistic regression that corrects the prior's last pass.

Its features are that network's hidden units, which learn how finely the person splits, and the symbols on each side.
"""

from functools import partial

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Bools, Float32s, Float64s
from distcat.cluster.weights import Scorer
from distcat.learn.lbfgs import Point, minimise
from distcat.segmentation.model.substrings import UNKNOWN
from distcat.segmentation.morphs.model.grams import Places
from distcat.segmentation.morphs.model.prior import Correction, contexts_of, logistic

_SCALES = {"context": 0.6, "units": 0.5, "bias": 1.0}  # the standard deviations of the weights' Gaussian priors
_STEPS = 60


def taught(scorer: Scorer, places: Places, cues: Float32s, is_cut: Bools) -> tuple[Scorer, Correction]:
    """The examples' places and cues, and where they have boundaries."""
    inside = np.flatnonzero(~places.is_start)
    if not len(inside):
        return scorer, Correction.none()
    hidden = scorer.hidden(cues[inside]) * scorer.outer
    grams, mean = contexts_of(places)[:, inside], hidden.mean(0)
    windows, rows = np.nonzero(grams != UNKNOWN)
    width = int(grams.max()) + 2
    keys, columns = np.unique(windows * width + grams[windows, rows], return_inverse=True)
    near = sp.csr_array((np.ones(len(rows)), (rows, columns)), (len(inside), len(keys)))
    blocks = {"context": near, "units": sp.csr_array(hidden - mean), "bias": sp.csr_array(np.ones((len(inside), 1)))}
    scales = np.repeat([_SCALES[name] for name in blocks], [block.shape[1] for block in blocks.values()])
    features = sp.hstack(list(blocks.values()), format="csr").multiply(scales).tocsr()
    weights = scales * _regression(features, hidden.sum(1).astype(np.float64), is_cut[inside])
    contexts, units = np.zeros((len(grams), width), np.float32), weights[len(keys) : -1]
    contexts.flat[keys] = weights[: len(keys)]
    outer = (scorer.outer * (1 + units)).astype(np.float32)
    return scorer._replace(outer=outer), Correction(contexts, (weights[-1:] - mean @ units).astype(np.float32))


def regression_loss(features: sp.csr_array, offsets: Float64s, labels: Bools, weights: Float64s) -> Point:
    odds = features @ weights + offsets
    value = np.logaddexp(0, odds).sum() - odds[labels].sum() + weights @ weights / 2
    return Point(weights, float(value), features.T @ (logistic(odds) - labels) + weights)


def _regression(features: sp.csr_array, offsets: Float64s, labels: Bools) -> Float64s:
    loss = partial(regression_loss, features, offsets, labels)
    return minimise(loss, np.zeros(features.shape[1]), _STEPS)
