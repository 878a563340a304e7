"""Whose rows a tagged table keeps: which earlier inputs a run replaces, and which have moved or are gone."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from distcat.engines.local import LocalEngine
from distcat.errors import DistcatError
from distcat.io import delta
from distcat.io.decoding import CHUNK, opened
from distcat.io.formats import describe
from distcat.io.listing import real_path, why_left_out
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import STANDARD_INPUT, Partitions, Source
from distcat.job.applying.columns import split_schema
from distcat.job.applying.parts import tables_in
from distcat.job.applying.table import Input, folders_of, name_for, partitions_of
from distcat.progress import notice, warn
from distcat.store.location import Location
from distcat.store.work import digest


def checksum_of(source: Source) -> str:
    """Of the decompressed content, so that a file is still known once it is gzipped."""
    content = hashlib.sha256()
    with opened(Reading(Piece(source), InputSettings())) as read:
        while chunk := read(CHUNK):
            content.update(chunk)
    return content.hexdigest()


def input_for(source: Source, copy: Source) -> Input:
    """A file is known by its real path, and a pipe by the content of its copy."""
    table = source.table.url if source.table else None
    if source.is_pipe:
        checksum = checksum_of(copy)
        name = name_for(table, source.partitions) if table else name_for("pipe", checksum)
        return Input(name, source.label, source.partitions if table else (), None, table, None, checksum)
    url = real_path(source.location)
    partitions = source.partitions if table else source.partitions or partitions_of(url)
    return Input(name_for(url.url), source.label, partitions, url.url, table, f"{source.size} {source.stamp}")


def _is_gone(old: Input) -> bool:
    """A pipe is never gone, and nor is a file in a store that cannot be asked."""
    with suppress(DistcatError):
        return not Location(old.url).stat() if old.url else not old.checksum
    return False


def _found_at(url: str, old: Input) -> Input | None:
    """The record as it would be there, if that place has its content."""
    if url == STANDARD_INPUT:
        return replace(old, name=name_for("pipe", old.checksum), label="standard input", url=None, stamp=None)
    with suppress(DistcatError):
        if now := (file := Location(url)).stat():
            stamp, source = f"{now.size} {now.stamp}", describe(file, url, now.size, now.stamp, InputSettings())
            if (url, stamp) == (old.url, old.stamp) or checksum_of(source) == old.checksum:
                return replace(old, name=name_for(url), label=url, url=url, stamp=stamp)
    return None


def _has_left(old: Input) -> bool:
    return _is_gone(old) or bool(old.url and old.checksum and not _found_at(old.url, old))


def _neighbours(old: Input) -> Iterator[str]:
    """The files beside it that it may have become, by being renamed or compressed."""
    if old.url and old.stamp and not old.table:
        file, size = Location(old.url), int(old.stamp.split()[0])
        with suppress(DistcatError):
            for other, other_size, *_ in file.parent.own_files():
                is_like = other != file and (other_size == size or other.name.startswith(file.name))
                if is_like and not why_left_out(other.name):
                    yield real_path(other).url


def _inode(one: Input) -> object:
    with suppress(OSError):
        if one.url and (status := Path(one.url).stat()).st_ino:
            return status.st_dev, status.st_ino, one.partitions
    return one.name


def predecessors(folder: Location, known: dict[str, Input], inputs: list[Input]) -> dict[str, Input]:
    """By the name of each of these inputs, the table's record of its content, or else of its place."""

    @cache
    def words(*files: str) -> str:
        rows = (table for file in files for table in tables_in(folder / file))
        lists = (table[split_schema(table.schema)[1]["tokens"].name].to_pylist() for table in rows)
        return digest([hash(tuple(tokens)) for some in lists for tokens in some])

    def is_same(new: Input, old: Input) -> bool:
        if old.checksum:
            has_content = old.partitions == new.partitions
        else:  # release 0.2.0 kept no checksum, and not always every partition
            has_content = set(old.partitions) <= set(new.partitions) and bool(new.parts) and (
                words(*(part.file for part in old.parts)) == words(*(part.file for part in new.parts))
            )  # fmt: skip
        short, long = sorted((Location(one.url or "").name for one in (old, new)), key=len)
        is_copy = new.name not in known and (short in ("", long, long.rpartition(".")[0]))
        return has_content and (is_copy or _has_left(old))

    places = {_inode(old): old for old in known.values()} if any(new.name not in known for new in inputs) else {}
    own = {new.name: old for new in inputs if (old := known.get(new.name) or places.get(_inode(new)))}
    found = {new.name: old for new in inputs if (old := own.get(new.name)) and old.checksum in (None, new.checksum)}
    taken, others = {old.name for old in found.values()}, dict[str | None, list[Input]]()
    for old in (old for old in known.values() if old.name not in taken):
        others.setdefault(old.checksum, []).append(old)
    for new in (new for new in inputs if new.name not in found):
        if twin := next((o for key in (new.checksum, None) for o in others.get(key, ()) if is_same(new, o)), None):
            others[twin.checksum].remove(found.setdefault(new.name, twin))
            taken.add(twin.name)
    return {name: old for name, old in own.items() if old.name not in taken} | found


@dataclass
class Merge:
    """What a run makes of the table's inputs."""

    covers: Callable[[Location, Partitions], bool]  # whether the run would have read a file there
    drop_missing: bool
    kept: dict[str, Input] = field(default_factory=dict)
    replaced: list[Input] = field(default_factory=list)  # their files hold something else now
    missing: list[Input] = field(default_factory=list)  # gone, but their rows stay
    dropped: list[Input] = field(default_factory=list)
    deleted: set[str] = field(default_factory=set)  # from a Delta table

    def add(self, known: dict[str, Input], inputs: list[Input], earlier: dict[str, Input]) -> None:
        others, leaving, copies = dict(known), [], []
        for new in inputs:
            old = earlier.get(new.name)
            if old and others.pop(old.name).checksum not in (None, new.checksum):
                leaving.append(old)
            elif old and (old.name == new.name or _has_left(old)):
                new.copies = old.copies
            elif old:  # the rows stay the original's
                if new.url and old.url and _inode(new) != _inode(old):
                    copies.append(f"{new.label} has the same content as {old.label}")
                also = {*old.copies, new.url or new.table or STANDARD_INPUT}
                new = replace(new, name=old.name, label=old.label, url=old.url, table=old.table, copies=sorted(also))
                new.stamp = old.stamp
            self.kept[new.name] = new
        if copies:
            warn(f"{copies[0]}, so it counts as a copy and adds no rows; name both in one run for the rows of both.")
        leaving += [others.pop(name) for name in self.kept if name in others]
        self._find_deleted(list(others.values()), inputs)
        rest = [old for old in others.values() if old.name not in self.deleted]
        gone = [old for old, is_gone in zip(rest, LocalEngine(16).map(_is_gone, rest), strict=True) if is_gone]
        self.kept |= {old.name: old for old in rest}
        for old in (old for old in leaving if not old.table):
            if not self._follow(old, [*old.copies, *_neighbours(old)]):
                self.replaced.append(old)
        for old in gone:
            places = (Location(place) for place in (old.url, old.label) if place)
            drops = self.drop_missing and (not old.url or any(self.covers(one, old.partitions) for one in places))
            if (is_found := self._follow(old, [*old.copies, *(_neighbours(old) if drops else ())])) or drops:
                del self.kept[old.name]
            if not is_found:
                (self.dropped if drops else self.missing).append(old)

    def _follow(self, old: Input, places: list[str]) -> bool:
        """Keep its rows for the first of these places that has its content, and no rows of its own for that."""
        for url in places:
            there = self.kept.get(name_for(url))
            if (not there or there.checksum != old.checksum) and (moved := _found_at(url, old)):
                notice(f"The rows of {old.label} stay, as those of {moved.label}.")
                self.kept[moved.name] = moved
                if there and not self._follow(there, [*there.copies, *_neighbours(there)]):  # as when logs rotate
                    self.replaced.append(there)
                return True
        return False

    def _find_deleted(self, others: list[Input], inputs: list[Input]) -> None:
        """Those whose rows a Delta table no longer has. Its copies, which have its id, speak for it too."""
        in_run = {new.table for new in inputs if new.table}
        for url in in_run | {old.table for old in others if old.table and self._is_named(old, Location(old.table))}:
            if url not in in_run and not (Location(url) / "_delta_log").children():
                continue
            table, (files, needs_scan, table_id) = Location(url), delta.read_snapshot(Location(url))
            live, tagged = {real_path(file) for file in files}, {new.partitions for new in inputs if new.table == url}
            for old in others:
                file = _place_in(table, old)
                if old.table and old.table != url:
                    has_had = not old.url or file.url in old.copies or _is_gone(old)
                    is_ours = old.table_id == table_id and (has_had or bool(file.stat()))
                else:  # release 0.2.0 knew only the folders, which may start above the table
                    is_ours = bool(old.table or (old.url and not old.checksum and table.holds(file)))
                if not is_ours:
                    continue
                if any(set(some) <= set(old.partitions) for some in tagged) or self._is_named(old, table):
                    if file not in live or (needs_scan and tagged):
                        self.deleted.add(old.name)
                elif old.table == url and old.partitions not in files.values():
                    self.missing.append(old)

    def _is_named(self, old: Input, table: Location) -> bool:
        return self.covers(_place_in(table, old), old.partitions)


def _place_in(table: Location, old: Input) -> Location:
    """Its file in that copy of its table. A scan stands for any file of its partition."""
    if not old.url:
        return table / f"{folders_of(old.partitions)}part.parquet"
    file, own = Location(old.url), Location(old.table or table.url)
    return table / file.relative_to(own) if own.holds(file) else file
