"""Which of a tagged table's inputs a run replaces, and which are gone."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from distcat.categories.tagging.parts import tokens_in
from distcat.categories.tagging.table import Input, name_for, partitions_of
from distcat.errors import DistcatError
from distcat.io import delta
from distcat.io.listing import real_path
from distcat.io.source import Source
from distcat.store.location import Location


def by_partition(source: Source) -> Iterator[Source]:
    """A Delta table that comes as one stream is taken a partition at a time, so that each can be replaced alone."""
    every = set(delta.read_snapshot(source.table).files.values()) if source.table and source.is_pipe else set()
    if not any(every):
        yield source
    for partitions in sorted(filter(None, every), key=str):
        predicate = delta.predicate_for({partitions})
        if source.predicate is None or predicate in source.predicate:
            yield replace(source, partitions=partitions, predicate=predicate, label=f"{source.label} {predicate}")


def input_for(source: Source, copy: Source) -> Input:
    """A file is known by its real path, and a pipe by the content of its copy."""
    table = source.table.url if source.table else None
    if source.is_pipe:
        checksum = copy.location.checksum()
        name = name_for(table, source.partitions) if table else name_for("pipe", checksum)
        return Input(name, source.label, source.partitions if table else (), None, table, None, checksum)
    url = real_path(source.location)
    partitions = source.partitions if table else source.partitions or partitions_of(url)
    return Input(name_for(url.url), source.label, partitions, url.url, table, f"{source.size} {source.stamp}")


def is_gone(old: Input) -> bool:
    """A pipe is never gone, and nor is a file in a store that cannot be asked."""
    with suppress(DistcatError):
        return not Location(old.url).stat() if old.url else not old.checksum
    return False


def _has_left(old: Input) -> bool:
    now = Location(old.url).stat() if old.url and Location(old.url).is_local else None
    return is_gone(old) or bool(now and old.stamp and old.stamp != f"{now.size} {now.stamp}")


def predecessors(folder: Location, known: dict[str, Input], inputs: list[Input]) -> dict[str, Input]:
    """By the name of each of these inputs, the table's record of it, maybe from before it was moved or copied."""

    @cache
    def words(*files: str) -> str:
        digest = hashlib.sha256()
        for file in files:
            for tokens in tokens_in(folder / file):
                digest.update(json.dumps(tokens).encode())
        return digest.hexdigest()

    def is_same(new: Input, old: Input) -> bool:
        if old.checksum:
            has_content = old.partitions == new.partitions
        else:  # release 0.2.0 kept no checksum, and not always every partition
            has_content = set(old.partitions) <= set(new.partitions) and bool(new.parts) and (
                words(*(part.file for part in old.parts)) == words(*(part.file for part in new.parts))
            )  # fmt: skip
        base_names = {one.url and one.url.rpartition("/")[2] for one in (old, new)}
        return has_content and (len(base_names) == 1 or None in base_names or _has_left(old))

    found = {new.name: known[new.name] for new in inputs if new.name in known}
    others: dict[str | None, list[Input]] = {}
    for old in known.values():
        if old.name not in found:
            others.setdefault(old.checksum, []).append(old)
    for new in (new for new in inputs if new.name not in found):
        if twin := next((o for key in (new.checksum, None) for o in others.get(key, ()) if is_same(new, o)), None):
            others[twin.checksum].remove(found.setdefault(new.name, twin))
    return found


def dead_in_delta(others: list[Input], inputs: list[Input], whole: list[Location]) -> tuple[set[str], set[str]]:
    """The names of those that this run replaces, and of those beyond its partitions whose rows are deleted too."""
    replaced, deleted = set(), set()
    for url in {new.table for new in inputs if new.table}:
        table, (files, needs_scan) = Location(url), delta.read_snapshot(Location(url))
        live, live_partitions = {real_path(file).url for file in files}, set(files.values())
        tagged = {new.partitions for new in inputs if new.table == url}
        is_whole = any(path == table or path.holds(table) for path in whole)
        for old in others:
            if old.table == url or (not old.checksum and old.url and table.holds(Location(old.url))):
                # Release 0.2.0 knew only the folders, which may start above the table.
                is_tagged = is_whole or any(set(some) <= set(old.partitions) for some in tagged)
                if is_tagged and (needs_scan or old.url not in live):
                    replaced.add(old.name)
                elif old.table and old.partitions not in live_partitions:
                    deleted.add(old.name)
    return replaced, deleted
