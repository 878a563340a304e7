"""The input formats. Each module here is one, under its own name, and has the members of `Format`."""

import pkgutil
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Protocol, runtime_checkable
from urllib.parse import unquote

from distcat.io.blocks import Block, Records
from distcat.io.pieces import Reading
from distcat.io.settings import InputSettings
from distcat.io.source import STANDARD_INPUT, Source
from distcat.settings import check_choice
from distcat.store.location import Location
from distcat.text.settings import TextSettings

_COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "xz": "xz"}
_PARQUET_OPENING = b"PAR1\x15"


class Format(Protocol):
    EXTENSIONS: tuple[str, ...]
    OPENING: re.Pattern[str] | None  # shows that a file which was taken for plain text has this format

    def read_blocks(self, reading: Reading, settings: TextSettings, keep_columns: bool) -> Iterator[Block]:
        """With `keep_columns`, each block also has what else its rows hold."""


@runtime_checkable
class TableFormat(Protocol):
    def read_records(self, reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
        """A column given as None is found by its name. A skipped record is null, or with `keep_all` left out."""


@cache
def formats() -> dict[str, Format]:
    return {module.name: import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)}


@cache
def has_columns(format: str) -> bool:
    return isinstance(formats()[format], TableFormat)


def describe(location: Location, name: str, size: int, stamp: str | None, settings: InputSettings) -> Source:
    check_choice("--input-format", settings.format, ["auto", *formats()])
    extensions = location.name.lower().split(".")[1:]
    compression = _COMPRESSIONS[extensions.pop()] if extensions and extensions[-1] in _COMPRESSIONS else None
    by_name = next((name for name, format in formats().items() if set(extensions[-1:]) & set(format.EXTENSIONS)), None)
    format = by_name if settings.format == "auto" else settings.format
    if format is None and size and not compression:  # Hive gives its Parquet files no extension
        with location.open() as file:
            format = "parquet" if file.read(len(_PARQUET_OPENING)) == _PARQUET_OPENING else None
    label = "standard input" if location.url == STANDARD_INPUT else location.url
    folders = (map(unquote, folder.split("=", 1)) for folder in location.url.split("/")[:-1] if "=" in folder)
    partitions = tuple((key, None if value == "__HIVE_DEFAULT_PARTITION__" else value) for key, value in folders)
    return Source(location, name, size, stamp, format or "text", compression, label, partitions)
