"""Trees as flat arrays of heads, each counted from 1 in its sentence, with 0 for the root."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.arrays import Bools, Int64s, rows_of
from distcat.compiled import kernel

NO_HEAD = -1  # throughout a sentence that was not parsed


class Trees(NamedTuple):
    """For each token."""

    heads: Int64s
    relations: pa.Array
    is_mark: Bools


@kernel
def with_punctuation(word_heads: Int64s, is_punctuation: Bools, offsets: Int64s) -> Int64s:
    """Heads for all tokens, from those of the words alone. The tree stays projective.

    A mark between two words hangs from the lowest word that is, or is above, both. Any other hangs from the root.
    """
    heads = np.zeros(len(is_punctuation), np.int64)
    places = np.zeros(len(is_punctuation) + 1, np.int64)  # of the sentence's words, from 1
    first = 0
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        words, root = 0, 1
        for token in range(start, end):
            if not is_punctuation[token]:
                words += 1
                places[words] = token - start + 1
                if word_heads[first + words - 1] == 0:
                    root = places[words]
        before = 0
        for token in range(start, end):
            if not is_punctuation[token]:
                heads[token] = places[word_heads[first + before]]
                before += 1
            elif 0 < before < words:
                # The lowest common ancestor heads the lowest arc that spans the gap.
                shortest = words
                for word in range(1, words + 1):
                    head = word_heads[first + word - 1]
                    if 0 < min(word, head) <= before < max(word, head) and abs(word - head) < shortest:
                        shortest, heads[token] = abs(word - head), places[head]
            elif token - start + 1 != root:
                heads[token] = root
        first += words
    return heads


def without_tokens(heads: Int64s, dropped: Bools, offsets: Int64s) -> Int64s:
    """The heads of the tokens that stay, renumbered. An orphan takes its nearest ancestor left; in a cycle, NO_HEAD."""
    starts = offsets[rows_of(offsets)]
    above = np.where(heads > 0, starts + heads - 1, -1)
    for _ in range(int(np.diff(offsets).max(initial=0)).bit_length()):  # each pass doubles the distance climbed
        above = np.where((above >= 0) & dropped[above], above[above], above)
    kept_before: Int64s = np.cumsum(~dropped) - ~dropped
    renumbered = np.where(dropped[above], NO_HEAD, kept_before[above] - kept_before[starts] + 1)
    return np.where(above >= 0, renumbered, np.minimum(heads, 0))[~dropped]
