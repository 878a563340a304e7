"""The Parquet files of a tagged table: making their rows, and giving them all the same columns."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from distcat.categories.tagger import Tagger
from distcat.categories.tagging.columns import OURS, free_name, split_schema, with_tags
from distcat.errors import UserError
from distcat.io.blocks import Block
from distcat.io.formats.parquet import exact_batches
from distcat.io.pieces import Reading
from distcat.io.readers import read_blocks
from distcat.io.schemas import conformed, is_int96, rezoned, table_schema, timestamps_in, with_own_units
from distcat.store.location import Location
from distcat.store.tables import open_table
from distcat.store.work import Step
from distcat.text.settings import TextSettings


def encoded(schema: pa.Schema) -> str:
    return str(schema.remove_metadata().serialize().to_pybytes().hex())


@cache
def decoded(code: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(code)))


def _write(file: Location, schema: pa.Schema, tables: Iterable[pa.Table], metadata: Mapping[Any, Any]) -> None:
    kinds = timestamps_in(schema)
    as_int96 = bool(kinds) and all(map(is_int96, kinds))
    stored = rezoned(schema, None) if as_int96 else schema
    options: dict[str, object] = {"use_deprecated_int96_timestamps": as_int96, "write_page_checksum": True}
    with Location.scratch() as scratch:
        # No reader can use a list's statistics, and probabilities seldom repeat.
        pq.write_metadata(stored, scratch)
        leaves = list(pq.read_metadata(scratch).schema)
        options["write_statistics"] = [leaf.path for leaf in leaves if not leaf.max_repetition_level]
        options["use_dictionary"] = [leaf.path for leaf in leaves if "probabilities.list." not in leaf.path]
        with pq.ParquetWriter(scratch, stored.with_metadata(metadata), **options) as writer:
            for table in filter(len, tables):
                writer.write_table(conformed(table, stored), row_group_size=1 << 20)
        file.write(scratch)


def tag_pack(
    tagger: Tagger, names: dict[int, str], text: TextSettings, readings: list[Reading], step: Step
) -> list[Any]:
    """Files wait in the step's folder, where no reader of the table looks, until every pack is done."""
    tag, tally = partial(with_tags, tagger.decoder, names), np.zeros(2, np.int64)

    def tallied(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        tally[:] = 0
        for one in tables:
            unseen = pc.list_flatten(one[split_schema(one.schema)[1]["unseen"].name])
            tally[:] += pc.sum(unseen, min_count=0).as_py(), len(unseen)
            yield one

    def table(reading: Reading, block: Block) -> pa.Table:
        if block.records is None or (rows := block.records.table) is None:
            rows = None if block.texts is None else pa.table({"text": block.texts.cast(pa.string())})
            return tag(block.sentences, np.arange(len(block.sentences)), block.texts, rows)
        source, own = reading.piece.source, rows.column_names
        if repeated := [name for name in own if own.count(name) > 1]:
            raise UserError(f"{source.label}: more than one column is named {repeated[0]!r}")
        if source.table:  # its rows repeat what the folders will say only when it is read through its log
            rows = rows.drop_columns([key for key, _ in source.partitions if key in own])
        assert block.firsts is not None
        return tag(block.sentences, block.firsts, block.records.texts[0], rows)

    model = {"distcat.run": tagger.version.run.folder.url, "distcat.version": str(tagger.version.number)}
    written: list[Any] = []
    for index, reading in enumerate(readings):
        tables = map(partial(table, reading), read_blocks(reading, text, keep_columns=True))
        for number, (schema, alike) in enumerate(groupby(tables, lambda one: one.schema)):
            _write(step / (name := f"{len(written)}.waiting"), schema, tallied(alike), model)
            place = f"{reading.piece.start:013}-{number:04}"
            written.append([index, name, place, encoded(schema), reading.column, tally.tolist()])
    return written


def schema_of_table(labels: Mapping[str, str], keys: list[str]) -> pa.Schema:
    """For parts with these encoded schemas, in partition folders with these keys."""
    schema = table_schema({split_schema(decoded(code))[0]: label for code, label in labels.items()})
    added = {name: field for code in labels for name, field in split_schema(decoded(code))[1].items()}
    for name in (name for name in OURS if name in added):
        schema = schema.append(pa.field(free_name(name, schema.names + keys), added[name].type))
    return schema


def layout_of(own: pa.Schema, table: pa.Schema) -> pa.Schema:
    carried, ours = split_schema(table)
    return pa.schema([*with_own_units(carried, split_schema(own)[0]), *ours.values()])


def footer_of(file: Location) -> pq.FileMetaData:
    with open_table(file) as table:
        return table.metadata


def tables_in(file: Location) -> Iterator[pa.Table]:
    with open_table(file) as table, file.open() as content:
        for group in range(table.num_row_groups):
            yield from exact_batches(content, table.metadata, 1 << 16, group)


def widen(task: tuple[str, Location, Location, str]) -> None:
    label, file, target, code = task
    carried, ours = split_schema(schema := decoded(code))

    def widened(table: pa.Table) -> pa.Table:
        had, added = split_schema(table.schema)
        columns = {name: table[name] for name in had.names if name in carried.names}
        columns |= {ours[name].name: table[old.name] for name, old in added.items()}
        try:
            return conformed(pa.table(columns), schema)
        except (pa.ArrowException, ValueError) as error:
            raise UserError(f"{label} has a value that fits no type shared with the other inputs: {error}") from None

    _write(target, schema, map(widened, tables_in(file)), footer_of(file).schema.to_arrow_schema().metadata or {})
