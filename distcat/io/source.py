"""One input: a file or a pipe, and how to read it."""

import os
from dataclasses import dataclass
from urllib.parse import unquote

from distcat.errors import UserError
from distcat.io.settings import InputSettings
from distcat.store.location import Location

PathLike = str | os.PathLike[str]
Partitions = tuple[tuple[str, str | None], ...]
STANDARD_INPUT = "-"

_COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "xz": "xz"}
_FORMATS = {"conllu": "conllu", "conll": "conllu", "parquet": "parquet", "pq": "parquet", "txt": "text"}
_FORMATS |= dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl")
_PARQUET_OPENING = b"PAR1\x15"


@dataclass(frozen=True)
class Source:
    """A file, whose size and stamp show when it must be read again; or a pipe, which has no stamp."""

    location: Location
    name: str  # its path below the folder that the user named
    size: int
    stamp: str | None
    format: str
    compression: str | None
    label: str  # what messages call it
    partitions: Partitions = ()
    table: Location | None = None  # the Delta table that it belongs to; as a pipe, it stands for that table's rows
    predicate: str | None = None  # which of those rows, in SQL
    set_aside: tuple[tuple[str, int, str], ...] = ()  # the file, line and fault of rows skipped in making this one

    @property
    def is_pipe(self) -> bool:
        return self.stamp is None

    def check_unchanged(self) -> None:
        if not self.is_pipe and not (
            (now := self.location.stat()) and (now.size, now.stamp) == (self.size, self.stamp)
        ):
            raise UserError(f"{self.label} changed while it was being read; run again once it is complete")


def describe(location: Location, name: str, size: int, stamp: str | None, settings: InputSettings) -> Source:
    extensions = location.name.lower().split(".")[1:]
    compression = _COMPRESSIONS[extensions.pop()] if extensions and extensions[-1] in _COMPRESSIONS else None
    format = _FORMATS.get(extensions[-1] if extensions else "") if settings.format == "auto" else settings.format
    if format is None and size and not compression:  # Hive gives its Parquet files no extension
        with location.open() as file:
            format = "parquet" if file.read(len(_PARQUET_OPENING)) == _PARQUET_OPENING else None
    label = "standard input" if location.url == STANDARD_INPUT else location.url
    folders = (map(unquote, folder.split("=", 1)) for folder in location.url.split("/")[:-1] if "=" in folder)
    partitions = tuple((key, None if value == "__HIVE_DEFAULT_PARTITION__" else value) for key, value in folders)
    return Source(location, name, size, stamp, format or "text", compression, label, partitions)
