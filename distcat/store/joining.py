"""Making a Parquet file from the row groups of others without decoding them: their pages end to end, and one footer.

Arrow cannot move a row group, so the footer is rewritten here. The numbers of its fields are parquet.thrift's.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.parquet as pq

from distcat.errors import DamagedFileError
from distcat.store.location import Location, checksum_of
from distcat.store.tables import encoded, open_table, write_groups
from distcat.store.thrift import STRUCT, Struct, parsed, serialised

_MAGIC = b"PAR1"
_ROWS, _ROW_GROUPS = 3, 4  # of the footer
_COLUMNS, _GROUP_ROWS, _GROUP_OFFSET, _ORDINAL = 1, 3, 5, 7  # of a row group
_CHUNK_OFFSET, _CHUNK_FACTS = 2, 3  # of a column chunk
_CHUNK_BYTES, _PAGE_OFFSETS = 7, (9, 10, 11)  # of its facts

Piece = tuple[pa.NativeFile, Struct]  # a file, and one of its row groups


def write_part(file: Location, table: pa.Table, rows_per_group: int) -> str:
    """Returns its checksum."""
    file.write(content := encoded(table, row_group_size=rows_per_group, write_page_index=False))
    return checksum_of([content])


def join_parts(file: Location, checksums: Mapping[Location, str]) -> None:
    """Write one file with the rows of all the parts, which have one schema."""

    def read(part: Location) -> pa.NativeFile:
        with suppress(FileNotFoundError):
            if checksum_of([content := part.read()]) == checksums[part]:
                return pa.BufferReader(content)
        raise DamagedFileError(part.url, "it is missing, or differs from what was written")

    parts = file.overlap(read, checksums, 8)
    footer = _footer(first := next(parts))
    _write(file, footer, (piece for part in chain([first], parts) for piece in _pieces(part)))


def patch(
    source: Location,
    target: Location,
    rows: pa.Table,
    merge: Callable[[pa.Table, pa.Table], pa.Table],
    **options: object,
) -> int:
    """Copy a file that is sorted by its first column. Only the row groups among which `rows` fall are decoded.

    `merge` makes such a group anew from it and its share of `rows`, which are sorted too. No key spans two groups.
    Returns the number of rows written.
    """
    with open_table(source) as table, source.open() as file:
        if not table.num_row_groups:
            write_groups(target, [merge(table.read(use_threads=False), rows)], **options)
            return len(rows)
        firsts = [_first_key(table, group) for group in range(1, table.num_row_groups)]
        keys = rows[0].to_pylist()
        shares = pairwise([0, *(bisect_left(keys, first) for first in firsts), len(rows)])

        def pieces() -> Iterator[Piece]:
            for group, (piece, (start, end)) in enumerate(zip(_pieces(file), shares, strict=True)):
                if start == end:
                    yield piece
                else:
                    merged = merge(table.read_row_group(group, use_threads=False), rows[start:end])
                    yield from _pieces(pa.BufferReader(encoded(merged, row_group_size=len(merged), **options)))

        return _write(target, _footer(file), pieces())


def _first_key(table: pq.ParquetFile, group: int) -> str:
    statistics = table.metadata.row_group(group).column(0).statistics
    if statistics and statistics.has_min_max:  # Parquet keeps none for a very long word
        return statistics.min
    return table.read_row_group(group, table.schema_arrow.names[:1], use_threads=False)[0][0].as_py()


def _footer(file: pa.NativeFile) -> Struct:
    size = int.from_bytes(_between(file, file.size() - 8, 4), "little")
    return parsed(_between(file, file.size() - 8 - size, size))


def _between(file: pa.NativeFile, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _pieces(file: pa.NativeFile) -> list[Piece]:
    return [(file, group) for group in _footer(file)[_ROW_GROUPS][1][1]]


def _write(target: Location, footer: Struct, pieces: Iterable[Piece]) -> int:
    groups, rows = [], 0
    with Location.scratch() as scratch:
        with scratch.open("wb") as whole:
            whole.write(_MAGIC)
            for file, group in (piece for piece in pieces if piece[1][_GROUP_ROWS][1]):
                chunks = [chunk[_CHUNK_FACTS][1] for chunk in group[_COLUMNS][1][1]]
                start = min(offset[1] for offset in map(chunks[0].get, _PAGE_OFFSETS) if offset and offset[1])
                groups.append(serialised(_moved(group, whole.tell() - start)))
                whole.write(_between(file, start, sum(chunk[_CHUNK_BYTES][1] for chunk in chunks)))
                rows += group[_GROUP_ROWS][1]
            footer[_ROWS][1], footer[_ROW_GROUPS][1] = rows, (STRUCT, groups)
            whole.write((content := serialised(footer)) + len(content).to_bytes(4, "little") + _MAGIC)
        target.write(scratch)
    return rows


def _moved(group: Struct, shift: int) -> Struct:
    offsets = [group.get(_GROUP_OFFSET)]
    for chunk in group[_COLUMNS][1][1]:
        offsets += [chunk.get(_CHUNK_OFFSET), *map(chunk[_CHUNK_FACTS][1].get, _PAGE_OFFSETS)]
    for offset in filter(None, offsets):
        offset[1] += shift if offset[1] else 0  # 0 stands for none
    group.pop(_ORDINAL, None)  # only encryption needs it
    return group
