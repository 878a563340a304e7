"""Dependency trees as nested phrases."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int64s
from distcat.compiled import kernel
from distcat.text.sentences import SPACE, Sentences, joined, text


@kernel
def _bracket_counts(heads: Int64s, offsets: Int64s) -> tuple[Int64s, Int64s]:
    """How many phrases open before each token, and close after it."""
    opens, closes = np.zeros(len(heads), np.int64), np.zeros(len(heads), np.int64)
    firsts, lasts = np.arange(len(heads)), np.arange(len(heads))
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        for token in range(start, end):
            ancestor = token
            while heads[ancestor] > 0:
                ancestor = start + heads[ancestor] - 1
                firsts[ancestor], lasts[ancestor] = min(firsts[ancestor], token), max(lasts[ancestor], token)
        for token in range(start, end):
            if firsts[token] < lasts[token] or heads[token] == 0:
                opens[firsts[token]] += 1
                closes[lasts[token]] += 1
    return opens, closes


def bracketed(words: Sentences, heads: Int64s) -> pa.Array:
    """Each sentence with brackets around every word that has dependents, and all below it."""
    forms = pc.replace_substring_regex(words.words, SPACE, "_")
    forms = pc.replace_substring(pc.replace_substring(forms, "(", "-LRB-"), ")", "-RRB-")
    opens, closes = _bracket_counts(heads, words.offsets)
    parts = pc.binary_repeat(text("("), opens), forms.take(words.ids), pc.binary_repeat(text(")"), closes)
    return joined(pc.binary_join_element_wise(*parts, text("")), words.offsets, " ")
