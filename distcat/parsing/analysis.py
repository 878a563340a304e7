"""All that a parser says of some sentences."""

from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from distcat.categories.universal.tags import likeliest
from distcat.parsing.model.trees import Trees
from distcat.parsing.tagged import Tagged


class Word(NamedTuple):
    """A token in its tree. `head` counts from 1, and is 0 at the root. `chunk` is B-NP, I-NP or O."""

    text: str
    upos: str
    head: int
    relation: str
    chunk: str


def as_words(tagged: Tagged, trees: Trees, chunks: pa.Array) -> list[list[Word]]:
    columns = tagged.words.tokens(), likeliest(tagged.universal)[0], trees.heads, trees.relations, chunks
    words = list(map(Word, *(column.tolist() for column in columns)))
    return [words[start:stop] for start, stop in pairwise(tagged.words.offsets)]
