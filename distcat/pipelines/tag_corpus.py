"""`tag --out`: a whole corpus to a Parquet table, on any engine, redoing only what changed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from distcat.corpus.pieces import Reading
from distcat.corpus.readers import Block, read_blocks
from distcat.corpus.sentences import Sentences
from distcat.corpus.sources import TAGGED_MARKER, PathLike, find_sources
from distcat.corpus.streams import store_pipe
from distcat.engines.execution import Execution, open_engines
from distcat.errors import UserError
from distcat.lexicon.names import category_labels, category_names
from distcat.pipelines.sharding import plan_steps, read_packs
from distcat.pipelines.tag import reading_settings
from distcat.pipelines.tagger import Tagger
from distcat.progress import notice
from distcat.settings.text import TextSettings
from distcat.store.location import Location
from distcat.store.run import RunPath
from distcat.store.tables import write_table, write_tables
from distcat.store.work import Step, Work

_SUFFIX = ".tagged.parquet"


def with_tags(
    tagger: Tagger, labels: list[str] | None, sentences: Sentences, firsts: Any, table: pa.Table | None
) -> pa.Table:
    """A row's sentences, which start at `firsts`, become lists of tokens and categories beside its other columns."""
    categories, offsets = tagger.categories(sentences), np.append(sentences.offsets[firsts], len(sentences.ids))
    flat = {"tokens": sentences.tokens().cast(pa.string()), "categories": pa.array(categories)}
    flat |= {"category_names": pa.array(labels).take(categories)} if labels else {}
    columns = {} if table is None else dict(zip(table.column_names, table.columns, strict=True))
    for name, values in flat.items():
        while name in map(str.lower, columns):  # the user's own columns stay as they are
            name = f"distcat_{name}"
        columns[name] = pa.ListArray.from_arrays(offsets.astype(np.int32), values)
    return pa.table(columns)


def _tag_pack(tagger: Tagger, labels: list[str] | None, text: TextSettings, readings: list[Reading], step: Step) -> Any:
    """Files wait in the step's folder, where no reader of the table looks, until every pack is done."""

    def table(block: Block) -> pa.Table:
        if block.records is None:
            return with_tags(tagger, labels, block.sentences, np.arange(len(block.sentences)), None)
        firsts = np.searchsorted(block.lines, block.records.lines)
        return with_tags(tagger, labels, block.sentences, firsts, block.records.table)

    written: list[tuple[str, str]] = []
    for reading in readings:
        tables: Iterator[pa.Table] = map(table, read_blocks(reading, text, keep_columns=True))
        for schema, alike in groupby(tables, lambda one: one.schema):
            write_tables(step / (waiting := f"{len(written)}.waiting"), schema, alike, 1 << 20)
            place = f"{reading.piece.start:013}-{len(written):04}-{step.folder.name[:8]}"
            written.append((waiting, f"{reading.piece.source.name}-{place}{_SUFFIX}"))
    return written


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
    labels = category_labels(tagger.version) if category_names(tagger.version) else None
    plan = plan_steps(work, sources, input_settings, (tagger.identity, labels, text))
    present = {entry.location for entry in folder.files()}
    for _, step in plan:
        files = (step.stored() or {}).get("output", ())
        if not all({step / waiting, folder / final} & present for waiting, final in files):
            step.reopen()
    due = sum(step.stored() is None for _, step in plan)
    with open_engines(execution or Execution(), folder) as engines:
        consume = partial(_tag_pack, tagger, labels, text)
        outputs, bad_rows = read_packs("Tagging", lambda: engines.tables, plan, input_settings, consume)

    moves = {
        folder / final: step / file for (_, step), files in zip(plan, outputs, strict=True) for file, final in files
    }
    if not moves:
        raise UserError("the corpus is empty")
    (folder / "_SUCCESS").delete()
    for file in present - moves.keys():
        if file.name.endswith(_SUFFIX):
            file.delete()
    for final, waiting in moves.items():
        with suppress(FileNotFoundError):  # it was moved by an earlier run
            waiting.move_to(final)
    for stale in {work.owner(file) for file in present} - {None, *(step for _, step in plan)}:
        assert stale is not None
        stale.folder.delete_folder()
    (folder / "_bad-rows").delete()
    if len(bad_rows):
        write_table(folder / "_bad-rows", bad_rows)
        notice(f"Set {len(bad_rows):,} bad rows aside in the Parquet file {folder / '_bad-rows'}.")
    (folder / "_SUCCESS").write(b"")
    notice(
        f"Tagged {due} of {len(plan)} parts into {folder}" + ("." if due == len(plan) else "; the rest are up to date.")
    )
