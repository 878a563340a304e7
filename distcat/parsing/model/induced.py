"""Guessing which induced categories are nouns, verbs and function words, from how they are used."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import xlogy

from distcat.arrays import Bools, Int64s, rows_of
from distcat.parsing.model.tagsets import Groups
from distcat.text.sentences import Sentences, numbers
from distcat.text.spelling import SYMBOLS, shapes


def closed_categories(lexicon: Iterable[pa.RecordBatch], classes: int) -> Bools:
    """Whether each category's choice of words has less entropy than the average token's category has."""
    tokens, concentration = np.zeros(classes), np.zeros(classes)
    for rows in lexicon:
        counts = numbers(rows["count"]) * (shapes(rows["word"]) & SYMBOLS == 0)
        tokens += np.bincount(numbers(rows["category"]), counts, classes)
        concentration += np.bincount(numbers(rows["category"]), xlogy(counts, counts), classes)
    information = xlogy(tokens, tokens) - concentration
    return information * tokens.sum() < information.sum() * tokens


class Usage(NamedTuple):
    """Counts for each category. Those of shards add up."""

    tokens: Int64s
    companions: Int64s  # for each of its tokens, the other words of the sentence
    alike: Int64s  # those among them of the same category
    first: Int64s  # in a sentence
    last: Int64s
    before_closed: Int64s
    after_closed: Int64s


def count_usage(sentences: Sentences, is_closed: Bools) -> Usage:
    """The sentences' tokens are category numbers."""
    classes, rows = len(is_closed), rows_of(sentences.offsets)
    categories = numbers(sentences.words.cast(pa.int64()))[sentences.ids]
    is_first, is_last = np.diff(rows, prepend=-1) > 0, np.diff(rows, append=len(sentences)) > 0
    _, pair, repeats = np.unique(rows * classes + categories, return_inverse=True, return_counts=True)
    weights = (
        None,
        sentences.lengths[rows] - 1,
        repeats[pair] - 1,
        is_first,
        is_last,
        np.roll(is_closed[categories], -1) & ~is_last,
        np.roll(is_closed[categories], 1) & ~is_first,
    )
    return Usage(*(np.bincount(categories, weight, classes).astype(np.int64) for weight in weights))


def guess_groups(usage: Usage, is_closed: Bools) -> Groups:
    """A sentence needs about one verb however long it is, so verbs favour short sentences and avoid one another.

    Of the other categories, the open ones that can end a sentence are nouns and the closed ones function words, or
    adpositions if a phrase tends to open after them, with another function word.
    """
    tokens, words, companions = usage.tokens.astype(float), float(usage.tokens.sum()), float(usage.companions.sum())
    shares = tokens / words
    favours_short = usage.companions + tokens < 0.97 * shares * (companions + words)
    is_spread = usage.alike < shares**2 * companions
    is_verb = favours_short & is_spread & (usage.first < 0.25 * tokens)  # capitalised words are spread out too
    can_end = usage.last >= 0.5 * shares * usage.last.sum()
    is_adposition = is_closed & ~is_verb & ~can_end & (usage.before_closed > 2 * usage.after_closed)
    members = {
        "noun": ~is_closed & ~is_verb & can_end,
        "verb": is_verb,
        "function": is_closed & ~is_verb & ~is_adposition,
        "adposition": is_adposition,
    }
    return {group: list(map(str, np.flatnonzero(flags & (tokens > 0)))) for group, flags in members.items()}
