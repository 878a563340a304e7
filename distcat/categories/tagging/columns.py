"""The columns that tagging adds to a table."""

import numpy as np
import pyarrow as pa

from distcat.arrays import Int64s, rows_of
from distcat.categories.decoder import Decoder
from distcat.text.offsets import character_spans
from distcat.text.sentences import STRING, Sentences

OURS = ("tokens", "categories", "category_names", "probabilities", "unseen", "starts", "ends", "sentence_starts")


def free_name(name: str, taken: list[str]) -> str:
    """The user's own columns stay as they are."""
    while name in map(str.lower, taken):
        name = f"distcat_{name}"
    return name


def split_schema(schema: pa.Schema) -> tuple[pa.Schema, dict[str, pa.Field]]:
    """The input's columns, and ours, which come last, by their plain names."""
    names, fields = [name.replace("distcat_", "") for name in schema.names], list(schema)
    first = len(names) - 1 - names[::-1].index(OURS[0])
    return pa.schema(fields[:first]), dict(zip(names[first:], fields[first:], strict=True))


def with_tags(
    decoder: Decoder,
    names: dict[int, str],
    sentences: Sentences,
    firsts: Int64s,
    texts: pa.Array | None,
    rows: pa.Table | None,
) -> pa.Table:
    """A row's sentences, which start at `firsts`, become lists beside its other columns. Raw `texts` give offsets."""
    categories, probabilities, unseen = decoder.analyse(sentences)
    offsets = np.append(sentences.offsets[firsts], len(sentences.ids))
    flat = {"tokens": sentences.tokens().cast(pa.string()), "categories": categories}
    if names:
        flat["category_names"] = pa.array([names.get(own, str(own)) for own in range(decoder.classes)]).take(categories)
    flat |= {"probabilities": probabilities, "unseen": unseen}
    lists = {name: pa.ListArray.from_arrays(offsets.astype(np.int32), values) for name, values in flat.items()}
    if texts is not None and texts.type == STRING:
        spans = (pa.ListArray.from_arrays(offsets, side) for side in character_spans(texts, sentences, offsets))
        lists["starts"], lists["ends"] = spans
    else:
        lists["starts"] = lists["ends"] = pa.nulls(len(firsts), pa.list_(pa.int32()))
    openings = np.unique(sentences.offsets)[:-1]
    by_row = np.searchsorted(openings, offsets)
    lists["sentence_starts"] = pa.ListArray.from_arrays(by_row, (openings - offsets[rows_of(by_row)]).astype(np.int32))
    own, columns = ([], []) if rows is None else (rows.column_names, rows.columns)
    return pa.table([*columns, *lists.values()], own + [free_name(name, own) for name in lists])
