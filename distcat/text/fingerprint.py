"""What makes two corpora the same text: their sentences, whichever files, formats and shards hold them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from distcat.text.shards import Columns
from distcat.text.strings import hash_sentences


class Fingerprint(NamedTuple):
    """Sums of the sentences' hashes, modulo 2^64. Empty sentences add nothing."""

    rows: int
    total: int
    by_place: int  # each hash times its row's number

    @classmethod
    def of(cls, columns: Columns) -> "Fingerprint":
        first = next(iter(columns.values()))
        hashes = np.zeros(len(first), np.uint64)
        for column in columns.values():
            hashes ^= hash_sentences(column)
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):  # SplitMix64
                hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
        hashes[first.lengths == 0] = 0
        return cls(len(first), int(hashes.sum()), int(hashes @ np.arange(len(first), dtype=np.uint64)))


def text_digest(parts: Iterable[Fingerprint], is_ordered: bool) -> int:
    """The order of the sentences counts only where results are matched to them by line."""
    rows = digest = 0
    for part in parts:
        digest += part.by_place + (rows + 1) * part.total if is_ordered else part.total
        rows += part.rows
    return digest % 2**64
