"""What a grammar is made of: its tags, its fixed biases and its learnt probabilities."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from distcat.arrays import Bools, Float64s, Int32s, Int64s
from distcat.parsing.model.charts import Factors, choose_heads
from distcat.parsing.model.relations import DEP
from distcat.parsing.model.tagsets import GROUPS, Groups
from distcat.parsing.settings import BiasSettings
from distcat.parsing.tagged import Tagged
from distcat.text.sentences import Sentences

LONGEST_SENTENCE = 1000  # tokens; time is cubic in this
LEFT, RIGHT = 0, 1
NO_PRIOR = np.zeros(0, np.float32)

_DEPENDENTS_SHOWN = 5
_SIDES = ("left", "right")
_Number = TypeVar("_Number", np.float64, np.int64)  # probabilities or counts


@dataclass(frozen=True)
class Inventory:
    tags: list[str]  # commonest first
    counts: list[int]  # in the sentences learnt from
    groups: Groups  # may name tags that did not occur
    object_side: int  # of an adposition

    def __len__(self) -> int:
        return len(self.tags)

    def is_in(self, group: str) -> Bools:
        return np.isin(self.tags, self.groups[group])

    def groups_of(self, tag: str) -> tuple[str, ...]:
        return tuple(group for group in GROUPS if tag in self.groups[group])

    def encode(self, tags: Sentences) -> Int32s:
        """Each token's tag by number. The commonest tag of the same groups stands in for an unknown one."""
        return np.array(list(map(self._number, tags.words.to_pylist())), np.int32)[tags.ids]

    def _number(self, tag: str) -> int:
        own, stand_ins = self._numbers
        return own[tag] if tag in own else stand_ins.get(self.groups_of(tag), 0)

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], dict[tuple[str, ...], int]]:
        own = {tag: number for number, tag in enumerate(self.tags)}
        return own, {self.groups_of(tag): number for tag, number in reversed(own.items())}


def shaped(tables: Mapping[str, NDArray[_Number]]) -> tuple[NDArray[_Number], NDArray[_Number], NDArray[_Number]]:
    """Views of the flat tables: root[tag], stop[head, side, valence, goes on] and attach[head, side, dependent]."""
    tags = len(tables["root"])
    return tables["root"], tables["stop"].reshape(tags, 2, 2, 2), tables["attach"].reshape(tags, 2, tags)


@dataclass(frozen=True)
class Biases:
    """Fixed factors on trees. No weight changes them, so the M-step and the gradient need not know of them."""

    decisions: Float64s  # (tags, 2, 2, 2), as the stop table
    length: float

    @classmethod
    def of(cls, inventory: Inventory, settings: BiasSettings) -> "Biases":
        decisions = np.ones((len(inventory), 2, 2, 2))
        decisions[~np.any([inventory.is_in(group) for group in GROUPS], axis=0), ..., 1] = settings.modifier_head
        decisions[inventory.is_in("function"), ..., 1] = settings.function_head
        one_object = np.array([[[1, settings.adposition]] * 2] * 2, float)
        one_object[inventory.object_side, 0] = settings.adposition, 1
        decisions[inventory.is_in("adposition")] = one_object
        return cls(decisions, settings.length)

    def factors(self, probabilities: Mapping[str, Float64s], weight: float = 1.0) -> Factors:
        """The probabilities count to the power `weight`."""
        root, stop, attach = shaped({name: table**weight for name, table in probabilities.items()})
        stop, reach = stop * self.decisions, np.exp(-self.length * np.arange(LONGEST_SENTENCE))
        return Factors(root, stop[..., 0].copy(), stop[..., 1, None] * attach[:, :, None], reach)


class Grammar:
    """Over tags alone."""

    corrections = None

    def __init__(self, inventory: Inventory, biases: Biases, probabilities: Mapping[str, Float64s]) -> None:
        self.inventory, self.biases, self.probabilities = inventory, biases, probabilities
        self._factors = biases.factors(probabilities)

    def to_arrays(self) -> dict[str, object]:
        return {"inventory": asdict(self.inventory), **asdict(self.biases), **self.probabilities}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Grammar":
        probabilities = {name: arrays[name] for name in ("root", "stop", "attach")}
        return cls(Inventory(**arrays["inventory"]), Biases(arrays["decisions"], arrays["length"]), probabilities)

    def arcs(self, sentences: Tagged, by_posterior: bool) -> tuple[Int64s, Int64s]:
        """Heads and relations, as if punctuation were not there. No sentence is longer than LONGEST_SENTENCE."""
        tags = sentences.tags.keep_tokens(~sentences.is_mark)
        heads = choose_heads(self.inventory.encode(tags), tags.offsets, self._factors, NO_PRIOR, by_posterior)
        return heads, np.full(len(heads), DEP)

    def lexicon(self) -> pa.Table:
        """A row for each tag, for people to read."""
        inventory = self.inventory
        root, stop, attach = shaped(self.probabilities)
        columns = {
            "word": inventory.tags,
            "count": inventory.counts,
            "group": [" ".join(inventory.groups_of(tag)) or "other" for tag in inventory.tags],
            "root": root.astype(np.float32),
        }
        for side, name in enumerate(_SIDES):
            likeliest = np.argsort(-attach[:, side], axis=1, kind="stable")[:, :_DEPENDENTS_SHOWN]
            columns[f"has_{name}"] = stop[:, side, 0, 1].astype(np.float32)
            columns[f"{name}_dependents"] = pa.array(
                [[(inventory.tags[d], attach[h, side, d]) for d in row] for h, row in enumerate(likeliest)],
                pa.list_(pa.struct({"tag": pa.string(), "probability": pa.float32()})),
            )
        return pa.table(columns).sort_by("word")
