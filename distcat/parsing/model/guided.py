"""A grammar over symbols, with the scorer's factors on arcs as its prior, in learning and in parsing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from distcat.arrays import Float32s, Float64s, Int32s, Int64s
from distcat.learn.model import Batch
from distcat.parsing.model.charts import Factors, choose_heads, count_decisions
from distcat.parsing.model.corrections import Corrections
from distcat.parsing.model.grammar import Biases, Grammar, Inventory, shaped
from distcat.parsing.model.guide import Guide
from distcat.parsing.model.scorer import Pass, hold_to_heads
from distcat.parsing.tagged import Tagged
from distcat.store.location import Location
from distcat.store.tables import section


@dataclass(frozen=True)
class Prior:
    """All that scores trees but the grammar's probabilities, which count to the power `weight`."""

    guide: Guide
    biases: Biases
    weight: float
    corrections: Corrections | None

    def over(self, sentences: Tagged) -> Iterator[tuple[slice, slice, Int32s, Int64s, Float32s, Pass]]:
        """As `Guide.passes`, and with the factors on the arcs."""
        known = self.corrections.of_words(sentences.words, sentences.is_mark)[0] if self.corrections else None
        for rows, words, symbols, offsets, network in self.guide.passes(sentences):
            factors = network.factors()
            if known is not None:
                hold_to_heads(factors, offsets, known[words])
            yield rows, words, symbols, offsets, factors, network


@dataclass(frozen=True)
class GuidedExpectation:
    prior: Prior
    read: Callable[[Location], tuple[Tagged, Int64s]]  # the sentences to learn from, and how often each occurs

    def prepare(self, shard: Location) -> list[Batch]:
        sentences, repeats = self.read(shard)
        found = self.prior.over(sentences)
        return [(symbols, offsets, repeats[rows], factors) for rows, _, symbols, offsets, factors, _ in found]

    def expect(self, batch: Batch, probabilities: Mapping[str, Float64s], hard: bool, counts: dict[str, Int64s]) -> int:
        """Divided by the weight, the log-likelihood has the expected counts as its gradient, as the trainers assume."""
        symbols, offsets, repeats, of_arcs = batch
        factors = self.prior.biases.factors(probabilities, self.prior.weight)
        return count_decisions(symbols, offsets, repeats, factors, of_arcs, self.prior.weight, hard, shaped(counts))


@dataclass(frozen=True)
class GuidedGrammar:
    prior: Prior
    probabilities: Mapping[str, Float64s]

    @property
    def inventory(self) -> Inventory:
        return self.prior.guide.inventory

    @property
    def corrections(self) -> Corrections | None:
        return self.prior.corrections

    @cached_property
    def _factors(self) -> Factors:
        return self.prior.biases.factors(self.probabilities, self.prior.weight)

    def to_arrays(self) -> dict[str, object]:
        prior = self.prior
        given = {f"given.{name}": part for name, part in vars(prior.corrections).items()} if prior.corrections else {}
        return {
            **prior.guide.to_arrays(),
            **asdict(prior.biases),
            "weight": prior.weight,
            **self.probabilities,
            **given,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "GuidedGrammar":
        plain, given = Grammar.from_arrays(arrays), section(arrays, "given")
        prior = Prior(
            Guide.from_arrays(arrays), plain.biases, arrays["weight"], Corrections(**given) if given else None
        )
        return cls(prior, plain.probabilities)

    def arcs(self, sentences: Tagged, by_posterior: bool) -> tuple[Int64s, Int64s]:
        """As `Grammar.arcs`."""
        heads, labels = np.zeros((2, np.count_nonzero(~sentences.is_mark)), np.int64)
        for _, words, symbols, offsets, of_arcs, network in self.prior.over(sentences):
            heads[words] = choose_heads(symbols, offsets, self._factors, of_arcs, by_posterior)
            labels[words] = network.labels(heads[words])
        return heads, labels

    def lexicon(self) -> pa.Table:
        """A tag's row is the mean of its symbols', by their frequency."""
        guide, (root, stop, attach) = self.prior.guide, shaped(self.probabilities)
        sums = np.eye(len(self.inventory))[guide.tags]
        means = sums * (guide.counts[:, None] + 1e-9) / ((guide.counts + 1e-9) @ sums)
        by_head = {"stop": stop, "attach": attach @ sums}
        tables = {name: np.tensordot(means, table, (0, 0)) for name, table in by_head.items()} | {"root": root @ sums}
        return Grammar(self.inventory, Biases(np.ones_like(tables["stop"]), 0), tables).lexicon()


def grammar_from(arrays: Mapping[str, Any]) -> Grammar | GuidedGrammar:
    return (GuidedGrammar if "weight" in arrays else Grammar).from_arrays(arrays)
