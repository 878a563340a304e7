"""The files in an archive, each read as a stream. None is written to disk."""

import io
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from distcat.errors import UserError
from distcat.io.decoding import STREAM_ERRORS, decompressed
from distcat.io.formats import OPENING_BYTES, formats, has_columns, recognise, without_compression
from distcat.io.listing import UNDERSCORED, why_left_out
from distcat.io.pieces import Piece, Reading
from distcat.progress import warn

MOST_EXPANSION, ALWAYS_ALLOWED = 200, 64 << 20  # times an archive's size; bytes
_ERRORS = (*STREAM_ERRORS, tarfile.TarError, zipfile.BadZipFile, zlib.error, NotImplementedError, UnicodeDecodeError)


class _Member(io.RawIOBase):
    """Tells `count` of the bytes that it gives. Its start is read ahead, to show its format."""

    def __init__(self, file: Any, label: str, count: Callable[[int], None]) -> None:
        self._file, self._label, self._count = file, label, count
        self.opening = b""
        self.opening = self.read1(OPENING_BYTES)

    def read1(self, size: int) -> bytes:
        ahead, self.opening = self.opening[:size], self.opening[size:]
        try:
            more = bytes(self._file.read(size - len(ahead)))
        except _ERRORS as error:
            raise UserError(f"{self._label} cannot be read, and may be truncated: {error}") from None
        self._count(len(more))
        return ahead + more


def parts(reading: Reading) -> Iterator[Reading]:
    """A reading of each file in an archive, which must be finished before the next. Any other file is its one part."""
    source, settings = reading.piece.source, reading.settings
    if not (read_members := formats()[source.format].read_members):
        yield reading
        return
    limit, sizes = max(ALWAYS_ALLOWED, MOST_EXPANSION * source.size), {"declared": 0, "read": 0}

    def count(size: int, kind: str = "read") -> None:
        sizes[kind] += size
        if sizes[kind] > limit and not source.is_pipe:  # which has no size, and may be endless anyway
            problem = f"expands to more than {limit:,} bytes, which is the limit for an archive of its size"
            raise UserError(f"{source.label} {problem}; unpack it, and name its files")

    def is_wanted(path: str, size: int) -> bool:
        count(size + tarfile.BLOCKSIZE, "declared")  # even an empty file takes time
        name = _tidied(path)
        if settings.members:
            return any(fnmatchcase(own, one) for one in settings.members for own in (name, posixpath.basename(name)))
        if (reason := why_left_out(name)) == UNDERSCORED:
            warn(f"Left out {source.label}/{name}, {reason}.")
        return not reason

    label = None
    try:
        for path, file in read_members(reading, is_wanted):
            name = _tidied(path)
            label, (plain_name, compression) = f"{source.label}/{name}", without_compression(posixpath.basename(name))
            member, format = _Member(decompressed(file, compression), label, count), settings.format
            found = recognise(plain_name, lambda: member.opening, settings.encoding)  # noqa: B023  (called at once)
            if formats()[found].read_members:
                advice = "unpack the outer one, or choose other files with --members"
                raise UserError(f"{label} is an archive inside an archive, and the limit is one level; {advice}")
            format = found if format in ("auto", source.format) else format
            if source.conditions and not has_columns(format):
                continue
            own = replace(source, name=name, size=0, stamp=None, format=format, compression=None, label=label)
            inner = settings.model_copy(update={"format": "auto"}) if settings.format == source.format else settings
            yield (part := Reading(Piece(replace(own, stream=member)), inner))
            reading.lines += part.sentences or part.lines
            reading.chosen += part.chosen
            reading.tokenizers |= part.tokenizers
            reading.column = part.column or reading.column
            reading.bad_rows += [(line, f"in {name}: {reason}") for line, reason in part.bad_rows]
    except _ERRORS as error:
        source.check_unchanged()
        raise UserError(f"{source.label} cannot be read, and may be truncated: {error}") from None
    if label is None:
        raise UserError(f"{source.label} holds no files " + ("that --members names" if settings.members else "to read"))


def _tidied(path: str) -> str:
    """Fit for a message, and without the ./ that tar often keeps."""
    printable = "".join(character if character.isprintable() else "?" for character in path)
    return "/".join(part for part in printable.split("/") if part not in ("", ".", "..")) or "?"
