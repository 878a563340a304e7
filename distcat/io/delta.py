"""Folders whose log says which of their files and rows count. Delta's is read; the others are refused."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import UserError
from distcat.io.listing import Listing
from distcat.io.source import Partitions
from distcat.store.backends import storage_options
from distcat.store.location import Location

if TYPE_CHECKING:
    from deltalake import DeltaTable

_OTHER_LOGS = {
    "a Hudi table": (".hoodie", r".+", '.format("hudi").load'),
    "an Iceberg table": ("metadata", r"(v\d+|\d+-[\da-f-]+)(\.gz)?\.metadata\.json(\.gz)?", '.format("iceberg").load'),
    "the output of a Spark stream": ("_spark_metadata", r".+", ".parquet"),
}


class Snapshot(NamedTuple):
    files: dict[Location, Partitions]  # the live ones
    needs_scan: bool  # the files alone do not give the rows: some are marked as deleted, or columns are renamed
    id: str  # which a copy of the table shares


def is_delta_table(folder: Location, listing: Listing) -> bool:
    if listing.names_in(folder / "_delta_log"):
        return True
    for kind, (log, entry, reader) in _OTHER_LOGS.items():
        if any(re.fullmatch(entry, name) for name in listing.names_in(folder / log)):
            raise UserError(
                f"{folder} is {kind}, whose files can hold rows that are deleted or not committed. Read it with "
                f"Spark, and pass the DataFrame from Python, as in distcat.induce(spark.read{reader}(PATH), RUN)"
            )
    return False


@contextmanager
def _opened(folder: Location) -> Iterator["DeltaTable"]:
    if not find_spec("deltalake"):
        raise UserError(f"{folder} is a Delta table, which needs the delta extra: pip install '.[delta]'")
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        yield DeltaTable(folder.url, storage_options=None if folder.is_local else storage_options(folder.url))
    except (DeltaError, OSError, pa.ArrowException) as error:
        raise UserError(f"the Delta table {folder} cannot be read: {str(error).splitlines()[0]}") from None


def read_snapshot(folder: Location) -> Snapshot:
    with _opened(folder) as table:
        about = table.metadata()
        keys, added = about.partition_columns, pa.table(table.get_add_actions(flatten=False))
        is_mapped = about.configuration.get("delta.columnMapping.mode", "none") != "none"
        may_mark = "deletionVectors" in (table.protocol().reader_features or ())
        needs_scan = is_mapped or (may_mark and any(batch.num_rows for batch in table.deletion_vectors()))
    values = [column.cast(pa.string()).to_pylist() for column in added["partition"].flatten()] if keys else []
    files = {}
    for path, *own in zip(map(unquote, added["path"].to_pylist()), *values, strict=True):
        is_elsewhere = re.match(r"\w+:/|/", path)  # as the files of a shallow clone are
        files[Location.of(path) if is_elsewhere else folder / path] = tuple(zip(keys, own, strict=True))
    return Snapshot(dict(sorted(files.items())), needs_scan, str(about.id))


def predicate_for(partitions: set[Partitions]) -> str:
    def test(key: str, value: str | None) -> str:
        column = '"' + key.replace('"', '""') + '"'
        return f"{column} IS NULL" if value is None else f"{column} = '" + value.replace("'", "''") + "'"

    return " OR ".join(sorted("(" + " AND ".join(test(*pair) for pair in pairs) + ")" for pairs in partitions))


@contextmanager
def scanned(folder: Location, predicate: str | None) -> Iterator[Path]:
    """The live rows as one Parquet file on this machine."""
    with Location.scratch() as scratch:
        with _opened(folder) as table:
            rows = pa.RecordBatchReader.from_stream(table.scan(predicate=predicate))
            with pq.ParquetWriter(scratch, rows.schema, store_schema=False) as writer:
                for batch in rows:
                    writer.write_batch(batch)
        yield scratch
