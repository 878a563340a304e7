"""The shipped scorer, made ready for one language, and the symbols that its grammar chooses among."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from distcat.arrays import Float32s, Float64s, Int32s, Int64s
from distcat.categories.universal.tags import TAGS
from distcat.parsing.model.cues import Bare, Habits, describe
from distcat.parsing.model.grammar import Inventory
from distcat.parsing.model.scorer import Pass, Weights
from distcat.parsing.tagged import Tagged
from distcat.store.location import Location
from distcat.store.tables import read_arrays, section

WEIGHTS = Path(__file__).with_name("scorer.parquet")
_WORDS, _CLASSES, _LEAST_COUNT = 20, 40, 20  # the most symbols of each kind, and the tokens that each needs
_WORDS_AT_ONCE = 2048  # the network's layers then stay in the cache


@cache
def read_weights(file: Path = WEIGHTS) -> Weights:
    return {name: part.astype(np.float32) for name, part in read_arrays(Location.of(file)).items()}


def for_language(weights: Weights, statistics: Float32s) -> Weights:
    """The shipped first layer also takes the statistics of each word's tag. Here they join the tag's own weights."""
    own, of_statistics, bias = np.split(weights["input"], [-1 - statistics.shape[1], -1])
    own = own + np.pad(np.einsum("ts,su->tu", statistics, of_statistics), ((0, len(own) - len(TAGS)), (0, 0)))
    return weights | {"input": np.vstack([own, bias])}


@dataclass(frozen=True)
class Guide:
    """A word's symbol is its tag, joined with its form or else its class if the pair is frequent.

    The class is the induced category, or without one the ending.
    """

    inventory: Inventory
    habits: Habits
    weights: Weights
    by_form: Int32s  # (forms + 1, tags): a symbol, or -1
    by_class: Int32s  # (classes + 1, tags)
    tags: Int32s  # of the symbols
    counts: Int64s
    shares: Float64s  # (symbols, universal tags)

    @classmethod
    def of(cls, sample: Tagged, inventory: Inventory, shipped: Weights) -> "Guide":
        habits = Habits.of(text := Bare(sample))
        (_, forms, endings), tags = habits.look_up(text), inventory.encode(text.tags)
        classes = endings if text.categories is None else text.categories
        known_classes = len(habits.endings) if text.categories is None else int(classes.max(initial=0)) + 1
        of_symbols, symbols, tables = list(range(len(inventory))), tags, []
        for codes, known, most in ((forms, len(habits.forms), _WORDS), (classes, known_classes, _CLASSES)):
            is_free, table = (symbols == tags) & (codes < known), np.full((known + 1, len(inventory)), -1, np.int32)
            counts = np.bincount((codes * len(inventory) + tags)[is_free], minlength=table.size)
            pairs = np.argsort(-counts, kind="stable")[: min(most, int((counts >= _LEAST_COUNT).sum()))]
            table.flat[pairs] = len(of_symbols) + np.arange(len(pairs))
            of_symbols += (pairs % len(inventory)).tolist()
            symbols = np.where(is_free, np.maximum(table[codes, tags], symbols), symbols)
            tables.append(table)
        counts = np.bincount(symbols, minlength=len(of_symbols))
        sums = np.column_stack([np.bincount(symbols, column, len(counts)) for column in text.universal.T])
        weights, shares = for_language(shipped, describe(text)), sums / np.maximum(counts, 1)[:, None]
        return cls(inventory, habits, weights, tables[0], tables[1], np.array(of_symbols, np.int32), counts, shares)

    @cached_property
    def symbols(self) -> Inventory:
        """Each goes by the name of its tag, and so is in that tag's groups."""
        return replace(
            self.inventory, tags=[self.inventory.tags[tag] for tag in self.tags], counts=self.counts.tolist()
        )

    @property
    def lexical_rows(self) -> int:
        return len(self.tags) + len(self.habits.by_form) + len(self.habits.by_ending)

    def describe(self, sentences: Tagged) -> tuple[Float32s, Int64s, Int64s]:
        """What a `Pass` takes, for the words alone. The first keys are the symbols."""
        features, forms, endings = self.habits.look_up(text := Bare(sentences))
        classes = endings if text.categories is None else np.minimum(text.categories, len(self.by_class) - 1)
        tags = self.inventory.encode(text.tags)
        own = self.by_form[forms, tags]
        symbols = np.where(own >= 0, own, np.maximum(self.by_class[classes, tags], tags))
        keys = np.stack([symbols, len(self.tags) + forms, len(self.tags) + len(self.by_form) + endings])
        return features, keys, text.words.offsets

    def passes(self, sentences: Tagged) -> Iterator[tuple[slice, slice, Int32s, Int64s, Pass]]:
        """For some sentences at a time: which, their words, the symbols and offsets, and the network's pass."""
        features, keys, offsets = self.describe(sentences)
        cuts = sorted({*offsets.searchsorted(np.arange(0, offsets[-1], _WORDS_AT_ONCE)), len(offsets) - 1})
        for first, last in pairwise(cuts):
            words, own = slice(offsets[first], offsets[last]), offsets[first : last + 1] - offsets[first]
            network = Pass(self.weights, features[words], keys[:, words], own)
            yield slice(first, last), words, keys[0, words].astype(np.int32), own, network

    def to_arrays(self) -> dict[str, object]:
        own = {name: getattr(self, name) for name in ("by_form", "by_class", "tags", "counts", "shares")}
        parts = {"symbols": own, "habits": vars(self.habits), "scorer": self.weights}
        return {"inventory": asdict(self.inventory)} | {f"{p}.{n}": a for p in parts for n, a in parts[p].items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Guide":
        habits, weights, own = (section(arrays, name) for name in ("habits", "scorer", "symbols"))
        return cls(Inventory(**arrays["inventory"]), Habits(**habits), weights, **own)
