"""From the paths that a user gives to the files to read, and a count of those that are left out."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress
from pathlib import Path

from distcat.errors import UserError
from distcat.io import delta
from distcat.io.conditions import Condition, left_for_rows
from distcat.io.formats import describe, has_columns
from distcat.io.listing import UNDERSCORED, Listing, list_path, matcher, real_path, why_left_out
from distcat.io.settings import InputSettings
from distcat.io.source import STANDARD_INPUT, Partitions, PathLike, Source
from distcat.progress import notice, warn
from distcat.store.location import UNUSABLE, Location
from distcat.store.run import MARKER
from distcat.store.work import Work

TAGGED_MARKER = "_distcat.json"  # in a table of results


class NoFilesError(UserError):
    """The paths are sound, but a Delta table's log or the conditions on partitions leave no file."""


@dataclass
class Inputs:
    sources: list[Source] = field(default_factory=list)
    folders: list[Location] = field(default_factory=list)  # that were named whole
    left_out: dict[str, list[Location]] = field(default_factory=lambda: defaultdict(list))  # by reason
    others: list[Location] = field(default_factory=list)  # seeds, dictionaries and the like
    store: Callable[[Work], list[Source]] | None = None  # makes files of input that workers cannot read as it is
    spark: object = None  # the session of a DataFrame

    def beside(self, *paths: PathLike | None) -> "Inputs":
        return replace(self, others=[place for path in paths if path and (place := Location.of(path)).stat()])


def find_sources(
    paths: PathLike | Iterable[PathLike],
    settings: InputSettings,
    without: Location | None = None,
    by_partition: bool = False,
) -> list[Source]:
    """With `by_partition`, a Delta table that would come as one stream comes as one for each partition."""
    return _Finder(settings, without, by_partition).find(paths).sources


def find_inputs(
    paths: PathLike | Iterable[PathLike], settings: InputSettings, without: Location | None = None
) -> Inputs:
    """Each file once, in the order given; a folder's or a glob's files by name. `without` is a folder to leave out."""
    return _Finder(settings, without, False).find(paths)


def coverage(paths: list[PathLike], conditions: tuple[str, ...]) -> Callable[[Location, Partitions], bool]:
    """Whether these paths and conditions would take any rows of a file in those partitions, if it were there."""
    matches, tests = matcher(list(map(Location.of, paths))), list(map(Condition.of, conditions))
    return lambda file, partitions: matches(file) and all(_may_meet(test, partitions, True) for test in tests)


class _Finder:
    def __init__(self, settings: InputSettings, without: Location | None, by_partition: bool) -> None:
        self._settings, self._without, self._inputs = settings, without and real_path(without), Inputs()
        self._snapshot, self._by_partition = cache(delta.read_snapshot), by_partition
        self._tables: dict[Location, Location | None] = {}

    def _add(self, path: str) -> None:
        if not path:
            raise UserError("an input path is empty")
        if UNUSABLE.search(path):
            raise UserError(f"{path!r:.200}: an input path must be UTF-8, without control characters")
        if path == STANDARD_INPUT and sys.stdin is None:
            raise UserError("standard input is closed; name a file to read")
        if path == STANDARD_INPUT and os.isatty(0):
            notice("Reading from the keyboard. Type the text, then Ctrl-D on a new line.")
        location = Location(path) if path == STANDARD_INPUT else Location.of(path)
        if path == STANDARD_INPUT or (
            location.is_local and (Path(location.url).is_fifo() or Path(location.url).is_char_device())
        ):
            name = "stdin" if path == STANDARD_INPUT else location.name
            self._inputs.sources.append(describe(location, name, 0, None, self._settings))
            return
        listing, before = list_path(location), sum(map(len, self._inputs.left_out.values()))
        files = dict(self._corpus_files(listing))

        def source(file: Location) -> Source:
            _, size, stamp, _ = listing.entry(file)
            found = describe(file, file.relative_to(listing.root), size, stamp, self._settings)
            return (
                replace(found, format="parquet", table=live[0], partitions=live[1]) if (live := files[file]) else found
            )

        with ThreadPoolExecutor(1 if location.is_local else 16) as threads:
            self._inputs.sources += threads.map(source, files)
        self._inputs.folders += [location] * (listing.kind == "folder")
        # A shell's glob also names a table's log and its dead files, and an emptied table has only its log.
        places = [real_path(location), *(file.parent for file in listing.files if file.parent.name == "_delta_log")]
        if not files and not any(self._table_above(place, listing) for place in places):
            is_there = before < sum(map(len, self._inputs.left_out.values())) or os.path.lexists(location.url)
            problem = "the folder holds no files to read" if is_there else "no such file or folder"
            is_prose = not is_there and path.count(" ") > 1 and "/" not in path
            raise UserError(f"{path}: {problem}" + "; text goes in a file, or through a pipe" * is_prose)

    def _table_above(self, path: Location, listing: Listing) -> Location | None:
        """The Delta table that a path is, or lies in."""
        if path not in self._tables:
            is_top = path.url == "/" or path.parent.url.endswith(":/")
            is_table = delta.is_delta_table(path, listing)
            self._tables[path] = path if is_table else None if is_top else self._table_above(path.parent, listing)
        return self._tables[path]

    def _corpus_files(self, listing: Listing) -> Iterator[tuple[Location, tuple[Location, Partitions] | None]]:
        """A live file of a Delta table comes with that table and its partition."""
        top, real_folder = real_path(listing.root), cache(real_path)
        tables, listed = {self._table_above(top, listing)} if listing.kind == "folder" else set(), set()
        for file in listing.files:
            if listing.kind != "file" and (reason := self._why_not_text(file, listing)):
                is_log = "/_change_data/" in file.url and self._table_above(real_folder(file.parent), listing)
                if not is_log and "/_delta_log/" not in file.url:
                    self._inputs.left_out[reason].append(file)
                continue
            # A link may lead into a table, and a table's own files may be links that lead out of it.
            places = real_folder(file.parent) / file.name, real_path(file)
            place = next((place for place in places if self._table_above(place.parent, listing)), None)
            table = place and self._table_above(place.parent, listing)
            if table and place in (live := self._snapshot(table).files):
                tables.add(table)
                listed.add(place)
                yield file, (table, live[place])
            elif table and (listing.kind != "file" or file.name.endswith((".parquet", ".bin"))):
                self._inputs.left_out["that a Delta table's log does not list as live"].append(file)
            else:
                yield file, None
        # A log may name files that were written since the listing, that lie elsewhere, or that are lost.
        for table in sorted(filter(None, tables)) if listing.kind == "folder" else ():
            for file, partitions in self._snapshot(table).files.items():
                if file not in listed and (table == top or top.holds(table) or top.holds(file)):
                    yield file, (table, partitions)

    def _why_not_text(self, file: Location, listing: Listing) -> str | None:
        name, folder = file.relative_to(listing.root), listing.root
        for part in name.split("/"):
            markers = {MARKER} if folder == listing.root else {MARKER, TAGGED_MARKER}
            if markers & listing.names_in(folder):
                return "that distcat wrote"
            folder /= part
        if self._without and self._without.holds(real_path(file)):
            return "that distcat wrote"
        return why_left_out(name)

    def find(self, paths: PathLike | Iterable[PathLike]) -> Inputs:
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            if not isinstance(path, str | os.PathLike):
                raise UserError(f"this takes paths, not {path!r:.60}")
            self._add(os.fspath(path))
        inputs, found = self._inputs, dict[object, Source]()
        for source in _in_partitions(inputs, self._settings.where):
            is_on_disk = source.location.is_local and not source.is_pipe
            status = Path(source.location.url).stat() if is_on_disk else None
            key = (status.st_dev, status.st_ino) if status and status.st_ino else source.location
            if (first := found.setdefault(key, source)).location != source.location:
                if real_path(first.location) == source.location:  # the file's own name wins over a link's
                    found[key], source = source, first
                inputs.left_out["reached a second time"].append(source.location)
        inputs.sources = list(dict.fromkeys(self._scans(list(found.values()))))
        if not inputs.sources and any(self._tables.values()):
            raise NoFilesError("the corpus is empty: the Delta table has no live files there")
        for reason, files in inputs.left_out.items():
            counted = f"{len(files):,} files, first {files[0]}," if len(files) > 1 else f"1 file, {files[0]},"
            (warn if reason == UNDERSCORED else notice)(f"Left out {counted} {reason}.")
        return inputs

    def _scans(self, sources: list[Source]) -> Iterator[Source]:
        """A table whose files do not give its rows is read through its library, as one stream."""

        @cache
        def scan(table: Location) -> Source:
            files, chosen = self._snapshot(table).files, [source for source in sources if source.table == table]
            partitions = {source.partitions for source in chosen}
            if sum(own in partitions for own in files.values()) > len(chosen):
                raise UserError(f"the Delta table {table} cannot be read file by file; name it or its partitions")
            predicate = delta.predicate_for(partitions) if len(chosen) < len(files) else None
            whole = Source(table, table.name, 0, None, "parquet", None, table.url, (), table, predicate)
            return replace(whole, conditions=chosen[0].conditions)

        for source in sources:
            if not source.table or not self._snapshot(source.table).needs_scan:
                yield source
            elif self._by_partition and source.partitions:
                predicate = delta.predicate_for({source.partitions})
                label = f"{source.table} {predicate}"
                yield replace(scan(source.table), partitions=source.partitions, predicate=predicate, label=label)
            else:
                yield scan(source.table)


def _may_meet(condition: Condition, partitions: Partitions, has_rows: bool) -> bool:
    values = dict(partitions)
    return condition.holds(values[condition.key]) if condition.key in values else has_rows


def _in_partitions(inputs: Inputs, conditions: tuple[str, ...]) -> list[Source]:
    """Each with the conditions that are left for its rows."""
    sources = inputs.sources
    for condition in map(Condition.of, conditions):
        if not any(condition.key in dict(source.partitions) or has_columns(source.format) for source in sources):
            raise NoFilesError(f"no input has columns, or lies in a partition folder named {condition.key}=...")
        fits = [_may_meet(condition, source.partitions, has_columns(source.format)) for source in sources]
        if others := [source.location for source, fit in zip(sources, fits, strict=True) if not fit]:
            inputs.left_out[f"in partitions that do not meet {condition}"] += others
        if not (sources := list(compress(sources, fits))):
            raise NoFilesError(f"no partition meets {condition}")
    return [replace(source, conditions=left_for_rows(conditions, source.partitions)) for source in sources]
