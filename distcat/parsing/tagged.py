"""What a grammar sees of sentences: each token's word, its tag, and the probabilities of the universal tags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Float32s, Int32s, Int64s, take_rows
from distcat.categories.universal.tags import TAGS
from distcat.text.sentences import SPACE, STRING, Sentences, text

# The other tags that distcat knows, by the universal tag that they most often are.
_COUNTERPARTS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC CONJ",
    "DET": "DT PDT PRP$ WDT WP$",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "POS PRT TO",
    "PRON": "EX PRP WP",
    "PROPN": "NNP NNPS",
    "VERB": "VB VBD VBG VBN VBP VBZ",
}
_OF_TAGS = {own: tag for tag, others in _COUNTERPARTS.items() for own in others.split()} | {tag: tag for tag in TAGS}
# The universal tags that a group stands for, the most typical first.
OF_GROUPS = {
    "noun": ("NOUN", "PROPN", "PRON"),
    "verb": ("VERB",),
    "adposition": ("ADP",),
    "function": ("DET", "ADP", "AUX", "CCONJ", "PART", "PRON", "SCONJ"),
    "punctuation": ("PUNCT",),
}


@dataclass(frozen=True)
class Tagged:
    words: Sentences  # as they were written
    tags: Sentences  # those given, or the likeliest universal ones
    universal: Float32s  # (tokens, TAGS); a given tag has all the probability
    is_mark: Bools  # punctuation
    categories: Int32s | None = None  # induced

    def take(self, rows: Int64s) -> "Tagged":
        return self._with(self.words.take(rows), self.tags.take(rows), take_rows(self.words.offsets, rows)[1])

    def keep_tokens(self, kept: Bools) -> "Tagged":
        return self._with(self.words.keep_tokens(kept), self.tags.keep_tokens(kept), np.flatnonzero(kept))

    @property
    def bare(self) -> "Tagged":
        """Without punctuation."""
        return self.keep_tokens(~self.is_mark)

    def _with(self, words: Sentences, tags: Sentences, tokens: Int64s) -> "Tagged":
        categories = None if self.categories is None else self.categories[tokens]
        return Tagged(words, tags, self.universal[tokens], self.is_mark[tokens], categories)


def likeliest_tags(universal: Float32s, offsets: Int64s) -> Sentences:
    return Sentences(pa.array(TAGS, STRING), universal.argmax(1).astype(np.int32), offsets)


def as_universal(tags: Sentences, is_mark: Bools, groups: Mapping[str, Sequence[str]]) -> Float32s:
    """For given tags. One of no known tag set goes by its group."""
    known = {tag: OF_GROUPS[group][0] for group in reversed(OF_GROUPS) for tag in groups.get(group, ())} | _OF_TAGS
    places = np.array([TAGS.index(known.get(tag, "X")) for tag in tags.words.to_pylist()], int)
    return np.eye(len(TAGS), dtype=np.float32)[np.where(is_mark, TAGS.index("PUNCT"), places[tags.ids])]


def well_formed(words: Sentences) -> Sentences:
    """As CoNLL-U has them: in NFC, and with no white space but single spaces inside them."""
    forms = pc.utf8_trim(pc.replace_substring_regex(pc.utf8_normalize(words.words, "NFC"), f"{SPACE}+", " "), " ")
    return words.respelt(pc.if_else(pc.equal(forms, text("")), text("_"), forms))
