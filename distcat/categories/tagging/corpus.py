"""`tag --out`: adding a corpus to a Parquet table, on any engine, redoing only what changed."""

import os
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any

from distcat.arguments import checked
from distcat.categories.tagger import Tagger
from distcat.categories.tagging.columns import split_schema
from distcat.categories.tagging.files import reading_settings
from distcat.categories.tagging.inputs import Merge, checksum_of, input_for, predecessors
from distcat.categories.tagging.parts import decoded, encoded, footer_of, layout_of, schema_of_table, tag_pack, widen
from distcat.categories.tagging.table import Input, Part, TaggedTable
from distcat.categories.tagging.unseen import warn_if_mostly_unseen
from distcat.engines.execution import Engines, Execution, open_engines
from distcat.errors import DistcatError, UserError
from distcat.io.columns import column_warning
from distcat.io.delta import read_snapshot
from distcat.io.listing import real_path
from distcat.io.output import check_unowned
from distcat.io.settings import LearntInput
from distcat.io.source import PathLike, Source
from distcat.io.sources import TAGGED_MARKER, NoFilesError, coverage, find_sources
from distcat.io.streams import store_pipe
from distcat.job.migration import warn_of_new_formats
from distcat.job.sharding import plan_steps, read_packs
from distcat.progress import notice, warn
from distcat.settings import Overrides
from distcat.store.leases import lease
from distcat.store.location import Location
from distcat.store.run import RunPath
from distcat.store.work import Work, digest
from distcat.text.settings import TextSettings


@checked
def tag_corpus(
    tagger: Tagger,
    paths: PathLike | Iterable[PathLike],
    out: RunPath,
    settings: Overrides = None,
    execution: Execution | None = None,
    drop_missing: bool = False,
) -> None:
    """Add the inputs to the table at `out`, in place of their earlier parts. Those of other inputs stay."""
    folder, (reading, text) = Location.of(out), reading_settings(tagger, settings)
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    emptiness: UserError = UserError("the corpus is empty")
    try:
        sources = find_sources(paths, reading, without=folder, by_partition=True)
    except NoFilesError as error:  # a Delta table may have lost the rows that it gave
        if not (folder / TAGGED_MARKER).stat():
            raise
        sources, emptiness = [], error
    if inside := [source for source in sources if real_path(folder).holds(real_path(source.location))]:
        raise UserError(f"{inside[0].label} lies in {folder}, which tagging would change; choose another folder")
    warn_of_new_formats(tagger.version, sources, reading)
    check_unowned(real_path(folder), tagger.version.run)
    table, merge = TaggedTable(folder), Merge(coverage(paths, reading.where), drop_missing)
    table.claim([source.origin for source in sources])
    own = Work(table.work / uuid.uuid4().hex)
    with ExitStack() as stack, ExitStack() as job:
        job.enter_context(lease(table.leases, "job"))
        # Parts that a journal names are needed to finish it.
        stack.callback(lambda: (own.folder / "streams" if table.journal.stat() else own.folder).delete_folder())
        engines = stack.enter_context(open_engines(execution or Execution(), folder))
        work = own if any(source.is_pipe for source in sources) else Work(table.work / "tagging")
        inputs, due = _tag_what_is_due(tagger, table, sources, work, reading, text, engines)
        with table.locked() as known:
            merge.add(known, inputs, _reuse_parts(table, known, inputs, due))
            if not (merge.deleted or merge.dropped or any(new.parts for new in inputs)):
                raise emptiness
            lost = sum(footer_of(folder / part.file).num_rows for old in merge.replaced for part in old.parts)
            kept = [one for _, one in sorted(merge.kept.items())]
            table.commit(kept, _give_one_schema(table, kept, own, engines))
            job.close()
            table.tidy()
    rest = "." if len(due) == len(inputs) else "; the rest are up to date."
    notice(f"Tagged {len(due):,} of {len(inputs):,} inputs into {folder}{rest}")
    if lost:
        warn(f"Replaced the {lost:,} rows of {_counted(merge.replaced)}, whose content has changed.")
    if merge.dropped:
        notice(f"Dropped the rows of {_counted(merge.dropped)}, which can no longer be found.")
    if merge.missing:
        advice = "--drop-missing removes them in a run that names where they were"
        warn(f"{folder} keeps the rows of {_counted(merge.missing)}, which can no longer be found; {advice}.")
    if bad_rows := sum(len(one.bad_rows) for one in inputs):
        warn(f"Set {bad_rows:,} bad rows aside in the Parquet file {folder / '_bad-rows'}.")


def _counted(inputs: list[Input]) -> str:
    return f"{len(inputs):,} earlier inputs, first {inputs[0].label}" if inputs[1:] else inputs[0].label


def _tag_what_is_due(
    tagger: Tagger,
    table: TaggedTable,
    sources: list[Source],
    work: Work,
    reading: LearntInput,
    text: TextSettings,
    engines: Engines,
) -> tuple[list[Input], set[str]]:
    """The inputs, and the names of those that now have parts waiting in `work`."""
    names, run, version = tagger.names, tagger.version.run.folder.url, tagger.version.number
    how = digest(
        tagger.decoder.identity, run, version, names, text, reading.model_dump(exclude={"where", "shard_bytes"})
    )
    files, inputs, snapshot = {}, {}, cache(read_snapshot)
    for source in sources:
        copy = store_pipe(source, work, reading) if source.is_pipe else source
        one = replace(
            input_for(source, copy), how=digest(how, source.format, *source.conditions), run=run, version=version
        )
        one.table_id = snapshot(source.table).id if source.table else None
        inputs[one.name], files[one.name] = one, replace(copy, table=source.table, partitions=one.partitions)
    with table.locked() as known:
        for one in inputs.values():
            if one.stamp and one.name in known and known[one.name].stamp == one.stamp:
                one.checksum = known[one.name].checksum
    if unread := [one for one in inputs.values() if not one.checksum]:
        checksums = engines.tables.map(checksum_of, [files[one.name] for one in unread])
        for one, checksum in zip(unread, checksums, strict=True):
            one.checksum = checksum
    earlier = predecessors(table.folder, known, list(inputs.values()))
    due = {files[name].label: one for name, one in inputs.items() if not _is_current(earlier.get(name), one)}
    plan = plan_steps(work, [files[one.name] for one in due.values()], reading, how)
    present = {entry.location for entry in work.folder.files()}
    for step in {step for _, step in plan} & set(map(work.owner, present)):
        if (result := step.stored()) and any(step / name not in present for _, name, *_ in result["output"]):
            step.reopen()  # its files went into the table, and have been replaced since
    consume, tell = partial(tag_pack, tagger, names, text), column_warning(reading.learnt)
    outputs, bad_rows = read_packs("Tagging", lambda: engines.tables, plan, reading, consume)[:2]
    unseen = total = 0
    for (pack, step), output in zip(plan, outputs, strict=True):
        for index, name, place, schema, column, (guessed, tokens) in output:
            unseen, total = unseen + guessed, total + tokens
            tell(label := pack[index].source.label, column)
            due[label].parts.append(Part((step / name).relative_to(table.folder), place, schema, schema))
    warn_if_mostly_unseen(unseen, total)
    for row in bad_rows.to_pylist():
        due[row["file"]].bad_rows.append(row)
    return list(inputs.values()), {one.name for one in due.values()}


def _is_current(old: Input | None, new: Input) -> bool:
    return old is not None and (old.checksum, old.how) == (new.checksum, new.how)


def _reuse_parts(table: TaggedTable, known: dict[str, Input], inputs: list[Input], due: set[str]) -> dict[str, Input]:
    """Inputs that are up to date get their earlier parts. Returns the predecessors, as they are under the lock."""
    earlier, waiting = predecessors(table.folder, known, inputs), {entry.location for entry in table.work.files()}
    for new in inputs:
        if (old := earlier.get(new.name)) and _is_current(old, new):
            new.parts, new.bad_rows = old.parts, old.bad_rows
        elif new.name not in due or any(table.folder / part.file not in waiting for part in new.parts):
            raise DistcatError(f"another run changed the parts of {new.label} in {table.folder}; run again")
    return earlier


def _give_one_schema(table: TaggedTable, inputs: list[Input], work: Work, engines: Engines) -> list[str]:
    """Rewrite, aside, the parts whose columns are not the table's. Returns the keys of its partition folders."""
    if not (filled := [one for one in inputs if one.parts]):
        return []
    deepest_first = sorted((one.partitions for one in filled), key=len, reverse=True)
    keys = list(dict.fromkeys(key for partitions in deepest_first for key, _ in partitions))
    schema = schema_of_table({part.own: one.label for one in filled for part in one.parts}, keys)
    layout, tasks = cache(lambda own: encoded(layout_of(decoded(own), schema))), list[Any]()
    for one in filled:
        for part in one.parts:
            if hidden := (set(keys) - dict(one.partitions).keys()) & set(split_schema(decoded(part.own))[0].names):
                problem = f"{hidden.pop()!r} is a column of {one.label} but a partition folder of other inputs"
                raise UserError(f"{problem}; tag them into separate folders")
            if decoded(part.stored) != decoded(layout(part.own)):
                target = work.folder / f"{len(tasks)}.waiting"
                tasks.append((one.label, table.folder / part.file, target, layout(part.own)))
                part.file, part.stored = target.relative_to(table.folder), layout(part.own)
    if tasks:
        list(engines.tables.map(widen, tasks))
    return keys
