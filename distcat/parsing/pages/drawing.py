"""A tree laid out on a grid, with a row for each height of arc."""

from collections.abc import Sequence
from typing import NamedTuple

from distcat.parsing.analysis import Word


class Arc(NamedTuple):
    first: int  # the places of its two ends, from 1
    last: int
    height: int
    relation: str
    points_back: bool


class Drawing(NamedTuple):
    words: Sequence[Word]
    arcs: list[Arc]
    height: int


def drawn(words: Sequence[Word]) -> Drawing:
    """Each arc passes just above the highest one within it."""
    linked = [(place, word) for place, word in enumerate(words, 1) if word.head]
    over_gaps, arcs = [0] * len(words), []
    for place, word in sorted(linked, key=lambda pair: abs(pair[0] - pair[1].head)):
        first, last = sorted((place, word.head))
        height = max(over_gaps[first:last]) + 1
        over_gaps[first:last] = [height] * (last - first)
        arcs.append(Arc(first, last, height, word.relation, place == first))
    return Drawing(words, arcs, max(over_gaps, default=0) + 1)
