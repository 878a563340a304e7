"""A model's universal tags as they are stored. Applying them needs no prior, so later releases give the same."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from distcat.arrays import Float32s, Floats
from distcat.categories.universal.tags import TAGS
from distcat.text.sentences import Index, Sentences, matching, numbers
from distcat.text.spelling import EndingIndex, prefixes, shapes

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # slow to import

_PLAIN = {"PUNCT": r"^\pP+$", "NUM": r"^\pN+$"}  # even if the corpus had none
_LONGEST_SUFFIX = 4
_FLOOR = 1e-4  # no tag is impossible


def normalised(odds: Floats) -> Float32s:
    return (odds / odds.sum(1, keepdims=True)).astype(np.float32, copy=False)


@dataclass(frozen=True)
class StoredTags:
    words: pa.Array  # of the sample
    table: NDArray[np.float16]  # (words, tags): what the prior made of each
    classes: NDArray[np.int16]  # (words, clusterings)
    by_category: Float32s  # (categories, tags)
    category_weight: float  # beside the table
    endings: pa.Array
    by_ending: Float32s  # (endings + 1, tags); the last row is for any word
    lifts: Float32s  # (tags + 1, tags + 1): how much likelier than chance each follows each; the boundary is last
    context_weight: float

    @property
    def arrays(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def rows(self) -> Index:
        return Index(self.words)

    @cached_property
    def _ending_rows(self) -> EndingIndex:
        return EndingIndex(self.endings, _LONGEST_SUFFIX)

    def of_words(self, words: pa.Array, memberships: "csr_array") -> Float32s:
        """Probabilities out of context, (words, tags), for normalised words and their categories."""
        rows, odds = self.rows(words), memberships.astype(np.float32, copy=False) @ self.by_category
        own = self.table[rows[is_known := rows >= 0]].astype(np.float32) + _FLOOR
        odds[is_known] = own * (odds[is_known] / own) ** self.category_weight
        if len(own) < len(rows):
            is_other = ~is_known
            odds[is_other] = self._with_spelling(words.filter(is_other), odds[is_other])
        return normalised(odds)

    def _with_spelling(self, words: pa.Array, odds: Floats) -> Floats:
        spelt = self.by_ending[self._ending_rows(pc.utf8_lower(words), shapes(words))]
        spelt = odds * (spelt + _FLOOR) / (self.by_ending[-1] + _FLOOR)
        may_be_plain = ~numbers(pc.utf8_is_alpha(prefixes(words, 1)))
        for tag, pattern in _PLAIN.items() if np.count_nonzero(may_be_plain) else ():
            spelt[matching(words, pattern, may_be_plain)] = np.eye(len(TAGS))[TAGS.index(tag)] + _FLOOR
        return spelt

    def in_context(self, sentences: Sentences, of_words: Floats) -> Float32s:
        """(tokens, tags): each word's probabilities, weighed by how well each tag suits its two neighbours."""
        padded = np.zeros((len(of_words) + 1, of_words.shape[1] + 1), np.float32)
        padded[:-1, :-1], padded[-1, -1] = of_words, 1
        odds = padded[:, :-1][sentences.ids]
        for side, lifts in zip(neighbours(sentences), (self.lifts, self.lifts.T), strict=True):
            # Not by BLAS, whose rounding depends on how many words there are.
            odds *= (np.einsum("ws,st->wt", padded, lifts[:, :-1].copy()) ** self.context_weight)[side]
        return normalised(odds)


def neighbours(sentences: Sentences) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The word before each token, and the one after. The sentence boundary comes after the words."""
    ids, offsets = sentences.ids.astype(np.int32), sentences.edges
    before, after = np.concatenate((ids[-1:], ids[:-1])), np.concatenate((ids[1:], ids[:1]))
    before[offsets[:-1]] = after[offsets[1:] - 1] = len(sentences.words)
    return before, after
