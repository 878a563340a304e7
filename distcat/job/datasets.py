"""Hugging Face datasets as input. They are read through their own methods, which know what was selected or mapped."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa

from distcat.errors import UserError

LABEL = "the dataset"
_ROWS = 2000


@runtime_checkable
class Dataset(Protocol):
    """Streaming or not. It is known by its members, since `datasets` may not be installed."""

    @property
    def column_names(self) -> Any: ...

    def with_format(self, type: Any = None) -> Any: ...


def in_arrow(dataset: Dataset) -> Any:
    if isinstance(dataset, dict):
        raise UserError(f"choose one split of {LABEL}: {', '.join(map(str, dataset))}")
    if getattr(dataset, "format", {}).get("type") == "custom":  # a format would silently take its place
        raise UserError(f"{LABEL} has a transform; apply it with `map`, or drop it with `with_format(None)`")
    return dataset.with_format("arrow")


def tables_of(dataset: Dataset) -> Iterator[pa.Table]:
    """A shuffled one's tables come with a chunk for each row."""
    return (table.combine_chunks() for table in in_arrow(dataset).iter(_ROWS))
