"""Cutting a corpus into packs: the units that are read apart, and read again only when they change."""

import re
import zlib
from bisect import insort
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from distcat.errors import BadRowError
from distcat.io.settings import InputSettings, LearntInput
from distcat.io.source import Source

_COMPRESSION_RATIO = 3
_LEAST_WEIGHT = 1 / 2000  # of a pack: opening a file costs something however small it is
_WINDOW = 1 << 16


@dataclass(frozen=True)
class Piece:
    """A file, or the records that start in a range of its bytes."""

    source: Source
    start: int = 0
    end: int | None = None

    @property
    def size(self) -> int:
        return (self.end or self.source.size) - self.start

    @property
    def is_whole(self) -> bool:
        return not (self.start or self.end)

    @property
    def identity(self) -> list[Any]:
        source = self.source
        return [source.location.url, source.size, source.stamp, source.format, self.start, self.end, *source.conditions]

    def aligned(self, file: pa.NativeFile, separator: bytes) -> tuple[int, int]:
        """The range, with each end moved on past the next separator, so that neighbours share no record."""
        start = _after(file, separator, self.start, self.start + self.size) if self.start else 0
        if start is None:
            return 0, 0
        return start, (self.end and _after(file, separator, self.end, self.source.size)) or self.source.size


def _after(file: pa.NativeFile, separator: bytes, start: int, stop: int) -> int | None:
    """Where the first separator that begins in the range ends."""
    for position in range(start, stop, _WINDOW):
        file.seek(position)
        found = re.search(separator, file.read(_WINDOW + 8))
        if found and position + found.start() < min(stop, position + _WINDOW):
            return position + found.end()
    return None


Pack = tuple[Piece, ...]


def plan_packs(sources: list[Source], settings: InputSettings) -> list[Pack]:
    """Large files split into ranges. Small ones join, in packs that end where a hash of a file's path says so.

    Adding or changing a file therefore disturbs one pack, whatever comes before or after it.
    """
    packs: list[Pack] = []
    small: list[Piece] = []
    for source in sources:
        is_packed = source.compression or source.format == "parquet"
        share = source.size * (_COMPRESSION_RATIO if is_packed else 1) / settings.shard_bytes
        if share < 0.25:
            small.append(Piece(source))
        if small and (share >= 0.25 or zlib.crc32(source.name.encode()) / 2**32 < 2 * max(share, _LEAST_WEIGHT)):
            packs.append(tuple(small))
            small = []
        if share >= 0.25:
            can_seek = not source.compression and (source.format == "parquet" or settings.encoding == "utf-8")
            count = max(1, round(share)) if can_seek and source.is_divisible else 1
            cuts = [source.size * index // count for index in range(count)]
            packs += [(Piece(source, start, end),) for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
    return packs + [tuple(small)] * bool(small)


@dataclass
class Reading:
    """One pass over a piece: how far it got, and the bad rows that it set aside. Lines count from the piece's start."""

    piece: Piece
    settings: InputSettings
    lines: int = 0
    sentences: int = 0  # in a format whose rows are these, or other records, and not lines
    bad_rows: list[tuple[int, str]] = field(default_factory=list)
    set_aside: list[tuple[str, int, str]] = field(default_factory=list)  # bad rows of other files, with their names
    column: str | None = None  # of a table, once it has been found without the user's help
    encoding_advice: str = "name its encoding with --encoding (Windows often saves cp1252 or utf-16)"
    only: tuple[str, ...] = ()  # if any, the columns that are needed when a format is asked to keep them all
    tokenizers: set[str] = field(default_factory=set)  # chosen by its text: one at most, except in an archive
    chosen: int = 0  # the rows that met the source's conditions

    @property
    def learnt_column(self) -> str | None:
        return self.settings.learnt if isinstance(self.settings, LearntInput) else None

    def reject(self, line: int, reason: str) -> None:
        source = self.piece.source
        if not self.settings.skip_bad_rows:
            raise BadRowError(source.label, int(line), reason, "row" if source.format == "parquet" else "line")
        insort(self.bad_rows, (int(line), reason))
