"""The shipped prior: small networks from a word's statistics to its tag. benchmarks/fit_prior.py fits them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s, Floats
from distcat.categories.universal.statistics import Statistics
from distcat.store.location import Location
from distcat.store.tables import read_arrays, write_arrays

WEIGHTS = Path(__file__).with_name("prior.parquet")


def softmax(scores: Floats) -> Float32s:
    odds = np.exp(scores - scores.max(1, keepdims=True), dtype=np.float32)
    return odds / odds.sum(1, keepdims=True)


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    inner: Float32s  # (features, units)
    inner_bias: Float32s
    outer: Float32s  # (units, tags)
    outer_bias: Float32s

    def __call__(self, features: Float32s) -> Float32s:
        hidden = features @ self.inner
        hidden += self.inner_bias
        return softmax(np.maximum(hidden, 0, out=hidden) @ self.outer + self.outer_bias)


Prior = Sequence[Network]  # a pass each; the later ones also see the guesses of the one before


def guess(prior: Prior, statistics: Statistics) -> Float32s:
    """Probabilities, (the sample's words, tags)."""
    guesses = prior[0](statistics.features)
    for network in prior[1:]:
        guesses = network(statistics.in_the_light_of(guesses))
    return guesses


def write_prior(file: Path, prior: Prior) -> None:
    parts = {f"{n}.{name}": part for n, network in enumerate(prior) for name, part in network._asdict().items()}
    write_arrays(Location.of(file), {name: part.astype(np.float16) for name, part in parts.items()})


@cache
def read_prior(file: Path = WEIGHTS) -> Prior:
    parts = read_arrays(Location.of(file))
    passes = range(len(parts) // len(Network._fields))
    return [Network(*(parts[f"{n}.{name}"].astype(np.float32) for name in Network._fields)) for n in passes]
