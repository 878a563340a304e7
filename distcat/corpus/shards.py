"""Shards: tokenised text in Parquet. Each has its own dictionaries, so it stays valid as the corpus grows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Protocol

from distcat.corpus.pieces import Reading
from distcat.corpus.sentences import Sentences
from distcat.store.location import Location
from distcat.store.tables import read_arrays, write_arrays

Columns = dict[str, Sentences]  # parallel token columns: two languages, or words and their tags


class ShardFormat(Protocol):
    """How one learning command reads its input. It is pickled and sent to the workers."""

    is_ordered: ClassVar[bool]  # whether the same sentences in another order are another text

    @property
    def identity(self) -> Any:
        """All that shards depend on besides the input files and settings, as `digest` takes it."""

    def read(self, reading: Reading) -> Iterator[Columns]:
        """Blocks of the piece, in order."""

    def summarise(self, columns: Columns, shard: Location) -> dict[str, Any]:
        """JSON facts about a shard that has just been written. It may store more beside the shard."""


def gather(blocks: Iterable[Columns], tokens: int) -> Iterator[Columns]:
    """Join blocks into shards of about so many tokens."""
    waiting: list[Columns] = []
    size = 0
    for block in blocks:
        waiting.append(block)
        size += sum(len(column.ids) + len(column) for column in block.values())
        if size >= tokens:
            yield _join(waiting)
            waiting, size = [], 0
    if size:
        yield _join(waiting)


def _join(blocks: list[Columns]) -> Columns:
    return {name: Sentences.join([block[name] for block in blocks]).sorted() for name in blocks[0]}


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
