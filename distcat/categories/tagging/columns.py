"""The columns that tagging adds to a table."""

from collections.abc import Callable

import pyarrow as pa

from distcat.arrays import Array, Int64s
from distcat.categories.decoder import Decoder
from distcat.job.applying.columns import PLACES, Columns, token_columns
from distcat.text.sentences import Sentences

OURS = ("tokens", "categories", "category_names", "probabilities", "unseen", "upos", "upos_probabilities", *PLACES)


def tag_columns(
    decoder: Decoder,
    universal_tags: Callable[[Sentences], tuple[pa.Array, pa.Array]],
    names: dict[int, str],
    sentences: Sentences,
    firsts: Int64s,
    texts: pa.Array | None,
) -> Columns:
    """For rows whose sentences start at `firsts`."""
    categories, probabilities, unseen = decoder.analyse(sentences)
    flat: dict[str, pa.Array | Array] = {"categories": categories}
    if names:
        flat["category_names"] = pa.array([names.get(own, str(own)) for own in range(decoder.classes)]).take(categories)
    flat |= {"probabilities": probabilities, "unseen": unseen}
    flat["upos"], flat["upos_probabilities"] = universal_tags(sentences)
    return token_columns(sentences, firsts, texts, flat)
