"""The Parquet files of a tagged table: making their rows, and giving them all the same columns."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from distcat.categories.tagger import Tagger
from distcat.errors import UserError
from distcat.io.pieces import Reading
from distcat.io.readers import Block, read_blocks
from distcat.io.schemas import conformed
from distcat.io.timestamps import exact_batches, is_int96, rezoned, table_schema, timestamps_in, with_own_units
from distcat.store.location import Location
from distcat.store.tables import open_table
from distcat.store.work import Step
from distcat.text.sentences import Sentences
from distcat.text.settings import TextSettings

_OURS = ("tokens", "categories", "category_names")


def _free_name(name: str, taken: list[str]) -> str:
    """The user's own columns stay as they are."""
    while name in map(str.lower, taken):
        name = f"distcat_{name}"
    return name


def _split(schema: pa.Schema) -> tuple[pa.Schema, list[pa.Field]]:
    """The input's columns, and ours, which come last."""
    fields, added = list(schema), 3 if schema.names[-1].endswith(_OURS[2]) else 2
    return pa.schema(fields[:-added]), fields[-added:]


def encoded(schema: pa.Schema) -> str:
    return str(schema.remove_metadata().serialize().to_pybytes().hex())


@cache
def decoded(code: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(code)))


def with_tags(
    tagger: Tagger, labels: list[str] | None, sentences: Sentences, firsts: Any, table: pa.Table | None
) -> pa.Table:
    """A row's sentences, which start at `firsts`, become lists of tokens and categories beside its other columns."""
    categories, offsets = tagger.categories(sentences), np.append(sentences.offsets[firsts], len(sentences.ids))
    flat = [sentences.tokens().cast(pa.string()), pa.array(categories)]
    flat += [pa.array(labels).take(categories)] if labels else []
    names, columns = ([], []) if table is None else (table.column_names, table.columns)
    lists = [pa.ListArray.from_arrays(offsets.astype(np.int32), values) for values in flat]
    return pa.table(columns + lists, names + [_free_name(name, names) for name in _OURS[: len(flat)]])


def _write(file: Location, schema: pa.Schema, tables: Iterable[pa.Table], metadata: Mapping[Any, Any]) -> None:
    kinds = timestamps_in(schema)
    as_int96 = bool(kinds) and all(map(is_int96, kinds))
    stored = rezoned(schema, None) if as_int96 else schema
    options = {"use_deprecated_int96_timestamps": as_int96, "write_page_checksum": True}
    with Location.scratch() as scratch:
        with pq.ParquetWriter(scratch, stored.with_metadata(metadata), **options) as writer:
            for table in filter(len, tables):
                writer.write_table(conformed(table, stored), row_group_size=1 << 20)
        file.write(scratch)


def tag_pack(
    tagger: Tagger, labels: list[str] | None, text: TextSettings, readings: list[Reading], step: Step
) -> list[Any]:
    """Files wait in the step's folder, where no reader of the table looks, until every pack is done."""

    def table(reading: Reading, block: Block) -> pa.Table:
        if block.records is None or (rows := block.records.table) is None:
            return with_tags(tagger, labels, block.sentences, np.arange(len(block.sentences)), None)
        source, names = reading.piece.source, rows.column_names
        if repeated := [name for name in names if names.count(name) > 1]:
            raise UserError(f"{source.label}: more than one column is named {repeated[0]!r}")
        if source.table:  # its rows repeat what the folders will say only when it is read through its log
            rows = rows.drop_columns([key for key, _ in source.partitions if key in names])
        return with_tags(tagger, labels, block.sentences, np.searchsorted(block.lines, block.records.lines), rows)

    model = {"distcat.run": tagger.version.run.folder.url, "distcat.version": str(tagger.version.number)}
    written: list[Any] = []
    for index, reading in enumerate(readings):
        tables = map(partial(table, reading), read_blocks(reading, text, keep_columns=True))
        for number, (schema, alike) in enumerate(groupby(tables, lambda one: one.schema)):
            _write(step / (name := f"{len(written)}.waiting"), schema, alike, model)
            written.append([index, name, f"{reading.piece.start:013}-{number:04}", encoded(schema), reading.column])
    return written


def schema_of_table(labels: Mapping[str, str], keys: list[str]) -> pa.Schema:
    """For parts with these encoded schemas, in partition folders with these keys."""
    schema = table_schema({_split(decoded(code))[0]: label for code, label in labels.items()})
    ours = [_split(decoded(code))[1] for code in labels]
    for name, field in zip(_OURS, sorted(ours, key=len)[-1], strict=False):
        schema = schema.append(pa.field(_free_name(name, schema.names + keys), field.type))
    return schema


def layout_of(own: pa.Schema, table: pa.Schema) -> pa.Schema:
    carried, ours = _split(table)
    return pa.schema([*with_own_units(carried, _split(own)[0]), *ours])


@contextmanager
def _rows(file: Location) -> Iterator[tuple[dict[bytes, bytes], Iterator[pa.Table]]]:
    with open_table(file) as table, file.open() as content:
        reopen = partial(pq.ParquetFile, content, page_checksum_verification=True)
        groups = (exact_batches(reopen, 1 << 16, group) for group in range(table.num_row_groups))
        yield table.schema_arrow.metadata or {}, chain.from_iterable(groups)


def first_schema(file: Location) -> pa.Schema:
    with _rows(file) as (_, tables), open_table(file) as whole:
        return next((table.schema for table in tables), whole.schema_arrow)


def tokens_in(file: Location) -> Iterator[list[str]]:
    with _rows(file) as (_, tables):
        for table in tables:
            yield from table[_split(table.schema)[1][0].name].to_pylist()


def widen(task: tuple[str, Location, Location, str]) -> None:
    label, file, target, code = task
    carried, ours = _split(schema := decoded(code))

    def widened(table: pa.Table) -> pa.Table:
        had, added = _split(table.schema)
        columns = {name: table[name] for name in had.names if name in carried.names}
        columns |= {new.name: table[old.name] for old, new in zip(added, ours, strict=False)}
        try:
            return conformed(pa.table(columns), schema)
        except (pa.ArrowException, ValueError) as error:
            raise UserError(f"{label} has a value that fits no type shared with the other inputs: {error}") from None

    with _rows(file) as (metadata, tables):
        _write(target, schema, map(widened, tables), metadata)


def file_name(name: str) -> str:
    """Readers of a table pass over a file whose name starts with _ or a dot."""
    return re.sub(r"^(?=[_.])", "part", re.sub(r"[^\w.-]", "_", name[-50:]))
