"""The shipped prior: small networks from a word's statistics to its tag. benchmarks/fit_prior.py fits them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s, Floats
from distcat.categories.universal.statistics import Statistics
from distcat.categories.universal.stored import normalised
from distcat.store.location import Location
from distcat.store.tables import read_arrays, write_arrays

WEIGHTS = Path(__file__).with_name("prior.parquet")
_PASSES = 3
_EVENING, _RARE = 0.6, 0.003


def softmax(scores: Floats) -> Float32s:
    return normalised(np.exp(scores - scores.max(1, keepdims=True)))


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    inner: Float32s  # (features, units)
    inner_bias: Float32s
    outer: Float32s  # (units, tags)
    outer_bias: Float32s

    def __call__(self, features: Float32s) -> Float32s:
        return self.finish(features @ self.inner)

    def finish(self, sums: Float32s) -> Float32s:
        return softmax(np.maximum(sums + self.inner_bias, 0) @ self.outer + self.outer_bias)


class Prior(NamedTuple):
    first: Network  # from a word's statistics
    second: Network  # from those and the guesses around it
    shares: Float32s  # of the tags, in the average language

    def guess(self, statistics: Statistics) -> Float32s:
        """Probabilities, (the sample's words, tags)."""
        guesses, counts = self.first(statistics.features), statistics.counts
        for_own, for_surroundings = np.split(self.second.inner, [statistics.features.shape[1]])
        own = statistics.features @ for_own
        for _ in range(_PASSES):
            guesses = self.second.finish(own + statistics.surroundings(guesses) @ for_surroundings)
        # A language that seems to have hardly any verbs is more likely misread than so unusual.
        found = counts @ guesses / counts.sum()
        return normalised(guesses * ((self.shares + _RARE) / (found + _RARE)) ** _EVENING)


def write_prior(file: Path, prior: Prior) -> None:
    parts = [*prior.first, *prior.second, prior.shares]
    write_arrays(Location.of(file), {str(number): part.astype(np.float16) for number, part in enumerate(parts)})


@cache
def read_prior(file: Path = WEIGHTS) -> Prior:
    parts = [part.astype(np.float32) for part in read_arrays(Location.of(file)).values()]
    return Prior(Network(*parts[:4]), Network(*parts[4:8]), parts[8])
