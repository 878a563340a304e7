"""The columns that tagging adds to a table."""

import pyarrow as pa

from distcat.arrays import Array, Int64s
from distcat.categories.decoder import Decoder
from distcat.job.applying.columns import PLACES, Columns, token_columns
from distcat.text.sentences import Sentences

OURS = ("tokens", "categories", "category_names", "probabilities", "unseen", *PLACES)


def tag_columns(
    decoder: Decoder, names: dict[int, str], sentences: Sentences, firsts: Int64s, texts: pa.Array | None
) -> Columns:
    """For rows whose sentences start at `firsts`."""
    categories, probabilities, unseen = decoder.analyse(sentences)
    flat: dict[str, pa.Array | Array] = {"categories": categories}
    if names:
        flat["category_names"] = pa.array([names.get(own, str(own)) for own in range(decoder.classes)]).take(categories)
    return token_columns(sentences, firsts, texts, flat | {"probabilities": probabilities, "unseen": unseen})
