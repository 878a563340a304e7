"""Parquet files with checksums: tables, and named arrays."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import DamagedFileError
from distcat.store.location import Location

Arrays = dict[str, Any]  # NumPy arrays, Arrow arrays, CSR matrices and JSON values, by name


def encoded(table: pa.Table, **options: object) -> memoryview:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, write_page_checksum=True, **options)
    return memoryview(sink.getvalue()).cast("B")


def write_groups(location: Location, tables: Sequence[pa.Table], **options: object) -> None:
    """Each table is one row group."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, tables[0].schema, write_page_checksum=True, **options) as writer:
        for table in tables:
            writer.write_table(table, row_group_size=max(len(table), 1))
    location.write(memoryview(sink.getvalue()).cast("B"))


def write_table(location: Location, table: pa.Table, **options: object) -> None:
    location.write(encoded(table, **options))


def write_tables(
    location: Location, schema: pa.Schema, tables: Iterable[pa.Table], rows_per_group: int, **options: object
) -> None:
    """Write one file from more rows than memory holds."""
    with Location.scratch() as scratch:
        with pq.ParquetWriter(scratch, schema, write_page_checksum=True, **options) as writer:
            for table in filter(len, tables):
                writer.write_table(table, row_group_size=rows_per_group)
        location.write(scratch)


@contextmanager
def open_table(location: Location, whole: bool = False, **options: object) -> Iterator[pq.ParquetFile]:
    """Open a file that distcat wrote. Whatever is wrong with it surfaces as a DamagedFileError."""
    try:
        with pa.BufferReader(location.read()) if whole else location.open() as file:
            # To pre-buffer, Arrow's own threads would hold a Python file, and abort the process if it ends meanwhile.
            yield pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False, **options)
    except FileNotFoundError:
        raise DamagedFileError(location.url, "it is missing") from None
    except (OSError, pa.ArrowInvalid, UnicodeDecodeError) as error:
        raise DamagedFileError(location.url, str(error).splitlines()[0]) from None


def read_table(location: Location, columns: Sequence[str] | None = None, **options: object) -> pa.Table:
    with open_table(location, whole=columns is None, **options) as file:
        return file.read(columns, use_threads=False)


def read_batches(location: Location, columns: Sequence[str], rows: int = 100_000) -> Iterator[pa.RecordBatch]:
    with open_table(location) as file:
        yield from file.iter_batches(rows, columns=columns, use_threads=False)


def write_arrays(location: Location, values: Arrays) -> None:
    """As one row of list columns."""
    columns: Arrays = {}
    layout: dict[str, object] = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            layout[name], columns[name] = ["numpy", value.shape], value.ravel()
        elif isinstance(value, pa.Array):
            layout[name], columns[name] = ["arrow", None], value
        elif getattr(value, "format", None) == "csr":
            layout[name] = ["csr", value.shape]
            columns |= {f"{name}.{part}": getattr(value, part) for part in ("data", "indices", "indptr")}
        else:
            layout[name] = ["json", value]
    row = {name: pa.LargeListArray.from_arrays([0, len(column)], column) for name, column in columns.items()}
    table = pa.table({"layout": [json.dumps(layout)], **row})
    kinds = {f"{name}.list.element": column.type.value_type for name, column in row.items()}
    # Whole numbers' high bytes are mostly zero, so split apart they compress well, and fast. Floats do not compress.
    compression = {name: "lz4" for name, kind in kinds.items() if not pa.types.is_floating(kind)}
    split = [name for name, kind in kinds.items() if pa.types.is_integer(kind)]
    options = {"compression": compression, "use_byte_stream_split": split, "write_batch_size": 1 << 16}
    write_table(location, table, use_dictionary=False, write_statistics=False, **options)


def read_arrays(location: Location) -> Arrays:
    table = read_table(location)

    def numbers(name: str) -> Any:
        # Copied, because kernels compile a second time for read-only arrays.
        return table[name][0].values.to_numpy(zero_copy_only=False, writable=True)

    def restore(name: str, kind: str, detail: Any) -> Any:
        if kind == "csr":
            from scipy.sparse import csr_array

            return csr_array(tuple(numbers(f"{name}.{part}") for part in ("data", "indices", "indptr")), tuple(detail))
        if kind == "numpy":
            return numbers(name).reshape(detail)
        return table[name][0].values if kind == "arrow" else detail

    try:
        return {name: restore(name, *how) for name, how in json.loads(table["layout"][0].as_py()).items()}
    except (KeyError, IndexError, ValueError):
        raise DamagedFileError(location.url, "its columns do not match its layout") from None


def section(arrays: Mapping[str, Any], name: str, mark: str = ".") -> Arrays:
    """Those whose names start with `name` and the mark, without that."""
    return {key.removeprefix(name + mark): value for key, value in arrays.items() if key.startswith(name + mark)}
