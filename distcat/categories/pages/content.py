"""The data that the shared scripts work on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from distcat.arrays import Floats
from distcat.pages.rendering import direction, shown

SEARCHABLE_WORDS = 50_000
_TELLING_WORDS = 300


def corpus_direction(frequent: pa.Table) -> str:
    return direction(frequent["word"][:_TELLING_WORDS].to_pylist())


def labels(categories: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """What a chip or a menu says of each category."""
    return [
        {"name": row["name"], "words": [shown(word) for word in row["examples"][:3]], "tokens": row["tokens"]}
        for row in categories
    ]


def transition_rows(counts: Floats, order: list[int]) -> list[list[list[int]]]:
    """In this order, with the sentence's edge last: the steps from each filled column to the next, and their counts."""
    places = [*order, len(counts) - 1]
    rows = (counts[place, places].astype(np.int64) for place in places)
    return [[np.diff(np.flatnonzero(row), prepend=0).tolist(), row[row > 0].tolist()] for row in rows]
