"""Copies of a version's files on this machine, so that a process fetches each at most once."""

import hashlib
import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO

import pyarrow as pa

from distcat.store.backends import explained
from distcat.store.location import Location, checksum_of
from distcat.store.ranges import RangedFile

_MOST_IN_MEMORY = 32 << 20
_CHUNK = 8 << 20


class Snapshot:
    """A file's content and checksum. A large one lies in a scratch file without a name, which goes with this object."""

    def __init__(self, chunks: Iterable[bytes | memoryview]) -> None:
        digest, held = hashlib.sha256(), []
        self._file: IO[bytes] | None = None
        self.size = 0
        for chunk in chunks:
            digest.update(chunk)
            held.append(chunk)
            self.size += len(chunk)
            if self.size > _MOST_IN_MEMORY:
                self._spill(held)
                held.clear()
        self._content, self.checksum = b"".join(held), digest.hexdigest()

    def _spill(self, chunks: list[bytes | memoryview]) -> None:
        with explained(gettempdir()):
            if not self._file:
                self._file = TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.writelines(chunks)
            self._file.flush()

    def between(self, start: int, end: int) -> bytes:
        if not self._file:
            return self._content[start:end]
        starts = range(start, end, _CHUNK)  # one call reads no more than 2 GB
        return b"".join(os.pread(self._file.fileno(), min(_CHUNK, end - place), place) for place in starts)

    def read(self) -> bytes:
        return self.between(0, self.size)

    def open(self) -> pa.NativeFile:
        return pa.PythonFile(RangedFile(self.size, self.between), "r") if self._file else pa.BufferReader(self._content)

    def __reduce__(self) -> tuple[object, ...]:
        return Snapshot, ([self.read()],)


@dataclass(frozen=True)
class HeldFile(Location):
    snapshot: Snapshot = field(repr=False, compare=False)

    def read(self) -> memoryview:
        return memoryview(self.snapshot.read())

    def open(self) -> pa.NativeFile:
        return self.snapshot.open()

    def checksum(self) -> str:
        return self.snapshot.checksum


@dataclass(frozen=True)
class Noting(Location):
    """A folder or a file in it, whose writes are noted, so that nothing has to be read back."""

    notes: dict[str, Snapshot | str] = field(repr=False, compare=False)  # by URL: the content, or only its checksum
    keeps: Callable[[str], bool] = field(repr=False, compare=False)  # by name

    def __truediv__(self, name: str) -> Location:
        return Noting(super().__truediv__(name).url, self.notes, self.keeps)

    def write(self, content: bytes | memoryview | Path) -> None:
        super().write(content)
        chunks = _chunks_of(content) if isinstance(content, Path) else [content]
        self.notes[self.url] = Snapshot(chunks) if self.keeps(self.name) else checksum_of(chunks)

    def open(self) -> pa.NativeFile:
        return noted.open() if isinstance(noted := self.notes.get(self.url), Snapshot) else super().open()

    def __reduce__(self) -> tuple[object, ...]:
        return Location, (self.url,)


def _chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_CHUNK), b"")


class Known:
    """What has been read or written of some files. A file whose stamp has changed is read again."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[str, Snapshot | str]] = {}

    def note(self, url: str, stamp: str, content: Snapshot | str) -> None:
        self._files[url] = stamp, content

    def look_at(self, file: Location, keeps: bool) -> tuple[str, Snapshot | None] | None:
        """Its checksum, and its content if that was kept now or before. None if there is no such file."""
        if not (entry := file.stat()):
            return None
        stamp, content = self._files.get(file.url, ("", ""))
        if stamp != entry.stamp or (keeps and isinstance(content, str)):
            self.note(file.url, entry.stamp, content := (Snapshot if keeps else checksum_of)(file.chunks()))
        return (content, None) if isinstance(content, str) else (content.checksum, content)

    def __reduce__(self) -> tuple[object, ...]:
        return Known, ()
