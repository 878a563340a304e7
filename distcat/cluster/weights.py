"""The fitted parts of clustering: small networks over cues that name no word and no language.

benchmarks/fit_clustering.py fits them.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s
from distcat.store.location import Location
from distcat.store.tables import read_arrays, write_arrays

SHIPPED = Path(__file__).with_name("weights.parquet")
BROAD, NARROW = 17, 45  # the numbers of categories that the two grains were fitted for


class Scorer(NamedTuple):
    """One hidden layer of rectified units. A cue is held to the range that it had in the fitting."""

    least: Float32s
    most: Float32s
    inner: Float32s  # (cues, units)
    bias: Float32s
    outer: Float32s

    def __call__(self, cues: Float32s) -> Float32s:
        hidden = np.clip(cues, self.least, self.most) @ self.inner
        hidden += self.bias
        return np.maximum(hidden, 0, out=hidden) @ self.outer


class Grain(NamedTuple):
    joining: Scorer  # the log odds that two classes have the same tag
    placing: Scorer  # how well a category suits a word


class Weights(NamedTuple):
    broad: Grain
    narrow: Grain

    def blend(self, classes: int) -> Iterator[tuple[float, Grain]]:
        """The grains that have a say for so many categories, with their shares."""
        share = narrowness(classes)
        return ((part, grain) for part, grain in zip((1 - share, share), self, strict=True) if part)


def narrowness(classes: int) -> float:
    return float(np.interp(np.log(classes), np.log([BROAD, NARROW]), [0, 1]))


def write_weights(file: Path, weights: Weights) -> None:
    parts = {
        f"{size}.{task}.{name}": part
        for size, grain in weights._asdict().items()
        for task, scorer in grain._asdict().items()
        for name, part in scorer._asdict().items()
    }
    write_arrays(Location.of(file), parts)


@cache
def read_weights(file: Path = SHIPPED) -> Weights:
    parts = read_arrays(Location.of(file))

    def grain(size: str) -> Grain:
        return Grain(*(Scorer(*(parts[f"{size}.{task}.{name}"] for name in Scorer._fields)) for task in Grain._fields))

    return Weights(*map(grain, Weights._fields))
