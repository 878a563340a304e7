"""What a model gives the trainers: its distributions, a start, and an E-step."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from distcat.arrays import Array, Bools, Float64s, Int64s
from distcat.store.location import Location

# Expected counts and log-likelihoods are whole numbers of 1/UNIT, so sums do not depend on their order.
# A count of 10^12 still fits in an int64.
UNIT = 1 << 22

Batch = tuple[Array, ...]


class Table(Protocol):
    """Probabilities that follow from weights: a Distribution, or a model's own. `Distribution` says more."""

    @property
    def weight_shape(self) -> tuple[int, ...]: ...

    def probabilities(self, weights: Float64s) -> Array: ...

    def log_prior(self, weights: Float64s, probabilities: Float64s) -> float: ...

    def maximise(self, weights: Float64s, counts: Float64s, steps: int) -> Float64s: ...


@runtime_checkable
class Differentiable(Table, Protocol):
    """What the gradient trainer needs."""

    def gradient(self, weights: Float64s, probabilities: Float64s, counts: Float64s) -> Float64s: ...


class Expectation(Protocol):
    """The half of a model that runs on the workers. It is pickled and sent to each of them once."""

    def prepare(self, shard: Location) -> list[Batch]:
        """Read a shard into tuples of arrays, cut by the data alone. Threads share the batches out."""

    def expect(self, batch: Any, probabilities: Mapping[str, Float64s], hard: bool, counts: dict[str, Int64s]) -> int:
        """Add the batch's expected counts to `counts` and return its log-likelihood, both in UNITs.

        With `hard`, both are those of the best analysis only. `counts` has the shapes of `probabilities`.
        """


Slices = Mapping[str, Bools]  # for some flat tables, which of their rows are meant


def sliced(expectation: Expectation, shards: Sequence[Location]) -> tuple[Expectation, Slices]:
    """For a worker with only these shards: an expectation that takes only these rows, and the same batches.

    One whose tables are large says so with a method of this name.
    """
    return own(shards) if (own := getattr(expectation, "sliced", None)) else (expectation, {})


class Expected(NamedTuple):
    counts: dict[str, Int64s]
    likelihood: int
    slices: Slices = {}  # noqa: RUF012  (never changed)


def total(parts: Iterable[Expected]) -> Expected:
    counts: dict[str, Int64s] = {}
    likelihood = 0
    for part in parts:
        likelihood += part.likelihood
        for name, table in part.counts.items():
            rows = part.slices.get(name)
            if rows is None:
                counts[name] = counts[name] + table if name in counts else table
                continue
            whole = np.zeros(len(rows), np.int64)
            whole[rows] = table
            counts[name] = np.add(whole, counts.get(name, 0), out=whole)
    return Expected(counts, likelihood)


class ShardPool(Protocol):
    def expect(self, probabilities: Mapping[str, Float64s], hard: bool) -> Expected:
        """One E-step over every shard, each counted exactly once."""


@dataclass(frozen=True)
class Model:
    """The half that stays on the driver, with the other."""

    distributions: Mapping[str, Table]
    start: Mapping[str, Float64s]  # each distribution's first weights
    expectation: Expectation
    converges: ClassVar[bool] = True  # false if its rounds follow a plan, so that the cap is their proper end

    def probabilities(self, weights: Mapping[str, Float64s]) -> dict[str, Float64s]:
        return {name: table.probabilities(weights[name]) for name, table in self.distributions.items()}

    def adjust(self, counts: dict[str, Float64s]) -> dict[str, Float64s]:
        """A subclass may change the expected counts before EM's M-step, and so give up its rising likelihood."""
        return counts

    def maximise(
        self, weights: Mapping[str, Float64s], counts: dict[str, Float64s], steps: int, done: int
    ) -> dict[str, Float64s]:
        """EM's M-step, after `done` earlier ones."""
        counts = self.adjust(counts)
        return {name: table.maximise(weights[name], counts[name], steps) for name, table in self.distributions.items()}
