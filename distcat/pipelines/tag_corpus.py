"""`tag --out`: a whole corpus to a Parquet table, on any engine, redoing only what changed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from distcat.corpus.pieces import Pack, Reading
from distcat.corpus.readers import Block, read_blocks
from distcat.corpus.schemas import common_schema, converted
from distcat.corpus.sentences import Sentences
from distcat.corpus.sources import TAGGED_MARKER, PathLike, find_sources
from distcat.corpus.streams import store_pipe
from distcat.engines.execution import Execution, open_engines
from distcat.errors import UserError
from distcat.lexicon.names import labels_if_named
from distcat.pipelines.sharding import plan_steps, read_packs
from distcat.pipelines.tag import column_notice, reading_settings
from distcat.pipelines.tagger import Tagger
from distcat.progress import notice
from distcat.settings.text import TextSettings
from distcat.store.location import Location
from distcat.store.run import RunPath
from distcat.store.tables import open_table, write_table, write_tables
from distcat.store.work import Step, Work, digest

_SUFFIX = ".tagged.parquet"


def _free_name(name: str, taken: Iterable[str]) -> str:
    """The user's own columns stay as they are."""
    while name in map(str.lower, taken):
        name = f"distcat_{name}"
    return name


def with_tags(
    tagger: Tagger, labels: list[str] | None, sentences: Sentences, firsts: Any, table: pa.Table | None
) -> pa.Table:
    """A row's sentences, which start at `firsts`, become lists of tokens and categories beside its other columns."""
    categories, offsets = tagger.categories(sentences), np.append(sentences.offsets[firsts], len(sentences.ids))
    flat = {"tokens": sentences.tokens().cast(pa.string()), "categories": pa.array(categories)}
    flat |= {"category_names": pa.array(labels).take(categories)} if labels else {}
    columns = {} if table is None else dict(zip(table.column_names, table.columns, strict=True))
    for name, values in flat.items():
        columns[_free_name(name, columns)] = pa.ListArray.from_arrays(offsets.astype(np.int32), values)
    return pa.table(columns)


def _tag_pack(tagger: Tagger, labels: list[str] | None, text: TextSettings, readings: list[Reading], step: Step) -> Any:
    """Files wait in the step's folder, where no reader of the table looks, until every pack is done."""

    def table(block: Block) -> pa.Table:
        if block.records is None:
            return with_tags(tagger, labels, block.sentences, np.arange(len(block.sentences)), None)
        firsts = np.searchsorted(block.lines, block.records.lines)
        return with_tags(tagger, labels, block.sentences, firsts, block.records.table)

    written: list[tuple[str, str, str, str | None, str]] = []
    for reading in readings:
        tables: Iterator[pa.Table] = map(table, read_blocks(reading, text, keep_columns=True))
        for schema, alike in groupby(tables, lambda one: one.schema):
            write_tables(step / (waiting := f"{len(written)}.waiting"), schema, alike, 1 << 20)
            source, place = reading.piece.source, f"{reading.piece.start:013}-{len(written):04}"
            # Readers of a table pass over a file whose name starts with _ or a dot.
            stem = re.sub(r"(^|/)(?=[_.][^/]*$)", r"\1part", f"{source.name}-{place}")
            written.append((waiting, stem, source.label, reading.column, schema.serialize().to_pybytes().hex()))
    return written


@dataclass(frozen=True)
class _Part:
    """A file of the table. It is `tagged` with its input's columns, `ready` with the table's, and moved to `final`."""

    step: Step
    label: str
    column: str | None
    tagged: Location
    ready: Location
    final: Location


def _parts(
    folder: Location, plan: list[tuple[Pack, Step]], outputs: list[Any], added: int
) -> tuple[list[_Part], pa.Schema]:
    """The files, and the schema that all must have. The last `added` columns of each are ours."""
    files: list[Any] = [(step, *file) for (_, step), output in zip(plan, outputs, strict=True) for file in output]
    if not files:
        raise UserError("the corpus is empty")
    labels = {code: label for _, _, _, label, _, code in files}
    schemas = {code: pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(code))) for code in labels}
    common = common_schema({pa.schema(list(schemas[code])[:-added]): label for code, label in labels.items()})
    for field in list(next(iter(schemas.values())))[-added:]:
        common = common.append(field.with_name(_free_name(re.sub("^(distcat_)+", "", field.name), common.names)))
    mark, parts = digest(common.serialize().to_pybytes().hex()), []
    for step, waiting, stem, label, column, code in files:
        ready = waiting if schemas[code] == common else f"{mark}-{waiting}"
        final = folder / f"{stem}-{digest(step, ready)[:8]}{_SUFFIX}"
        parts.append(_Part(step, label, column, step / waiting, step / ready, final))
    return parts, common


def _widen(schema: pa.Schema, added: int, part: _Part) -> None:
    def widened(batch: pa.RecordBatch) -> pa.Table:
        columns = dict(zip(batch.schema.names[:-added] + schema.names[-added:], batch.columns, strict=True))
        try:
            arrays = [converted(columns.get(field.name, pa.nulls(len(batch))), field.type) for field in schema]
        except pa.ArrowException as error:
            raise UserError(
                f"{part.label} has a value that fits no type shared with the other inputs: {error}"
            ) from None
        return pa.table(arrays, schema=schema)

    with open_table(part.tagged) as file:
        groups = (file.read_row_group(index, use_threads=False) for index in range(file.num_row_groups))
        write_tables(part.ready, schema, (widened(batch) for rows in groups for batch in rows.to_batches()), 1 << 20)


def _claim(folder: Location) -> None:
    names = [child.name for child in folder.children()]
    if folder.stat() or (names and TAGGED_MARKER not in names):
        raise UserError(f"{folder} holds other files; choose a new or empty folder")
    (folder / TAGGED_MARKER).write_json({"format": 1})


def tag_corpus(
    tagger: Tagger,
    paths: Iterable[PathLike],
    out: RunPath,
    settings: Mapping[str, Any] | None = None,
    execution: Execution | None = None,
) -> None:
    """Write the tagged corpus under `out`, in the same sub-folders as the input, so Hive partitions are kept."""
    folder, (input_settings, text) = Location.of(out), reading_settings(tagger, settings)
    sources, work = find_sources(paths, input_settings, without=folder), Work(folder / "_work")
    _claim(folder)
    sources = [store_pipe(source, work, input_settings) if source.is_pipe else source for source in sources]
    labels = labels_if_named(tagger.version)
    plan = plan_steps(work, sources, input_settings, (tagger.identity, labels, text))
    due, added = {step for _, step in plan if step.stored() is None}, 3 if labels else 2
    with open_engines(execution or Execution(), folder) as engines:
        consume = partial(_tag_pack, tagger, labels, text)
        tag_what_is_due = partial(read_packs, "Tagging", lambda: engines.tables, plan, input_settings, consume)
        outputs, bad_rows = tag_what_is_due()
        parts, schema = _parts(folder, plan, outputs, added)
        present = {entry.location for entry in folder.files()}
        # A file is also missing if it was given the columns of inputs that have since changed.
        if lost := {part.step for part in parts if not {part.tagged, part.ready, part.final} & present}:
            for step in lost:
                step.reopen()
            tag_what_is_due()
        narrow = [part for part in parts if part.tagged != part.ready and (part.step in lost or part.tagged in present)]
        if narrow:
            list(engines.tables.map(partial(_widen, schema, added), narrow))

    tell = column_notice(tagger)
    for part in parts:
        tell(part.label, part.column)
    (folder / "_SUCCESS").delete()
    for file in present - {part.final for part in parts}:
        if file.name.endswith(_SUFFIX):
            file.delete()
    for part in narrow:
        part.tagged.delete()
    for part in parts:
        with suppress(FileNotFoundError):  # it was moved by an earlier run
            part.ready.move_to(part.final)
    for stale in {work.owner(file) for file in present} - {None, *(step for _, step in plan)}:
        assert stale is not None
        stale.folder.delete_folder()
    (folder / "_bad-rows").delete()
    if len(bad_rows):
        write_table(folder / "_bad-rows", bad_rows)
        notice(f"Set {len(bad_rows):,} bad rows aside in the Parquet file {folder / '_bad-rows'}.")
    (folder / "_SUCCESS").write(b"")
    done = len(due | lost)
    rest = "." if done == len(plan) else "; the rest are up to date."
    notice(f"Tagged {done} of {len(plan)} parts into {folder}{rest}")
