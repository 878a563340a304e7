"""The maxent distribution of a jump's width, given the word to generate and the word to leave.

Its features are the bucket alone and with either word. So a probability is a product of three factors, and neither
the E-step nor the M-step needs the table of all three.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from distcat.arrays import Array, Float64s, Floats
from distcat.learn.lbfgs import Point, minimise

REACH = 7
NEAR = 2 * REACH + 1
FAR_BACK, FAR_AHEAD = NEAR, NEAR + 1
BUCKETS = NEAR + 2
EDGE = 0  # the context of the place before a sentence, and of the step after its last word
OTHER = 1  # the context of any word without one of its own

# Before any evidence, the likeliest jump is one word on.
_PRIOR = np.append(-0.4 * np.abs(np.arange(NEAR) - REACH - 1.0), (-1.5, -1.5))
_SHARED_VALUE = 3.0  # above 1, so that the penalty falls mostly on what one word does differently

Shape = tuple[int, int]  # the contexts of the generated side, and of the given side


class Factors(NamedTuple):
    """The factors, or how often each was used."""

    steps: Array  # by the context of the word to generate, and the bucket
    places: Array  # by the context of the word to leave, and the bucket
    normalisers: Array  # by the two contexts

    @classmethod
    def of(cls, flat: Array, shape: Shape) -> "Factors":
        first, second = BUCKETS * shape[0], BUCKETS * sum(shape)
        steps, places = flat[:first].reshape(-1, BUCKETS), flat[first:second].reshape(-1, BUCKETS)
        return cls(steps, places, flat[second:].reshape(shape))


def _normalised(steps: Floats, places: Floats) -> Float64s:
    return np.concatenate([steps.ravel(), places.ravel(), 1 / (steps @ places.T).ravel()], dtype=np.float64)


def factorised(table: Floats, shape: Shape) -> Float64s:
    """From the table of every probability, which release 0.2 stored."""
    whole = table.reshape(*shape, BUCKETS).astype(np.float64)
    return _normalised(whole[:, OTHER] / whole[OTHER, OTHER], whole[OTHER])


@dataclass(frozen=True)
class Jumps:
    """Its probabilities and its counts are flat `Factors`."""

    shape: Shape
    penalty: float

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return 1 + sum(self.shape), BUCKETS

    def probabilities(self, weights: Float64s) -> Float64s:
        scores = weights[1:].copy()
        scores[: self.shape[0]] += _PRIOR + _SHARED_VALUE * weights[0]
        factors = np.exp(scores - scores.max(axis=1, keepdims=True))
        return _normalised(factors[: self.shape[0]], factors[self.shape[0] :])

    def log_prior(self, weights: Float64s, probabilities: Float64s) -> float:
        return -self.penalty * float(np.vdot(weights, weights))

    def _uses(self, probabilities: Float64s, counts: Float64s) -> tuple[Float64s, Float64s]:
        """Of each context's buckets: as counted, and as these probabilities would share out the same jumps."""
        (steps, places, normalisers), used = Factors.of(probabilities, self.shape), Factors.of(counts, self.shape)
        jumps = used.normalisers * normalisers
        return np.vstack(used[:2]), np.vstack([steps * (jumps @ places), places * (jumps.T @ steps)])

    def _with_shared(self, by_context: Float64s, value: float) -> Float64s:
        return np.vstack([value * by_context[: self.shape[0]].sum(axis=0), by_context])

    def gradient(self, weights: Float64s, probabilities: Float64s, counts: Float64s) -> Float64s:
        surplus = np.subtract(*self._uses(probabilities, counts))
        return self._with_shared(surplus, _SHARED_VALUE) - 2 * self.penalty * weights

    def maximise(self, weights: Float64s, counts: Float64s, steps: int) -> Float64s:
        def loss(position: Float64s) -> Point:
            probabilities = self.probabilities(trial := position.reshape(weights.shape))
            value = counts @ np.log(probabilities) + self.log_prior(trial, probabilities)
            return Point(position, -float(value), -self.gradient(trial, probabilities, counts).ravel())

        uses = np.maximum(*self._uses(self.probabilities(weights), counts))
        curvature = self._with_shared(uses, _SHARED_VALUE**2) + (2 * self.penalty + 1e-6)
        return minimise(loss, weights, steps, curvature)
