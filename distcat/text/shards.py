"""Shards: tokenised text in Parquet. Each has its own dictionaries, so it stays valid as the corpus grows."""

from collections.abc import Mapping
from typing import Any

from distcat.store.location import Location
from distcat.store.tables import read_arrays, write_arrays
from distcat.text.sentences import Sentences

Columns = dict[str, Sentences]  # parallel token columns: two languages, or words and their tags


def write_shard(location: Location, columns: Mapping[str, Sentences]) -> None:
    arrays: dict[str, Any] = {}
    for name, column in columns.items():
        arrays |= {f"{name}.words": column.words, f"{name}.ids": column.ids, f"{name}.offsets": column.offsets}
    write_arrays(location, arrays)


def read_shard(location: Location) -> Columns:
    """Each dictionary is sorted, and holds only words that occur."""
    arrays = read_arrays(location)
    names = [name.removesuffix(".words") for name in arrays if name.endswith(".words")]
    return {name: Sentences(*(arrays[f"{name}.{part}"] for part in ("words", "ids", "offsets"))) for name in names}
