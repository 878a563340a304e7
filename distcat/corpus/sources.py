"""From the paths that a user gives to the files to read."""

import fnmatch
import operator
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from distcat.errors import UserError
from distcat.settings.text import InputSettings
from distcat.store.location import RESERVED, UNUSABLE, Entry, Location
from distcat.store.run import MARKER

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"
TAGGED_MARKER = "_distcat.json"  # in a folder that `tag --out` wrote

_COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "xz": "xz"}
_FORMATS = {"conllu": "conllu", "conll": "conllu", "parquet": "parquet", "pq": "parquet"}
_FORMATS |= dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl")
_WILDCARD = re.compile(r"[*?\[]")
_CLUTTER = re.compile(r"(?i)desktop\.ini|thumbs\.db|icon\r|~\$.*|.*~")  # what desktops and editors leave in a folder
_COMPARISONS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class Source:
    """A file, known by its path, size and stamp; or a pipe, which has no stamp and can be read only once."""

    location: Location
    name: str  # its path below the folder that the user named
    size: int
    stamp: str | None
    format: str
    compression: str | None
    label: str  # what messages call it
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
    by_name = _FORMATS.get(extensions[-1], "text") if extensions else "text"
    label = "standard input" if location.url == STANDARD_INPUT else location.url
    format = by_name if settings.format == "auto" else settings.format
    return Source(location, name, size, stamp, format, compression, label)


def find_sources(
    paths: PathLike | Iterable[PathLike], settings: InputSettings, without: Location | None = None
) -> list[Source]:
    """Each file once, in the order given; a folder's or a glob's files by name. `without` is a folder to leave out."""
    found: dict[Location, Source] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        for source in _expand(os.fspath(path), settings, without):
            found.setdefault(source.location, source)
    return _in_partitions(list(found.values()), settings.where)


def _expand(path: str, settings: InputSettings, without: Location | None) -> list[Source]:
    if not path:
        raise UserError("an input path is empty")
    if UNUSABLE.search(path):
        raise UserError(f"{path!r:.200}: an input path must be UTF-8, without control characters")
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise UserError("standard input is closed; name a file to read")
        return [describe(Location(path), "stdin", 0, None, settings)]
    location = Location.of(path)
    if location.is_local and (Path(location.url).is_fifo() or Path(location.url).is_char_device()):
        return [describe(location, location.name, 0, None, settings)]
    if entry := location.stat():
        return [describe(location, location.name, entry.size, entry.stamp, settings)]
    if problem := _why_unreadable(location):
        raise UserError(f"{location} cannot be read: {problem}")
    root, entries = location, _corpus_files(location, _files(location), without)
    if not entries and _WILDCARD.search(location.url):
        root = _glob_root(location)
        entries = _corpus_files(root, _glob(root, location.relative_to(root).split("/")), without)
    if missed := next((entry.location for entry in entries if not entry.stamp), None):
        raise UserError(f"{missed} cannot be read: {_why_unreadable(missed)}")
    if not entries:
        exists = location.is_local and Path(location.url).exists()
        raise UserError(f"{path}: " + ("the folder holds no files to read" if exists else "no such file or folder"))
    return [describe(file, file.relative_to(root), size, stamp, settings) for file, size, stamp, _ in entries]


def _why_unreadable(file: Location) -> str | None:
    """For a local file that the store passes over in silence."""
    if not file.is_local or not os.path.lexists(file.url) or os.path.isdir(file.url):  # noqa: PTH112  (never raises)
        return None
    if UNUSABLE.search(file.url):
        return "its path is not UTF-8, or has a control character; rename it"
    if RESERVED.search(file.name):
        return "its name ends in # and a number; give it an extension such as .txt"
    return None if os.access(file.url, os.F_OK) else "it is a link to nothing"


def _unreadable(files: Iterable[Location]) -> list[Entry]:
    """With no stamp. They are an error only if they turn out to belong to the corpus."""
    return [Entry(file, 0, "", 0) for file in files if _why_unreadable(file)]


def _files(folder: Location) -> list[Entry]:
    listed = [] if UNUSABLE.search(folder.url) else folder.files()
    known = {entry.location for entry in listed}
    walk = os.walk(folder.url, followlinks=True) if folder.is_local else ()
    walked = (Location(parent) / name for parent, _, names in walk for name in names)
    return listed + _unreadable(file for file in walked if file not in known)


def _children(folder: Location) -> list[Location]:
    if not folder.is_local:
        return folder.children()
    return sorted(folder / path.name for path in Path(folder.url).iterdir()) if Path(folder.url).is_dir() else []


def _glob_root(pattern: Location) -> Location:
    """The folder above the first wildcard. Brackets in the name of a folder that exists are none."""
    start = 0
    while wildcard := _WILDCARD.search(pattern.url, start):
        root, start = Location(pattern.url[: wildcard.start()]).parent, pattern.url.find("/", wildcard.start())
        if start < 0 or Location(pattern.url[:start]) not in _children(root):
            return root
    return pattern.parent


def _glob(folder: Location, pattern: list[str]) -> list[Entry]:
    """The files that match, and all the files in folders that match."""
    if pattern[0] != "**":
        children = _children(folder)
        named = [child for child in children if child.name == pattern[0]]
        children = named or [child for child in children if fnmatch.fnmatchcase(child.name, pattern[0])]
        if len(pattern) > 1:
            found = [entry for child in children for entry in _glob(child, pattern[1:])]
        else:
            found = sorted(entry for child in children for entry in (child.stat(), *_files(child)) if entry)
            found += _unreadable(children)
        return [*found, marker] if found and (marker := (folder / MARKER).stat()) else found

    def matches(parts: list[str], rest: list[str]) -> bool:
        if not rest or not parts:
            return not rest
        if rest[0] == "**":
            return matches(parts, rest[1:]) or matches(parts[1:], rest)
        return (parts[0] == rest[0] or fnmatch.fnmatchcase(parts[0], rest[0])) and matches(parts[1:], rest[1:])

    def is_wanted(file: Location) -> bool:
        return file.name in (MARKER, TAGGED_MARKER) or matches(file.relative_to(folder).split("/"), pattern)

    return [entry for entry in _files(folder) if is_wanted(entry.location)]


def _corpus_files(root: Location, entries: list[Entry], without: Location | None) -> list[Entry]:
    """Leave out hidden files, markers such as _SUCCESS, and whatever distcat itself wrote."""
    markers = [entry.location for entry in entries if entry.location.name in (MARKER, TAGGED_MARKER)]
    ours = [without, *(marker.parent for marker in markers if marker != root / TAGGED_MARKER)]

    def is_corpus(file: Location) -> bool:
        parts = file.relative_to(root).split("/")
        is_hidden = any(part.startswith(".") or (part.startswith("_") and "=" not in part) for part in parts)
        is_hidden |= bool(_CLUTTER.fullmatch(file.name))
        return not is_hidden and not any(folder and folder.holds(file) for folder in ours)

    return [entry for entry in entries if is_corpus(entry.location)]


def _in_partitions(sources: list[Source], conditions: tuple[str, ...]) -> list[Source]:
    for condition in conditions:
        if not (parsed := re.fullmatch(r"\s*([^<>!=]+?)\s*(>=|<=|!=|==?|>|<)\s*(.+?)\s*", condition)):
            raise UserError(f"a partition filter looks like lang=en or date>=2026-01-01, not {condition!r}")
        key, compare, wanted = parsed[1], _COMPARISONS.get(parsed[2], operator.eq), parsed[3]
        values = [_partitions(source).get(key) for source in sources]
        if not any(values):
            raise UserError(f"no input lies in a partition folder named {key}=...")
        pairs = zip(sources, values, strict=True)
        sources = [source for source, value in pairs if value is not None and compare(*_comparable(value, wanted))]
        if not sources:
            raise UserError(f"no partition meets {condition}")
    return sources


def _partitions(source: Source) -> dict[str, str]:
    folders = (folder.split("=", 1) for folder in source.location.url.split("/")[:-1] if "=" in folder)
    return {unquote(key): unquote(value) for key, value in folders if value != "__HIVE_DEFAULT_PARTITION__"}


def _comparable(first: str, second: str) -> tuple[float, float] | tuple[str, str]:
    are_numbers = all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in (first, second))
    return (float(first), float(second)) if are_numbers else (first, second)
