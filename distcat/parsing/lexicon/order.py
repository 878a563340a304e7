"""The word order that a table of arcs shows."""

from collections import Counter
from typing import Literal, TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from distcat.parsing.lexicon.arcs import summed
from distcat.parsing.model.relations import without_subtypes

_NOUNS = ["NOUN", "PROPN"]
# A word and what it goes with -> its relations (none for any), its tags (the same), and the tags of the other.
_PAIRS = {
    ("subject", "verb"): (["nsubj"], [], ["VERB"]),
    ("object", "verb"): (["obj"], [], ["VERB"]),
    ("adposition", "noun"): ([], ["ADP"], [*_NOUNS, "PRON"]),
    ("adjective", "noun"): ([], ["ADJ"], _NOUNS),
    ("determiner", "noun"): ([], ["DET"], _NOUNS),
    ("numeral", "noun"): ([], ["NUM"], _NOUNS),
    ("modifying noun", "noun"): (["nmod"], _NOUNS, _NOUNS),
    ("auxiliary", "verb"): ([], ["AUX"], ["VERB"]),
    ("subordinator", "verb"): ([], ["SCONJ"], ["VERB"]),
}
PLACES = {"before": "before", "after": "after", "either": "on either side of", "unknown": "too seldom seen with"}
_DOMINANCE = 2  # as in the World Atlas of Language Structures, an order prevails if it is this many times as frequent
_FEWEST_ARCS = 20
_EXAMPLES = 4


class WordOrder(TypedDict):
    """How many arcs have the `word` before and after the `other`, with the commonest pairs of each kind."""

    word: str
    other: str
    order: Literal["before", "after", "either", "unknown"]
    before: int
    after: int
    before_examples: list[str]
    after_examples: list[str]


def word_order(arcs: pa.Table) -> list[WordOrder]:
    relations = without_subtypes(arcs["relation"])
    arcs, found = arcs.drop_columns("relation").append_column("relation", relations), []
    for (word, other), (kinds, tags, others) in _PAIRS.items():
        chosen = _among(arcs, kinds, tags, others)
        # Some tag sets come with trees in which a noun hangs from its adposition.
        if is_reversed := word == "adposition" and _total(below := _among(arcs, [], others, tags)) > _total(chosen):
            chosen = below
        found.append(_order_of(word, other, chosen, is_reversed))
    return found


def _among(arcs: pa.Table, *allowed: list[str]) -> pa.Table:
    for column, values in zip(("relation", "dependent_tag", "governor_tag"), allowed, strict=True):
        arcs = arcs.filter(pc.is_in(arcs[column], pa.array(values))) if values else arcs
    return arcs


def _total(arcs: pa.Table) -> int:
    return int(pc.sum(arcs["count"], min_count=0).as_py())


def _order_of(word: str, other: str, arcs: pa.Table, is_reversed: bool) -> WordOrder:
    counts, examples = Counter[bool](), dict[bool, list[str]]()
    for is_before, ends in ((True, ["dependent", "governor"]), (False, ["governor", "dependent"])):
        pairs = summed(arcs.filter(pc.equal(arcs["is_before"], is_before)), ends)
        counts[is_before != is_reversed] = _total(pairs)
        examples[is_before != is_reversed] = [
            " ".join(row.values()) for row in pairs[:_EXAMPLES].select(ends).to_pylist()
        ]
    before, after = counts[True], counts[False]
    order: Literal["before", "after", "either", "unknown"] = "either"
    if before + after < _FEWEST_ARCS:
        order = "unknown"
    elif max(before, after) > _DOMINANCE * min(before, after):
        order = "before" if before > after else "after"
    return WordOrder(
        word=word,
        other=other,
        order=order,
        before=before,
        after=after,
        before_examples=examples[True],
        after_examples=examples[False],
    )
