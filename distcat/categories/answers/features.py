"""What makes two words alike, so that an answer about one tells of the other."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s
from distcat.categories.answers.grouping import Grouping
from distcat.categories.universal.tagger import UniversalTagger
from distcat.text.sentences import STRING, places_among
from distcat.text.spelling import prefixes, shapes, suffixes

# Each is the standard deviation of a feature's effect on a tag's score, chosen with benchmarks/teaching.py.
_WORD, _LOWER_CASE, _SHAPE, _LENGTH, _SAME_STEM = 0.3, 0.65, 0.3, 0.25, 0.1
_SUFFIXES, _PREFIXES = (0.2, 0.25, 0.25), (0.22, 0.33, 0.05)  # of one, two and three letters
_CLASSES = (0.15, 0.25, 0.25)  # in each clustering of the sample, from the coarse to the fine
_CATEGORY, _GUESS = 0.4, 0.85
_STEM, _LONG = 5, 9


class Described(NamedTuple):
    """A row for each word."""

    keys: list[tuple[pa.Array, float]]  # null where a word has none
    categories: sp.csr_array
    guesses: Float32s  # the prior's

    @classmethod
    def of(cls, words: pa.Array, universal: UniversalTagger, grouping: Grouping) -> "Described":
        """For normalised words."""
        words = words.cast(STRING)
        lower, classes = pc.utf8_lower(words), universal.classes(words)
        keys = [(words, _WORD), (lower, _LOWER_CASE), (pa.array(shapes(words)), _SHAPE)]
        keys += [(prefixes(lower, _STEM), _SAME_STEM), (pc.min_element_wise(pc.utf8_length(words), _LONG), _LENGTH)]
        for cut, own in ((suffixes, _SUFFIXES), (prefixes, _PREFIXES)):
            keys += [(cut(lower, length), weight) for length, weight in enumerate(own, 1)]
        levels = np.repeat(_CLASSES, classes.shape[1] // len(_CLASSES))
        keys += [(pa.array(own, mask=own < 0), weight) for own, weight in zip(classes.T.copy(), levels, strict=True)]
        memberships = universal.decoder.memberships(words)
        return cls(keys, grouping.of_memberships(words, memberships), universal.stored.of_words(words, memberships))

    def columns(self) -> list[pa.Array]:
        """The values that each key takes here."""
        return [pc.unique(values).drop_null() for values, _ in self.keys]

    def matrix(self, columns: list[pa.Array]) -> sp.csr_array:
        """(words, features). The product of two rows is the covariance of the words' scores."""
        size = len(self.guesses)
        places = np.stack(
            [places_among(values, known) for (values, _), known in zip(self.keys, columns, strict=True)], 1
        )
        weights = np.where(places < 0, 0, np.array([weight for _, weight in self.keys], np.float32))
        starts = np.cumsum([0, *map(len, columns)])
        cells = weights.ravel(), (np.maximum(places, 0) + starts[:-1]).ravel(), np.arange(size + 1) * len(columns)
        keyed = sp.csr_array(cells, (size, starts[-1] + 1))
        categories = self.categories * np.float32(_CATEGORY)
        parts = [keyed, categories, sp.csr_array(_GUESS * self.guesses * (self.guesses > 0.01))]
        return sp.hstack(parts, format="csr", dtype=np.float32)
