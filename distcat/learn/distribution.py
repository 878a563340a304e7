"""Conditional distributions of the form p(outcome | condition) ∝ exp(weights · features)."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from distcat.arrays import Float64s, Floats, Int64s, Ints
from distcat.learn.lbfgs import Point, minimise

if TYPE_CHECKING:
    import scipy.sparse as sp

_LEAST_COUNT = 1e-9  # keeps every logarithm finite


@dataclass(frozen=True)
class Distribution:
    """A table of probabilities in which each group of consecutive rows sums to one.

    With `columns`, the table is (rows, columns): every column has its own weights and is normalised apart, but all
    share one feature matrix. That is how an HMM's states share the features of words.
    """

    groups: Int64s  # the row at which each group starts, then the number of rows; no group is empty
    features: "sp.csr_array | Floats | None" = None  # row by feature; None gives each row a weight of its own
    penalty: float = 0.0  # κ in κ‖weights‖²
    columns: int | None = None
    base: Float64s | None = None  # fixed scores, added to the features'
    smoothing: float = 0.0  # added to each count, as a Dirichlet prior would

    @property
    def weight_shape(self) -> tuple[int, ...]:
        rows = int(self.groups[-1]) if self.features is None else self.features.shape[1]
        return (rows,) if self.columns is None else (rows, self.columns)

    def _over_groups(self, operation: np.ufunc, table: Float64s) -> Float64s:
        """Reduce each group, and give the result to each of its rows."""
        if len(self.groups) == 2:
            return operation.reduce(table, axis=0, keepdims=True)
        return np.repeat(operation.reduceat(table, self.groups[:-1], axis=0), np.diff(self.groups), axis=0)

    def _normalise(self, weights: Float64s) -> tuple[Float64s, Float64s]:
        """The probabilities and their logarithms."""
        scores = weights.copy() if self.features is None else self.features @ weights
        if self.base is not None:
            scores += self.base
        scores -= self._over_groups(np.maximum, scores)
        probabilities = np.exp(scores)
        totals = self._over_groups(np.add, probabilities)
        probabilities /= totals
        scores -= np.log(totals)
        return probabilities, scores

    def probabilities(self, weights: Float64s) -> Float64s:
        return self._normalise(weights)[0]

    def log_prior(self, weights: Float64s, probabilities: Float64s) -> float:
        """What the penalty and the smoothing add to the objective."""
        smoothed = self.smoothing * np.log(np.maximum(probabilities, 1e-300)).sum() if self.smoothing else 0.0
        return float(smoothed - self.penalty * np.vdot(weights, weights))

    def gradient(self, weights: Float64s, probabilities: Float64s, counts: Float64s) -> Float64s:
        """Of the log prior plus the expected log-likelihood; where the counts are the weights' own, the marginal."""
        counts = counts + self.smoothing if self.smoothing else counts
        surplus = counts - self._over_groups(np.add, counts) * probabilities
        return (surplus if self.features is None else self.features.T @ surplus) - 2 * self.penalty * weights

    @cached_property
    def _squared_features(self) -> "sp.csc_array | Floats":
        assert self.features is not None
        return (self.features**2).T

    def maximise(self, weights: Float64s, counts: Float64s, steps: int) -> Float64s:
        """The M-step: weights that fit the counts at least as well as the given ones."""
        if self.features is None:  # the probabilities are the counts, divided
            logarithms = np.log(counts + (self.smoothing + _LEAST_COUNT))
            return logarithms if self.base is None else logarithms - self.base
        smoothed = counts + self.smoothing

        def loss(position: Float64s) -> Point:
            trial = position.reshape(weights.shape)
            probabilities, logarithms = self._normalise(trial)
            value = np.vdot(smoothed, logarithms) - self.penalty * (position @ position)
            return Point(position, -float(value), -self.gradient(trial, probabilities, counts).ravel())

        # Counts span many orders of magnitude; scaling each weight by its own makes a few steps enough.
        fitted = self._over_groups(np.add, smoothed) * self.probabilities(weights)
        curvature = self._squared_features @ np.maximum(fitted, smoothed) + (2 * self.penalty + 1e-6)
        return minimise(loss, weights, steps, curvature)


@dataclass(frozen=True)
class Scattered(Distribution):
    """The same, where a group's rows may lie anywhere."""

    owners: Ints = field(kw_only=True)  # each row's group

    @classmethod
    def of(
        cls,
        owners: Ints,
        features: "sp.csr_array | Floats | None" = None,
        penalty: float = 0.0,
        base: Float64s | None = None,
    ) -> "Scattered":
        return cls(np.array([0, len(owners)]), features, penalty, base=base, owners=owners)

    def _over_groups(self, operation: np.ufunc, table: Float64s) -> Float64s:
        reduced = np.full(self.owners.max() + 1, 0.0 if operation is np.add else -np.inf)
        operation.at(reduced, self.owners, table)
        return reduced[self.owners]
