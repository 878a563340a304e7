"""The columns that a model adds to a table."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array, Int64s, rows_of
from distcat.text.offsets import character_spans
from distcat.text.sentences import STRING, Sentences

Columns = dict[str, pa.Array]
PLACES = ("starts", "ends", "sentence_starts")
_FIRSTS = ("tokens", "source_tokens")  # the columns of every kind of model begin with one of these


def free_name(name: str, taken: list[str]) -> str:
    """The user's own columns stay as they are."""
    while name in map(str.lower, taken):
        name = f"distcat_{name}"
    return name


def split_schema(schema: pa.Schema) -> tuple[pa.Schema, dict[str, pa.Field]]:
    """The input's columns, and ours, which come last, by their plain names."""
    names, fields = [name.replace("distcat_", "") for name in schema.names], list(schema)
    first = max(index for index, name in enumerate(names) if name in _FIRSTS)
    return pa.schema(fields[:first]), dict(zip(names[first:], fields[first:], strict=True))


def beside(rows: pa.Table | None, added: Columns) -> pa.Table:
    own, columns = ([], []) if rows is None else (rows.column_names, rows.columns)
    return pa.table([*columns, *added.values()], own + [free_name(name, own) for name in added])


def lists(values: pa.Array | Array, offsets: Int64s) -> pa.Array:
    is_text = isinstance(values, pa.Array) and values.type == STRING
    return pa.ListArray.from_arrays(offsets.astype(np.int32), pc.cast(values, pa.string()) if is_text else values)


def token_columns(
    sentences: Sentences, firsts: Int64s, texts: pa.Array | None, values: Mapping[str, pa.Array | Array]
) -> Columns:
    """A row's sentences, which start at `firsts`, as lists: the tokens, their `values`, and their PLACES.

    Only raw `texts` give offsets.
    """
    offsets = np.append(sentences.offsets[firsts], len(sentences.ids))
    columns = {name: lists(own, offsets) for name, own in {"tokens": sentences.tokens(), **values}.items()}
    if texts is not None and texts.type == STRING:
        columns["starts"], columns["ends"] = (lists(own, offsets) for own in character_spans(texts, sentences, offsets))
    else:
        columns["starts"] = columns["ends"] = pa.nulls(len(firsts), pa.list_(pa.int32()))
    openings = np.unique(sentences.offsets)[:-1]
    by_row = np.searchsorted(openings, offsets)
    return columns | {"sentence_starts": lists((openings - offsets[rows_of(by_row)]).astype(np.int32), by_row)}
