"""The 17 part-of-speech tags of Universal Dependencies."""

import numpy as np
import pyarrow as pa

from distcat.arrays import Float32s, Floats

NAMES = {
    "ADJ": "adjectives",
    "ADP": "adpositions",
    "ADV": "adverbs",
    "AUX": "auxiliaries",
    "CCONJ": "coordinators",
    "DET": "determiners",
    "INTJ": "interjections",
    "NOUN": "nouns",
    "NUM": "numerals",
    "PART": "particles",
    "PRON": "pronouns",
    "PROPN": "proper nouns",
    "PUNCT": "punctuation",
    "SCONJ": "subordinators",
    "SYM": "symbols",
    "VERB": "verbs",
    "X": "other words",
}
TAGS = tuple(NAMES)
GUESSED = "Universal tags are guesses: in unseen language families, about 67% of tokens got the right one."
PROJECTED = "Universal tags are guesses, helped by tags that were projected from another language."
TAUGHT = "Tags are guesses from the answers given, except on the words and tokens that those name."


def likeliest(probabilities: Floats) -> tuple[pa.Array, Float32s]:
    """Each row's tag and its probability."""
    best = probabilities.argmax(1)
    return pa.array(TAGS, pa.string()).take(best), probabilities[np.arange(len(best)), best].astype(np.float32)
