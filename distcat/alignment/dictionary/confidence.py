"""How likely an entry is to be right: the chance that a person links its two words, in a pair that has both."""

import numpy as np
import pyarrow as pa

from distcat.arrays import Float32s, Floats
from distcat.text.sentences import numbers

COLUMNS = ("word", "translation", "probability", "reverse_probability", "count")
WEIGHTS = (-2.91, 3.78, 3.12, 2.01)  # of a logistic regression, from benchmarks/dictionary.py
_HALF_SEEN = 0.3  # links


def evidence(rows: pa.Table | pa.RecordBatch) -> Floats:
    """(entries, weights). It treats both sides alike, and needs no other row."""
    forward, reverse, count = (numbers(rows[name]) for name in COLUMNS[2:])
    lower, higher = np.sqrt([np.minimum(forward, reverse), np.maximum(forward, reverse)])
    return np.stack([np.ones_like(lower), lower, higher, count / (count + _HALF_SEEN)], 1)


def confidence(rows: pa.Table | pa.RecordBatch) -> Float32s:
    """In three decimals, so that a threshold keeps just the entries that are seen to reach it."""
    return (1 / (1 + np.exp(-(evidence(rows) * WEIGHTS).sum(1)))).round(3).astype(np.float32)
