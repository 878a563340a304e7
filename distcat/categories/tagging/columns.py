"""The columns that tagging adds to a table."""

from typing import Protocol

import pyarrow as pa

from distcat.arrays import Array, Bools, Float32s, Int32s, Int64s
from distcat.job.applying.columns import PLACES, Columns, token_columns
from distcat.text.sentences import Sentences

OURS = ("tokens", "categories", "category_names", "probabilities", "unseen", "upos", "upos_probabilities", *PLACES)


class Tags(Protocol):
    @property
    def classes(self) -> int: ...
    def analyse(self, sentences: Sentences) -> tuple[Int32s, Float32s, Bools]: ...
    def universal_tags(self, sentences: Sentences) -> tuple[pa.Array, pa.Array]: ...


def tag_columns(
    tagger: Tags, names: dict[int, str], sentences: Sentences, firsts: Int64s, texts: pa.Array | None
) -> Columns:
    """For rows whose sentences start at `firsts`."""
    categories, probabilities, unseen = tagger.analyse(sentences)
    flat: dict[str, pa.Array | Array] = {"categories": categories}
    if names:
        flat["category_names"] = pa.array([names.get(own, str(own)) for own in range(tagger.classes)]).take(categories)
    flat |= {"probabilities": probabilities, "unseen": unseen}
    flat["upos"], flat["upos_probabilities"] = tagger.universal_tags(sentences)
    return token_columns(sentences, firsts, texts, flat)
