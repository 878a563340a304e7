"""Small networks over cues that name no word and no language, and those of them that clustering uses.

benchmarks/fit_clustering.py fits the latter.
"""

from collections.abc import Iterator, Mapping, Sequence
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
        return self.hidden(cues) @ self.outer

    def hidden(self, cues: Float32s) -> Float32s:
        hidden = np.clip(cues, self.least, self.most) @ self.inner
        hidden += self.bias
        return np.maximum(hidden, 0, out=hidden)


def _write(file: Path, scorers: Mapping[str, Scorer]) -> None:
    parts = {f"{key}.{name}": part for key, scorer in scorers.items() for name, part in scorer._asdict().items()}
    write_arrays(Location.of(file), parts)


def _read(file: Path) -> dict[str, Scorer]:
    parts = read_arrays(Location.of(file))
    keys = {name.rpartition(".")[0] for name in parts}
    return {key: Scorer(*(parts[f"{key}.{name}"] for name in Scorer._fields)) for key in keys}


def write_scorers(file: Path, scorers: Sequence[Scorer]) -> None:
    _write(file, {str(number): scorer for number, scorer in enumerate(scorers)})


@cache
def read_scorers(file: Path) -> list[Scorer]:
    """Networks that are used one after another."""
    scorers = _read(file)
    return [scorers[str(number)] for number in range(len(scorers))]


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
    grains = weights._asdict().items()
    _write(file, {f"{size}.{task}": scorer for size, grain in grains for task, scorer in grain._asdict().items()})


@cache
def read_weights(file: Path = SHIPPED) -> Weights:
    scorers = _read(file)
    return Weights(*(Grain(*(scorers[f"{size}.{task}"] for task in Grain._fields)) for size in Weights._fields))
