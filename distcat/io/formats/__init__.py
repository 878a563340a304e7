"""The input formats. Each module here is one, under its own name, and has some of the members of `Format`."""

import pkgutil
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache, partial
from importlib import import_module
from typing import IO
from urllib.parse import unquote

from distcat.errors import UserError
from distcat.io.blocks import Block, ReadRecords, sentence_blocks
from distcat.io.conllu import Conllu
from distcat.io.decoding import STREAM_ERRORS, decompressed
from distcat.io.pieces import Reading
from distcat.io.settings import InputSettings
from distcat.io.source import STANDARD_INPUT, Source
from distcat.settings import check_choice
from distcat.store.location import Location
from distcat.text.settings import TextSettings

OPENING_BYTES = 4096

_COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "xz": "xz"}
_SHORT_FORMS = {"tgz": ["tar", "gz"], "tbz": ["tar", "bz2"], "tbz2": ["tar", "bz2"], "txz": ["tar", "xz"]}


@dataclass(frozen=True)
class Format:
    """The patterns are matched at the start of a file."""

    EXTENSIONS: tuple[str, ...] = ()
    SIGNATURE: re.Pattern[str] | None = None  # settles that a file named as plain text, or as nothing, has this format
    CLAIM: tuple[str, str] | None = None  # a name and an opening that settle it together, whatever the extension
    OPENING: re.Pattern[str] | None = None  # only suggests it, so the user must say
    IS_DIVISIBLE: bool = False  # workers can read ranges of one file
    # Every format but an archive has this.
    read_blocks: Callable[[Reading, TextSettings], Iterator[Block]] | None = None
    # A column given as None is found by its name. A skipped record is null, or with the last argument left out.
    read_records: ReadRecords | None = None
    read_conllu: Callable[[Reading], Iterator[Conllu]] | None = None
    # Each file of an archive that the function wants, by its path and size.
    read_members: Callable[[Reading, Callable[[str, int], bool]], Iterator[tuple[str, IO[bytes]]]] | None = None

    @property
    def is_by_sentence(self) -> bool:
        return getattr(self.read_blocks, "func", None) is sentence_blocks


@cache
def formats() -> dict[str, Format]:
    modules = {
        module.name: vars(import_module(f"{__name__}.{module.name}")) for module in pkgutil.iter_modules(__path__)
    }
    members = [field.name for field in fields(Format)]
    return {name: Format(**{key: own[key] for key in members if key in own}) for name, own in modules.items()}


def has_columns(format: str) -> bool:
    """An archive's files may."""
    return bool(formats()[format].read_records or formats()[format].read_members)


def without_compression(name: str) -> tuple[str, str | None]:
    """A file's name in lower case, less the extension that says how it is compressed; and that compression."""
    stem, *extensions = name.lower().split(".")
    extensions[-1:] = _SHORT_FORMS.get("".join(extensions[-1:]), extensions[-1:])
    compression = _COMPRESSIONS[extensions.pop()] if extensions and extensions[-1] in _COMPRESSIONS else None
    return ".".join([stem, *extensions]), compression


def recognise(name: str, opening: Callable[[], bytes], encoding: str) -> str:
    """By a name from `without_compression` and, only if that leaves room, by the file's first bytes."""

    @cache
    def start() -> str:
        return re.sub(r"\r\n?", "\n", opening().decode(encoding, "replace").replace("\ufeff", ""))

    for own, format in formats().items():
        if format.CLAIM and re.search(format.CLAIM[0], name) and re.match(format.CLAIM[1], start()):
            return own
    extension = name.rpartition(".")[2] if "." in name else None
    if (named := next((own for own, one in formats().items() if extension in one.EXTENSIONS), "text")) != "text":
        return named
    return next((own for own, one in formats().items() if one.SIGNATURE and one.SIGNATURE.match(start())), "text")


def _opening(location: Location, compression: str | None) -> bytes:
    with suppress(UserError, *STREAM_ERRORS), location.open() as file:  # reading it will say what is wrong
        return bytes(decompressed(file, compression).read(OPENING_BYTES))
    return b""


def describe(location: Location, name: str, size: int, stamp: str | None, settings: InputSettings) -> Source:
    check_choice("--input-format", settings.format, ["auto", *formats()])
    plain_name, compression = without_compression(location.name)
    # A request for each of many small objects would cost more than a rerun that reads none of them.
    is_unopened = not size or (not location.is_local and plain_name.endswith(".txt") and size < settings.shard_bytes)
    opening = bytes if is_unopened else partial(_opening, location, compression)
    format = settings.format
    if format == "auto":
        format = recognise(plain_name, opening, settings.encoding)
    elif formats()[by_name := recognise(plain_name, bytes, settings.encoding)].read_members:
        format = by_name  # the user's format is that of its members
    label = "standard input" if location.url == STANDARD_INPUT else location.url
    folders = (map(unquote, folder.split("=", 1)) for folder in location.url.split("/")[:-1] if "=" in folder)
    partitions = tuple((key, None if value == "__HIVE_DEFAULT_PARTITION__" else value) for key, value in folders)
    is_divisible = formats()[format].IS_DIVISIBLE
    return Source(location, name, size, stamp, format, compression, label, partitions, is_divisible=is_divisible)
