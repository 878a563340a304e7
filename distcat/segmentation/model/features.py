"""What the model knows of a substring besides its count: features to weigh, and fixed penalties."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Bools, Float64s, Int64s, offsets_of
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.settings import WordSettings


class SymbolClasses(NamedTuple):
    classes: Int64s  # of each symbol in the alphabet
    is_vowel: Bools  # all false for a script that has no vowel symbols


def feature_matrix(substrings: Substrings, symbols: SymbolClasses, settings: WordSettings) -> sp.csr_array:
    """Indicators of the substring, its length, its number of vowels, and the classes of its first and last symbols."""
    has_own = (substrings.counts > 1) | (not settings.tie_singletons)
    lasts = symbols.classes[substrings.lasts].astype(np.int64)
    before = np.where(substrings.parents < 0, 0, lasts[substrings.parents] + 1)
    last_two = np.unique(before * (lasts.max() + 1) + lasts, return_inverse=True)[1]
    templates = [
        np.cumsum(has_own) * has_own,
        substrings.lengths,
        substrings.accumulated(symbols.is_vowel.astype(np.int32)),
        lasts[substrings.prefixes(1)],
        lasts,
        last_two[substrings.prefixes(2)],
        last_two,
    ]
    firsts = offsets_of([values.max() + 1 for values in templates])
    columns = (np.stack(templates, 1, dtype=np.int32) + firsts[:-1].astype(np.int32)).ravel()
    rows = np.arange(0, len(columns) + 1, len(templates), dtype=np.int32 if len(columns) < 2**31 else np.int64)
    return sp.csr_array((np.ones(len(columns)), columns, rows), (len(substrings), firsts[-1]))


def penalties(
    substrings: Substrings, symbols: SymbolClasses | None, settings: WordSettings, strength: float
) -> Float64s:
    """The nats that each substring loses whenever it is a word."""
    # Every segmentation of a line has the same total length, so taking that off changes only the range of the numbers.
    nats = strength * (substrings.lengths**settings.length_exponent - substrings.lengths)
    if symbols is not None and symbols.is_vowel.any():
        nats += settings.vowel_penalty * (substrings.accumulated(symbols.is_vowel.astype(np.int32)) == 0)
    # A string seen once is a candidate only because it was seen; in fresh text it would be as rare as its symbols say.
    counts = substrings.counts[: len(substrings.alphabet)]
    log_expected = np.log(counts.sum()) + substrings.accumulated(np.log(counts / counts.sum()))
    return nats - settings.singleton_penalty * (substrings.counts == 1) * np.minimum(log_expected, 0)
