"""Adding a corpus and a model's results to a Parquet table, on any engine, redoing only what changed."""

import os
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any

from distcat.engines.execution import Engines, Execution, open_engines
from distcat.errors import DistcatError, UserError, several
from distcat.io.columns import column_warning
from distcat.io.copies import store_pipe
from distcat.io.delta import read_snapshot
from distcat.io.listing import real_path
from distcat.io.output import check_unowned
from distcat.io.settings import InputSettings, LearntInput
from distcat.io.source import PathLike, Source
from distcat.io.sources import TAGGED_MARKER, NoFilesError, coverage, find_sources
from distcat.job.applying.annotator import Annotator
from distcat.job.applying.columns import split_schema
from distcat.job.applying.inputs import Merge, checksum_of, input_for, predecessors
from distcat.job.applying.parts import annotate_pack, decoded, encoded, footer_of, layout_of, schema_of_table, widen
from distcat.job.applying.sparing import spare_rows
from distcat.job.applying.table import Input, Part, TaggedTable
from distcat.job.by_column.choice import Choice
from distcat.job.by_column.folders import Value
from distcat.job.by_column.models import Model, Models
from distcat.job.migration import warn_of_new_formats
from distcat.job.sharding import plan_steps, read_packs
from distcat.progress import notice, warn
from distcat.store.leases import lease
from distcat.store.location import Location
from distcat.store.run import RunPath
from distcat.store.work import Work, digest


def annotate_corpus(
    models: Model | Models[Model],
    annotator: Callable[[Model], Annotator],
    paths: PathLike | Iterable[PathLike],
    out: RunPath,
    reading: InputSettings,
    execution: Execution | None,
    drop_missing: bool,
) -> None:
    """Add the inputs to the table at `out`, in place of their earlier parts. Those of other inputs stay."""
    folder = Location.of(out)
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    emptiness: UserError = UserError(
        f"no row meets {' and '.join(reading.where)}" if reading.where else "the corpus is empty"
    )
    try:
        sources = find_sources(paths, reading, without=folder, by_partition=True)
    except NoFilesError as error:  # a Delta table may have lost the rows that it gave
        if not (folder / TAGGED_MARKER).stat():
            raise
        sources, emptiness = [], error
    if inside := [source for source in sources if real_path(folder).holds(real_path(source.location))]:
        raise UserError(f"{inside[0].label} lies in {folder}, which this run would change; choose another folder")
    choice = Choice.of(models, sources, annotator)
    sources, first = choice.first.check(sources, reading), choice.first
    warn_of_new_formats(first.model.version, sources, reading)
    check_unowned(real_path(folder), first.model.version.run)
    table, merge = TaggedTable(folder), Merge(coverage(paths, reading.where), drop_missing)
    table.claim(first.model.KIND, [source.origin for source in sources])
    own = Work(table.work / uuid.uuid4().hex)
    with ExitStack() as stack, ExitStack() as job:
        job.enter_context(lease(table.leases, "job"))
        # Parts that a journal names are needed to finish it.
        stack.callback(lambda: (own.folder / "streams" if table.journal.stat() else own.folder).delete_folder())
        engines = stack.enter_context(open_engines(execution or Execution(), folder))
        work = own if any(source.is_pipe for source in sources) else Work(table.work / "tagging")
        inputs, files, due = _do_what_is_due(choice, table, sources, work, reading, engines)
        with table.locked() as known:
            merge.add(known, inputs, earlier := _reuse_parts(table, known, inputs, due))
            if not (merge.deleted or merge.dropped or any(new.parts for new in inputs)):
                raise emptiness
            lost = sum(footer_of(folder / part.file).num_rows for old in merge.replaced for part in old.parts)
            heirs = {earlier[new.name].name: (new, files[new.name].conditions) for new in inputs if new.name in earlier}
            spared = spare_rows(table, known, merge.kept, heirs, reading.where, own, engines)
            lost -= sum(spared.get(old.name, 0) for old in merge.replaced)
            kept = [one for _, one in sorted(merge.kept.items())]
            table.commit(kept, _give_one_schema(table, kept, first, own, engines))
            job.close()
            table.tidy()
    rest = "." if len(due) == len(inputs) else "; the rest are up to date."
    notice(f"{first.VERBS[1]} {len(due):,} of {several(len(inputs), 'input')} into {folder}{rest}")
    if lost:
        warn(f"Replaced the {several(lost, 'row')} of {_counted(merge.replaced)}, whose content has changed.")
    if merge.dropped:
        some = f" with {' and '.join(reading.where)}" * any(old.name in spared for old in merge.dropped)
        notice(f"Dropped the rows{some} of {_counted(merge.dropped)}, which can no longer be found.")
    if merge.missing:
        advice = "--drop-missing removes them in a run that names where they were"
        warn(f"{folder} keeps the rows of {_counted(merge.missing)}, which can no longer be found; {advice}.")
    if bad_rows := sum(len(one.bad_rows) for one in inputs):
        warn(f"Set {several(bad_rows, 'bad row')} aside in the Parquet file {folder / '_bad-rows'}.")


def _counted(inputs: list[Input]) -> str:
    return f"{len(inputs):,} earlier inputs, first {inputs[0].label}" if inputs[1:] else inputs[0].label


def _do_what_is_due(
    choice: Choice[Annotator],
    table: TaggedTable,
    sources: list[Source],
    work: Work,
    reading: InputSettings,
    engines: Engines,
) -> tuple[list[Input], dict[str, Source], set[str]]:
    """The inputs, their files by name, and the names of those that now have parts waiting in `work`."""

    def identity(annotator: Annotator) -> str:
        version = annotator.model.version
        return digest(annotator.load(), version.run.folder, version.number, version.manifest.files)

    identities = {value: identity(annotator) for value, annotator in choice.options.items()}
    everything, how = digest(list(identities.items())), reading.model_dump(exclude={"where", "shard_bytes"})
    files, inputs, snapshot = {}, {}, cache(read_snapshot)
    for source in sources:
        copy = store_pipe(source, work, reading) if source.is_pipe else source
        one = input_for(source, copy)
        # A file whose folder picks its model is not done again when another model changes.
        own = everything if choice.keys(source) else identities.get(choice.value_of(source))
        one.how = digest(own, how, choice.column, source.format, source.conditions)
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
    plan = plan_steps(work, [files[one.name] for one in due.values()], reading, [everything, choice.column])
    present = {entry.location for entry in work.folder.files()}
    for step in {step for _, step in plan} & set(map(work.owner, present)):
        if (result := step.stored()) and any(step / part["name"] not in present for part in result["output"]):
            step.reopen()  # its files went into the table, and have been replaced since
    consume = partial(annotate_pack, choice)
    outputs, bad_rows = read_packs(choice.first.VERBS[0], lambda: engines.tables, plan, reading, consume)[:2]
    tell = column_warning(reading.learnt if isinstance(reading, LearntInput) else None)
    unknown, tokens, rows = Counter[Value](), Counter[Value](), Counter[Value]()
    for (pack, step), output in zip(plan, outputs, strict=True):
        for part in output:
            unknown[part["value"]] += part["unknown"]
            tokens[part["value"]] += part["tokens"]
            rows.update(dict(part.get("rows", ())))
            tell(label := pack[part["piece"]].source.label, part.get("column"))
            file = (step / part["name"]).relative_to(table.folder)
            due[label].parts.append(Part(file, part["place"], part["schema"], part["schema"], **part["model"]))
    for value, annotator in choice.options.items():
        annotator.warn_if_unknown(unknown[value], tokens[value])
    if warning := next(filter(None, (part.get("warning") for output in outputs for part in output)), None):
        warn(warning)
    choice.warn_of_missing(rows, "row", "null results")
    for row in bad_rows.to_pylist():
        due[row["file"]].bad_rows.append(row)
    return list(inputs.values()), files, {one.name for one in due.values()}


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


def _give_one_schema(
    table: TaggedTable, inputs: list[Input], annotator: Annotator, work: Work, engines: Engines
) -> list[str]:
    """Rewrite, aside, the parts whose columns are not the table's. Returns the keys of its partition folders."""
    if not (filled := [one for one in inputs if one.parts]):
        return []
    deepest_first = sorted((one.partitions for one in filled), key=len, reverse=True)
    keys = list(dict.fromkeys(key for partitions in deepest_first for key, _ in partitions))
    schema = schema_of_table({part.own: one.label for one in filled for part in one.parts}, keys, annotator.COLUMNS)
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
