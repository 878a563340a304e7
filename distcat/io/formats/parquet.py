"""Parquet: a column of strings or of token lists."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import UserError
from distcat.io.blocks import Records, table_blocks
from distcat.io.columns import column_at, text_columns
from distcat.io.decoding import CHUNK, seekable
from distcat.io.pieces import Reading
from distcat.io.schemas import INT96_ZONE

EXTENSIONS, IS_DIVISIBLE = ("parquet", "pq"), True
SIGNATURE = re.compile("PAR1\x15")  # Hive gives its files no extension
_open = partial(pq.ParquetFile, buffer_size=CHUNK, pre_buffer=False, page_checksum_verification=True)


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    piece, source = reading.piece, reading.piece.source
    try:
        with seekable(reading) as content:
            file = _open(content)
            if not file.metadata.num_rows:
                return
            chosen = text_columns(file.schema_arrow, columns, source.label, reading.learnt_column)
            names = [name for name, _ in chosen]
            reading.column = names[0] if columns[0] is None else None
            count = file.num_row_groups
            for index in range(count):
                group = file.metadata.row_group(index)
                if not piece.start <= source.size * index // count < (piece.end or source.size + 1):
                    continue
                rows = max(1, min(1 << 16, CHUNK * group.num_rows // max(group.total_byte_size, 1)))
                chosen_only = map(
                    pa.table, file.iter_batches(rows, [index], [*names, *reading.only], use_threads=False)
                )
                is_whole = keep_all and not reading.only
                for table in exact_batches(content, file.metadata, rows, index) if is_whole else chosen_only:
                    texts = [column_at(table, name).cast(kind) for name, kind in chosen]
                    for column in texts:
                        column.validate(full=True)
                    lines = np.arange(len(table)) + reading.lines + 1
                    reading.lines += len(table)
                    yield Records(texts, lines, table if keep_all else None)
    except (OSError, pa.ArrowException) as error:
        source.check_unchanged()
        raise UserError(f"{source.label} is not whole, valid Parquet: {str(error).splitlines()[0]}") from None
    source.check_unchanged()


def exact_batches(content: pa.NativeFile, footer: pq.FileMetaData, rows: int, group: int) -> Iterator[pa.Table]:
    """A row group. INT96 comes in microseconds, or in nanoseconds where a column has some and all of it fits."""
    coarse, fine = (_open(content, metadata=footer, coerce_int96_timestamp_unit=unit) for unit in ("us", "ns"))
    names = [one.name for one, other in zip(coarse.schema_arrow, fine.schema_arrow, strict=True) if one != other]
    again = fine.iter_batches(rows, [group], names, use_threads=False)
    for batch in coarse.iter_batches(rows, [group], use_threads=False):
        table, finer = pa.table(batch), next(again) if names else None
        for name in names:
            assert finer is not None
            table = table.set_column(table.column_names.index(name), name, _exact(batch[name], finer[name]))
        yield table


def _exact(coarse: Any, fine: Any) -> pa.Array:
    kind = coarse.type
    if kind == fine.type:
        return coarse
    if pa.types.is_timestamp(kind):
        micro, nano = (values.cast(pa.int64()).drop_null().to_numpy() for values in (coarse, fine))
        values = fine if (nano // 1000 == micro).all() and (nano % 1000).any() else coarse
        return values.cast(pa.timestamp(values.type.unit, INT96_ZONE))
    coarse, fine = pa.concat_arrays([coarse]), pa.concat_arrays([fine])  # Arrow takes no mask beside a slice
    build = partial(type(coarse).from_arrays, mask=coarse.is_null())
    if pa.types.is_struct(kind):
        return build(list(map(_exact, coarse.flatten(), fine.flatten())), [field.name for field in kind])
    if pa.types.is_map(kind):
        return build(coarse.offsets, _exact(coarse.keys, fine.keys), _exact(coarse.items, fine.items))
    items = _exact(coarse.values, fine.values)
    return build(items, kind.list_size) if pa.types.is_fixed_size_list(kind) else build(coarse.offsets, items)


read_blocks = partial(table_blocks, read_records)
