"""Parquet: a column of strings or of token lists."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import UserError
from distcat.io.blocks import Records, table_blocks
from distcat.io.columns import column_at, text_columns
from distcat.io.decoding import CHUNK, opened
from distcat.io.pieces import Reading
from distcat.io.timestamps import exact_batches

EXTENSIONS, OPENING = ("parquet", "pq"), None


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    piece, source = reading.piece, reading.piece.source
    try:
        with ExitStack() as stack:
            if source.compression or source.is_pipe:  # the footer comes last, and these cannot seek to it
                with opened(reading) as read:
                    content = pa.BufferReader(b"".join(iter(lambda: read(CHUNK), b"")))
            else:
                content = stack.enter_context(source.location.open())
            reopen = partial(
                pq.ParquetFile, content, buffer_size=CHUNK, pre_buffer=False, page_checksum_verification=True
            )
            file = reopen()
            has_int96 = keep_all and any(column.physical_type == "INT96" for column in file.schema)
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
                batches = file.iter_batches(rows, [index], None if keep_all else names, use_threads=False)
                for table in (
                    exact_batches(partial(reopen, metadata=file.metadata), rows, index)
                    if has_int96
                    else map(pa.table, batches)
                ):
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


read_blocks = partial(table_blocks, read_records)
