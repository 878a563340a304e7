"""The Parquet files of a tagged table: making their rows, and giving them all the same columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import UserError
from distcat.io.archives import parts as members
from distcat.io.formats import has_columns
from distcat.io.formats.parquet import exact_batches
from distcat.io.pieces import Reading
from distcat.io.readers import read_records
from distcat.io.schemas import conformed, is_int96, rezoned, table_schema, timestamps_in, with_own_units
from distcat.job.applying.annotator import Annotation, Annotator
from distcat.job.applying.columns import beside, free_name, split_schema
from distcat.job.by_column.choice import Choice
from distcat.job.by_column.folders import Value
from distcat.store.location import Location
from distcat.store.tables import open_table
from distcat.store.work import Step

_MOST_OPEN = 200  # files, in one task


def encoded(schema: pa.Schema) -> str:
    return str(schema.remove_metadata().serialize().to_pybytes().hex())


@cache
def decoded(code: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(code)))


@contextmanager
def _writer(file: Location, schema: pa.Schema, metadata: Mapping[Any, Any]) -> Iterator[Callable[[pa.Table], None]]:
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
            yield lambda table: writer.write_table(conformed(table, stored), 1 << 20) if len(table) else None
        file.write(scratch)


def _annotated(choice: Choice[Annotator], reading: Reading) -> Iterator[tuple[Value, pa.Table | None, Annotation]]:
    """Rows with their value. Where that has no model, another stands in to read them."""
    if not choice.keys(source := reading.piece.source) and not has_columns(source.format):
        for done in choice.options.get(value := choice.value_of(source), choice.first).of_file(reading):
            yield value, None if done.texts is None else pa.table({"text": done.texts.cast(pa.string())}), done
        return
    for records in read_records(reading, choice.first.text_columns(reading.settings), keep_all=True):
        own = records.table.column_names if records.table is not None else []
        if repeated := [name for name in own if own.count(name) > 1]:
            raise UserError(f"{source.label}: more than one column is named {repeated[0]!r}")
        # A Delta table's rows repeat what the folders will say only when it is read through its log.
        in_folders = [key for key, _ in source.partitions if key in own and source.table]
        for value, some in choice.split(records, source):
            assert some.table is not None
            done = choice.options.get(value, choice.first).of_records(some, reading)
            yield value, some.table.drop_columns(in_folders), done


def annotate_pack(choice: Choice[Annotator], readings: list[Reading], step: Step) -> list[dict[str, Any]]:
    """Each part has the rows of one model, or of none.

    Files wait in the step's folder, where no reader of the table looks, until every pack is done.
    """
    written: list[dict[str, Any]] = []
    for index, reading in enumerate(readings):
        first, counts = len(written), Counter[Value]()
        with ExitStack() as stack:
            parts: dict[Annotator | None, tuple[ExitStack, Callable[[pa.Table], None], dict[str, Any]]] = {}
            results = (result for member in members(reading) for result in _annotated(choice, member))
            for value, rows, (columns, unknown, tokens, _, warning) in results:
                if (annotator := choice.options.get(value)) is None:
                    columns = {name: pa.nulls(len(column), column.type) for name, column in columns.items()}
                schema = encoded((table := beside(rows, columns)).schema)
                if annotator in parts and parts[annotator][2]["schema"] != schema:
                    parts.pop(annotator)[0].close()
                if annotator not in parts:
                    if len(parts) == _MOST_OPEN:
                        parts.popitem()[1][0].close()
                    version = annotator and annotator.model.version
                    model = {"run": version.run.folder.url, "version": version.number} if version else {}
                    name, place = f"{len(written)}.waiting", f"{reading.piece.start:013}-{len(written) - first:04}"
                    about = {"piece": index, "name": name, "place": place, "schema": schema, "model": model}
                    written.append(about | {"value": value, "unknown": 0, "tokens": 0})
                    own, metadata = stack.enter_context(ExitStack()), {f"distcat.{k}": str(model[k]) for k in model}
                    parts[annotator] = own, own.enter_context(_writer(step / name, table.schema, metadata)), written[-1]
                _, write, part = parts[annotator]
                write(table)
                part |= {"unknown": part["unknown"] + unknown, "tokens": part["tokens"] + tokens}
                part["warning"] = part.get("warning") or warning
                counts[value] += len(table)
        for part in written[first : first + 1]:
            part |= {"column": reading.column, "rows": list(counts.items())}
    return written


def schema_of_table(labels: Mapping[str, str], keys: list[str], ours: Sequence[str]) -> pa.Schema:
    """For parts with these encoded schemas, in partition folders with these keys. `ours` gives the order."""
    schema = table_schema({split_schema(decoded(code))[0]: label for code, label in labels.items()})
    added = {name: field for code in labels for name, field in split_schema(decoded(code))[1].items()}
    for name in (name for name in ours if name in added):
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

    rewrite(file, target, schema, map(widened, tables_in(file)))


def rewrite(file: Location, target: Location, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    with _writer(target, schema, footer_of(file).schema.to_arrow_schema().metadata or {}) as write:
        for table in tables:
            write(table)
