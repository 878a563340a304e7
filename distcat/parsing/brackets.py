"""Dependency trees as nested phrases."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Int64s, Ints, offsets_of, rows_of
from distcat.categories.universal.tags import TAGS
from distcat.compiled import kernel
from distcat.parsing.model.relations import without_subtypes
from distcat.parsing.model.trees import Trees
from distcat.parsing.tagged import Tagged
from distcat.text.sentences import SPACE, STRING, joined, numbers, text

_PHRASES = {"VERB": "VP", "AUX": "VP", "ADJ": "ADJP", "ADV": "ADVP", "ADP": "PP", "SCONJ": "SBAR"}
_PHRASES |= dict.fromkeys(("NOUN", "PROPN", "PRON", "NUM", "SYM"), "NP")


@kernel
def _spans(heads: Int64s, offsets: Int64s) -> tuple[Int64s, Int64s]:
    """The first and the last of the tokens at or below each."""
    firsts, lasts = np.arange(len(heads)), np.arange(len(heads))
    for sentence in range(len(offsets) - 1):
        start = offsets[sentence]
        for token in range(start, offsets[sentence + 1]):
            ancestor = token
            while heads[ancestor] > 0:
                ancestor = start + heads[ancestor] - 1
                firsts[ancestor], lasts[ancestor] = min(firsts[ancestor], token), max(lasts[ancestor], token)
    return firsts, lasts


def _labels(universal: Ints, trees: Trees, offsets: Int64s) -> pa.Array:
    """Of the phrase that each token heads: by its tag, unless its dependents make it a clause or a PP."""
    governors = np.where(trees.heads > 0, offsets[rows_of(offsets)] + trees.heads - 1, -1)
    relations = without_subtypes(trees.relations)

    def has_dependent(*kinds: str) -> Bools:
        return np.isin(np.arange(len(universal)), governors[numbers(pc.is_in(relations, pa.array(kinds, STRING)))])

    labels = np.array([_PHRASES.get(tag, "XP") for tag in TAGS], object)[universal]
    labels[has_dependent("case")] = "PP"
    labels[has_dependent("nsubj", "csubj", "cop") | ((labels == "VP") & (trees.heads == 0))] = "S"
    labels[has_dependent("mark") & np.isin(labels, ["S", "VP"]) & (trees.heads > 0)] = "SBAR"
    return pa.array(labels, STRING)


def bracketed(tagged: Tagged, trees: Trees, has_labels: bool) -> pa.Array:
    """Each sentence with brackets around every word that has dependents, and all below it."""
    words = tagged.words
    forms = pc.replace_substring_regex(words.words, SPACE, "_")
    forms = pc.replace_substring(pc.replace_substring(forms, "(", "-LRB-"), ")", "-RRB-").take(words.ids)
    firsts, lasts = _spans(trees.heads, words.offsets)
    phrases = np.flatnonzero((firsts < lasts) | (trees.heads == 0))
    phrases = phrases[np.lexsort((-lasts[phrases], firsts[phrases]))]  # as they open, the outermost first
    openings = pa.repeat(text("("), len(phrases))
    if has_labels:
        universal = tagged.universal.argmax(1)
        openings = _joined("(", _labels(universal, trees, words.offsets).take(phrases), " ")
        forms = _joined("(", pa.array(TAGS, STRING).take(universal), " ", forms, ")")
    opened = joined(openings, offsets_of(np.bincount(firsts[phrases], minlength=len(forms))), "")
    closed = pc.binary_repeat(text(")"), np.bincount(lasts[phrases], minlength=len(forms)))
    return joined(_joined(opened, forms, closed), words.offsets, " ")


def _joined(*parts: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*(text(part) if isinstance(part, str) else part for part in parts), text(""))
