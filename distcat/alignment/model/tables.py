"""Model 1 and the HMM aligner as models for the shared trainers. One model holds both directions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from distcat.alignment.model.inference import Inference, Tables
from distcat.alignment.model.jumps import OTHER, Jumps
from distcat.alignment.model.support import DIRECTIONS, Contexts, Support, halves
from distcat.alignment.model.translations import POWER, Nulls, Translations
from distcat.alignment.settings import AlignmentSettings
from distcat.arrays import Bools, Float64s
from distcat.learn.distribution import Distribution, Scattered
from distcat.learn.model import Model, Table

JUMPS = [f"{name}.jumps" for name in DIRECTIONS]

_SMOOTHING = 0.01
_FIRST_FIT_STEPS = 8
_FIRST_GUESS = 0.05  # the probability of a pair of stems that go together


@dataclass(frozen=True)
class Agreeing(Model):
    """Directions that are trained to agree. That gives up EM's rising likelihood, so it takes a fixed few rounds."""

    converges: ClassVar[bool] = False
    earlier: Tables = field(default_factory=dict)  # the counts of text that a rerun does not read

    def adjust(self, counts: dict[str, Float64s]) -> dict[str, Float64s]:
        for name, table in self.earlier.items():
            counts[name] += table
        return counts


def contexts_of(support: Support, words: int = 0) -> list[Contexts]:
    return [Contexts.of(side, words, words) for side in support.vocabularies]


def warm_up_model(support: Support, null: float) -> Model:
    """Model 1 without features. It starts as if every listed pair had the same share of its words' links."""
    words, nulls = Translations(support), Nulls(support)
    start = np.zeros(words.weight_shape)
    seen = [side.seen[ids] for side, ids in zip(support.vocabularies, support.pairs, strict=True)]
    start[: len(support)] = _FIRST_GUESS * np.minimum(*seen)
    inference = replace(Inference.of(support, contexts_of(support), null, POWER), agreement=True)
    first_nulls = null * np.concatenate([side.seen for side in support.vocabularies])
    return Agreeing({"words": words, "null": nulls}, {"words": start, "null": first_nulls}, inference)


def first_jumps() -> dict[str, Float64s]:
    """Those of the prior, which depend on no word."""
    jumps = Jumps((OTHER + 1, OTHER + 1), 0.0)
    return dict.fromkeys(JUMPS, jumps.probabilities(np.zeros(jumps.weight_shape)))


def jump_tables(inference: Inference, counts: Tables, penalty: float) -> tuple[dict[str, Table], dict[str, Float64s]]:
    """With their start. `counts` are of jumps that depend on no word, and Model 1 has none."""
    plain, tables, start = Jumps((OTHER + 1, OTHER + 1), penalty), dict[str, Table](), {}
    for direction, name in enumerate(JUMPS):
        if name in counts:
            tables[name] = table = Jumps(inference.jump_shape(direction), penalty)
            start[name] = np.zeros(table.weight_shape)
            start[name][0] = plain.maximise(
                np.zeros(plain.weight_shape), counts[name].astype(np.float64), _FIRST_FIT_STEPS
            )[0]
    return tables, start


def tables_apart(support: Support, settings: AlignmentSettings, in_dictionary: Bools) -> dict[str, Distribution]:
    """For directions that are trained apart, in which every pair has a weight of its own."""
    sizes, pairs = support.sizes, support.pairs
    owners = np.concatenate([pairs[0], np.arange(sizes[0]), sizes[0] + pairs[1], sizes[0] + np.arange(sizes[1])])
    words = Scattered.of(owners)
    if settings.train.features:
        from distcat.alignment.model.features import table_features

        # With no weights a word translates as any other, by frequency: rare words cannot soak up links.
        base = np.zeros(support.rows)
        for direction, (listed, _) in enumerate(halves(base, sizes)):
            listed[:] = np.log(support.vocabularies[1 - direction].shares()[pairs[1 - direction]])
        words = Scattered.of(owners, table_features(support, settings, in_dictionary), settings.train.kappa, base)
    return {"words": words, "null": Distribution(np.cumsum([0, *sizes]), smoothing=_SMOOTHING)}


def start_apart(support: Support, tables: Mapping[str, Distribution], counts: Tables) -> dict[str, Float64s]:
    """Weights that fit the counts of agreed links."""
    own = {name: counts[name].astype(np.float64) for name in tables}
    (links, _), (squares, _) = halves(own["words"], support.sizes)
    squares[:] = links
    return {name: one.maximise(np.zeros(one.weight_shape), own[name], _FIRST_FIT_STEPS) for name, one in tables.items()}
