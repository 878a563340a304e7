"""From words as they are written to their morphs, spelt the same way."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int64s, Ints, lengths_of
from distcat.segmentation.morphs.model.decoder import Decoder
from distcat.segmentation.morphs.model.lattice import KINDS
from distcat.segmentation.morphs.settings import LetterSettings
from distcat.segmentation.morphs.words import LONGEST_WORD, fits, folded, forms_of, symbols_of
from distcat.text.sentences import STRING, Sentences, joined, numbers

_MOST_GROWTH = 3  # of a string in NFC


class Split(NamedTuple):
    morphs: pa.Array
    kinds: Ints  # into KINDS
    offsets: Int64s  # of each word among the morphs

    @classmethod
    def of(cls, symbols: Sentences, starts: Int64s, kinds: Ints) -> "Split":
        morphs = joined(symbols.tokens(), np.append(starts, len(symbols.ids)), "")
        return cls(morphs, kinds, np.searchsorted(starts, symbols.offsets))

    @property
    def kind_names(self) -> pa.Array:
        return pa.array(KINDS, STRING).take(self.kinds)

    def marked(self) -> pa.Array:
        return joined(self.morphs, self.offsets, "+")

    def pairs(self) -> list[list[tuple[str, str]]]:
        pairs = list(zip(self.morphs.to_pylist(), map(KINDS.__getitem__, self.kinds.tolist()), strict=True))
        return [pairs[start:stop] for start, stop in pairwise(self.offsets.tolist())]


def split_words(decoder: Decoder, words: list[str], letters: LetterSettings) -> Split:
    """A word that is too long goes through as one symbol, and so comes out as one stem."""
    if max(map(len, words), default=0) <= LONGEST_WORD // _MOST_GROWTH:
        return _split(decoder, words, letters)
    is_long = ~numbers(fits(forms_of(words, letters)))
    split = _split(decoder, ["x" if long else word for word, long in zip(words, is_long, strict=True)], letters)
    is_whole, whole = np.repeat(is_long, lengths_of(split.offsets)), pa.array(words, STRING).filter(is_long)
    return split._replace(morphs=pc.replace_with_mask(split.morphs, is_whole, whole)) if len(whole) else split


def _split(decoder: Decoder, words: list[str], letters: LetterSettings) -> Split:
    symbols = symbols_of(words)
    return Split.of(symbols, *decoder.split(folded(symbols, letters)))
