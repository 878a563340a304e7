"""Trees that a person has given. They hold wherever the same sentence is parsed."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Int64s, UInt64s, rows_of, take_rows
from distcat.parsing.model.relations import LABELS, without_subtypes
from distcat.parsing.model.trees import NO_HEAD, Trees, without_tokens
from distcat.parsing.tagged import well_formed
from distcat.text.sentences import STRING, Sentences, numbers, places_among
from distcat.text.strings import hash_sentences


def keys_of(words: Sentences) -> UInt64s:
    """A sentence that is copied from the output is the same one, though its forms were respelt there."""
    return hash_sentences(well_formed(words))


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

    def rows(self, words: Sentences) -> Int64s:
        """Each sentence's row here, or -1."""
        rows = np.searchsorted(self.hashes, keys := keys_of(words)).clip(max=len(self.hashes) - 1)
        return np.where((self.hashes[rows] == keys) & (np.diff(self.offsets)[rows] == words.lengths), rows, -1)

    def _find(self, words: Sentences) -> tuple[Int64s, Int64s]:
        """Each token's given head, and its place here if it has one."""
        rows, places = self.rows(words), np.full(len(words.ids), -1)
        places[np.repeat(rows >= 0, words.lengths)] = take_rows(self.offsets, rows[rows >= 0])[1]
        return np.where(places >= 0, self.heads[places], NO_HEAD), places

    def of_words(self, words: Sentences, is_mark: Bools) -> tuple[Int64s, Int64s]:
        """Heads and places in LABELS, as if punctuation were not there. What is not known is negative."""
        heads, places = self._find(words)
        above = words.offsets[rows_of(words.offsets)] + heads - 1
        heads[(heads > 0) & is_mark[above.clip(0)] & ~_is_whole(heads, words.offsets)] = NO_HEAD
        labels = places_among(without_subtypes(self.relations.take(places.clip(0))), pa.array(LABELS, STRING))
        own = np.where(heads > 0, labels, -1).astype(np.int64)
        return without_tokens(heads, is_mark, words.offsets), own[~is_mark]

    def kept_heads(self, words: Sentences, found: Int64s) -> Int64s:
        """A whole tree stays as it was given, even where its arcs cross."""
        heads = self._find(words)[0]
        return np.where(_is_whole(heads, words.offsets), heads, found)

    def with_relations(self, words: Sentences, trees: Trees) -> Trees:
        """Whoever gives the root a head may forget to change its relation, so that one counts as not given."""
        heads, places = self._find(words)
        given = self.relations.take(places.clip(0))
        is_kept = (heads > 0) & (heads == trees.heads) & ~numbers(pc.is_in(given, pa.array(["_", "root"], STRING)))
        return trees._replace(relations=pc.if_else(is_kept, given, trees.relations))
