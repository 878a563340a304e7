"""Trees as flat arrays of heads, each counted from 1 in its sentence, with 0 for the root."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Int64s, rows_of
from distcat.compiled import kernel
from distcat.io.conllu import Conllu
from distcat.text.sentences import SPACE, STRING, Sentences, joined, text

NO_HEAD = -1  # throughout a sentence that was not parsed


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


def with_heads(conllu: Conllu, heads: Int64s, is_punctuation: Bools, others: Mapping[str, pa.Array]) -> bytes:
    """CoNLL-U with new trees. The old relations go, and so does the enhanced graph, on empty nodes too."""
    relation = np.select([heads == NO_HEAD, heads == 0, is_punctuation], [0, 1, 2], 3)
    tree = {
        "head": pa.array(heads, mask=heads == NO_HEAD).cast(STRING).fill_null("_"),
        "deprel": pa.array(["_", "root", "punct", "dep"], STRING).take(relation),
        "deps": pa.repeat(text("_"), len(heads)),
    }
    lines = pc.replace_substring_regex(conllu.lines, r"^(\d+\.\d+\t(?:[^\t]*\t){7})[^\t]*", r"\1_")
    return replace(conllu, lines=lines).render({**others, **tree})
