"""A run with conditions on rows replaces only the rows that meet them. The others stay as they were."""

from dataclasses import replace
from itertools import count

import numpy as np

from distcat.engines.execution import Engines
from distcat.io.conditions import Condition, left_for_rows, meeting
from distcat.io.schemas import taken
from distcat.job.applying.parts import decoded, rewrite, tables_in
from distcat.job.applying.table import Input, TaggedTable
from distcat.store.location import Location
from distcat.store.tables import read_table
from distcat.store.work import Work

_Task = tuple[Location, Location, str, tuple[Condition, ...]]  # a part, its new place, its schema, the conditions


def spare_rows(
    table: TaggedTable,
    known: dict[str, Input],
    kept: dict[str, Input],
    heirs: dict[str, tuple[Input, tuple[Condition, ...]]],
    where: tuple[str, ...],
    work: Work,
    engines: Engines,
) -> dict[str, int]:
    """Add to `kept` the rows that it would lose and that fail a condition. Returns their number by old input.

    `heirs` are this run's inputs and their conditions, by the names of their predecessors.
    """
    held = {part.file for one in kept.values() for part in one.parts}
    leaving, tasks, spared = [], list[_Task](), dict[str, int]()
    for old in known.values():
        conditions = heirs[old.name][1] if old.name in heirs else left_for_rows(where, old.partitions)
        for part in (part for part in old.parts if conditions and part.file not in held):
            leaving.append((old, part))
            tasks.append(
                (table.folder / part.file, work.folder / f"spared-{len(tasks)}.waiting", part.stored, conditions)
            )
    for (old, part), (rows, file) in zip(leaving, engines.tables.map(_spare, tasks) if tasks else (), strict=True):
        if rows:
            spared[old.name] = spared.get(old.name, 0) + rows
            heir = heirs[old.name][0] if old.name in heirs else kept.setdefault(old.name, replace(old, parts=[]))
            heir.parts.append(replace(part, file=file.relative_to(table.folder)))
    for one in kept.values() if spared else ():
        _number_parts(one)
    return spared


def _spare(task: _Task) -> tuple[int, Location]:
    """How many rows stay, and where they are."""
    file, target, schema, conditions = task
    keys = read_table(file, [condition.key for condition in conditions], coerce_int96_timestamp_unit="us")
    if (rows := int((~meeting(keys, conditions)).sum())) in (0, len(keys)):
        return rows, file
    rewrite(file, target, decoded(schema), (taken(t, np.flatnonzero(~meeting(t, conditions))) for t in tables_in(file)))
    return rows, target


def _number_parts(one: Input) -> None:
    """Give each a place of its own. Those that have their names keep them, so that none moves to where another was."""
    places = set[str]()
    for part in sorted(one.parts, key=lambda part: f"-{(one.checksum or '')[:12]}.tagged" not in part.file):
        if part.place in places:
            start = part.place.partition("-")[0]
            part.place = next(place for number in count() if (place := f"{start}-{number:04}") not in places)
        places.add(part.place)
