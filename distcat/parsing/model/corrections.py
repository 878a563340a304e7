"""Trees that a person has given. They hold wherever the same sentence is parsed."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Int64s, UInt64s, rows_of, take_rows
from distcat.parsing.model.relations import LABELS
from distcat.parsing.model.trees import NO_HEAD, Trees, without_tokens
from distcat.text.sentences import STRING, Sentences, numbers, places_among, text
from distcat.text.strings import hash_sentences


def _is_whole(heads: Int64s, offsets: Int64s) -> Bools:
    """For each token, whether all of its sentence have heads."""
    rows = rows_of(offsets)
    return (np.bincount(rows, heads == NO_HEAD) == 0)[rows]


@dataclass(frozen=True)
class Corrections:
    hashes: UInt64s  # of the sentences, which are not kept; distinct, and in order
    offsets: Int64s
    heads: Int64s  # NO_HEAD where none was given
    relations: pa.Array  # "_" where none was

    def _find(self, words: Sentences) -> tuple[Int64s, Int64s]:
        """Each token's given head, and its place here if it has one."""
        rows = np.searchsorted(self.hashes, hashes := hash_sentences(words)).clip(max=len(self.hashes) - 1)
        is_here = (self.hashes[rows] == hashes) & (np.diff(self.offsets)[rows] == words.lengths)
        places = np.full(len(words.ids), -1)
        places[np.repeat(is_here, words.lengths)] = take_rows(self.offsets, rows[is_here])[1]
        return np.where(places >= 0, self.heads[places], NO_HEAD), places

    def of_words(self, words: Sentences, is_mark: Bools) -> tuple[Int64s, Int64s]:
        """Heads and places in LABELS, as if punctuation were not there. What is not known is negative."""
        heads, places = self._find(words)
        above = words.offsets[rows_of(words.offsets)] + heads - 1
        heads[(heads > 0) & is_mark[above.clip(0)] & ~_is_whole(heads, words.offsets)] = NO_HEAD
        labels = places_among(pc.replace_substring_regex(self.relations, ":.*", ""), pa.array(LABELS, STRING))
        own = np.where(heads > 0, labels[places], -1).astype(np.int64)
        return without_tokens(heads, is_mark, words.offsets), own[~is_mark]

    def kept_heads(self, words: Sentences, found: Int64s) -> Int64s:
        """A whole tree stays as it was given, even where its arcs cross."""
        heads = self._find(words)[0]
        return np.where(_is_whole(heads, words.offsets), heads, found)

    def with_relations(self, words: Sentences, trees: Trees) -> Trees:
        heads, places = self._find(words)
        given = self.relations.take(places.clip(0))
        is_kept = (heads > 0) & (heads == trees.heads) & numbers(pc.not_equal(given, text("_")))
        return trees._replace(relations=pc.if_else(is_kept, given, trees.relations))
