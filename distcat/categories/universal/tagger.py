"""A model's guesses at universal tags, for any words and sentences."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from distcat.arrays import Float32s, Floats
from distcat.categories.decoder import Decoder
from distcat.categories.stored import UNIVERSAL
from distcat.categories.universal.stored import StoredTags
from distcat.errors import UserError
from distcat.store.run import Version
from distcat.store.tables import read_arrays
from distcat.text.forms import normal_forms
from distcat.text.sentences import Sentences, large


def read_tags(version: Version) -> StoredTags:
    if UNIVERSAL not in version.manifest.files:
        problem = f"version {version.number} of {version.run.folder} was learnt before distcat gave universal tags"
        raise UserError(f"{problem}; run induce again with --fresh")
    return StoredTags(**read_arrays(version.verified(UNIVERSAL)))


class UniversalTagger:
    """Columns are in the order of TAGS. Words need not be normalised."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder, self.stored = decoder, read_tags(decoder.version)
        self.identity = decoder.version.manifest.files[UNIVERSAL]

    def of_words(self, words: pa.Array) -> Float32s:
        """Probabilities out of context, (words, tags)."""
        words = self._normalised(words)
        return self.stored.of_words(words, self.decoder.memberships(words))

    def in_context(self, sentences: Sentences, of_words: Floats | None = None) -> Float32s:
        """(tokens, tags). `of_words` has a row for each of the sentences' words, in place of the model's own."""
        return self.stored.in_context(sentences, self.of_words(sentences.words) if of_words is None else of_words)

    def classes(self, words: pa.Array) -> NDArray[np.int16]:
        """(words, clusterings): each word's class in each clustering of the sample, or -1 if it is not in that."""
        rows = self.stored.rows(self._normalised(words))
        return np.where(rows[:, None] < 0, np.int16(-1), self.stored.classes[rows])

    def _normalised(self, words: pa.Array) -> pa.Array:
        return normal_forms(large(words), self.decoder.text)
