"""A path on this machine or in an object store."""

import fcntl
import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import obstore
import pyarrow as pa
from obstore.exceptions import AlreadyExistsError, InvalidPathError, PreconditionError
from obstore.store import ObjectStore

from distcat.errors import DamagedFileError, UserError
from distcat.store.backends import connect, explained

UNUSABLE = re.compile("[\0-\x1f\x7f\ud800-\udfff]")  # in any path; bytes that are not UTF-8 arrive as surrogates
RESERVED = re.compile(r"#[0-9]+$")  # in a local file's name: the store writes its unfinished files so


class Entry(NamedTuple):
    location: "Location"
    size: int
    stamp: str  # changes when the file does
    modified: float


@dataclass(frozen=True, order=True)
class Location:
    """Writes are atomic: a reader sees the old file or the new one, whole."""

    url: str

    @classmethod
    def of(cls, path: "str | os.PathLike[str] | Location") -> "Location":
        if isinstance(path, Location):
            return path
        text = os.fspath(path).removeprefix("file://")
        if "://" not in text:
            # Links keep the name they were given, and a ~ that names no user is a letter like any other.
            text = os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111
        if UNUSABLE.search(text):
            raise UserError(f"the path {text!r} must be UTF-8, without a control character in it")
        if "://" not in text:
            return cls(text)
        scheme, _, rest = text.partition("://")
        if ("@" in rest.split("/")[0] and not scheme.startswith("abfs")) or (":" in rest.split("@")[0] and "@" in rest):
            raise UserError(f"a {scheme}:// URL must not hold credentials; put them in the environment")
        return cls(f"{scheme}://{'/'.join(filter(None, rest.split('/')))}")

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.url.rpartition("/")[0] or "/")

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    def holds(self, other: "Location") -> bool:
        return other.url.startswith(self.url.rstrip("/") + "/")

    def relative_to(self, folder: "Location") -> str:
        return self.url.removeprefix(folder.url).lstrip("/")

    @property
    def _bucket(self) -> str:
        return "" if self.is_local else "/".join(self.url.split("/")[:3])

    @property
    def _key(self) -> str:
        return self.url.removeprefix(self._bucket).lstrip("/")

    @property
    def _store(self) -> ObjectStore:
        return connect(self._bucket)

    def _entry(self, found: Any) -> Entry:
        modified = found["last_modified"].timestamp()
        location = Location(f"{self._bucket}/{found['path']}")
        return Entry(location, found["size"], found["e_tag"] or str(modified), modified)

    def stat(self) -> Entry | None:
        """None unless this is a file that the store can read."""
        if UNUSABLE.search(self.url) or (self.is_local and RESERVED.search(self.url)):
            return None
        with suppress(FileNotFoundError), explained(self.url):
            return self._entry(obstore.head(self._store, self._key)) if self._key else None
        return None

    def files(self) -> list[Entry]:
        """Every file under this folder that the store can read, at any depth, by name."""
        with explained(self.url):
            try:
                return sorted(map(self._entry, obstore.list(self._store, self._key or None).collect()))
            except InvalidPathError:  # one such name, as of the icon that macOS keeps in a folder, ends a listing
                if not self.is_local:
                    raise
        return sorted(entry for child in self.children() for entry in (child.stat(), *child.files()) if entry)

    def children(self) -> list["Location"]:
        """The files and folders directly in this folder that the store can read."""
        with explained(self.url):
            try:
                found = obstore.list_with_delimiter(self._store, self._key or None)
            except InvalidPathError:
                if not self.is_local:
                    raise
                usable = (self / path.name for path in Path(self.url).iterdir() if not UNUSABLE.search(path.name))
                return sorted(child for child in usable if Path(child.url).is_dir() or child.stat())
        paths = [*found["common_prefixes"], *(file["path"] for file in found["objects"])]
        return sorted(Location(f"{self._bucket}/{path}") for path in paths)

    def read(self) -> memoryview:
        with explained(self.url):
            return memoryview(obstore.get(self._store, self._key).bytes())

    def read_json(self) -> Any:
        try:
            return json.loads(bytes(self.read()))
        except ValueError:
            raise DamagedFileError(self.url, "it is not valid JSON") from None

    def open(self) -> pa.NativeFile:
        """A seekable file that fetches only the ranges read."""
        with explained(self.url):
            if self.is_local:
                return pa.OSFile(self.url)
            return pa.PythonFile(_RemoteFile(self, obstore.head(self._store, self._key)["size"]), mode="r")

    def checksum(self) -> str:
        digest = hashlib.sha256()
        with self.open() as file:
            while chunk := file.read(8 << 20):
                digest.update(chunk)
        return digest.hexdigest()

    def write(self, content: bytes | memoryview | Path) -> None:
        with explained(self.url):
            obstore.put(self._store, self._key, content)

    def write_json(self, value: Any) -> None:
        self.write(_json_bytes(value))

    def create_json(self, value: Any) -> bool:
        """Write unless the file exists. Of several who try at once, exactly one succeeds."""
        content = _json_bytes(value)
        with explained(self.url):
            try:
                obstore.put(self._store, self._key, content, mode="create")
            except AlreadyExistsError:
                return self.read() == content  # a retried request can meet its own first attempt
        return True

    @staticmethod
    @contextmanager
    def scratch() -> Iterator[Path]:
        """A path on this machine, for content too large for memory, until the block ends."""
        with TemporaryDirectory(prefix="distcat-") as folder, explained(folder):
            yield Path(folder, "content")

    def replace_with(self, choose: Callable[[], "Location | None"]) -> None:
        """Copy here the file that `choose` names, if any, with no other such copy between the choice and the write."""
        with explained(self.url):
            if self.is_local:
                with _locked(self.parent.url):
                    if source := choose():
                        self.write(Path(source.url))
                return
            while True:
                present = self.stat()
                if not (source := choose()):
                    return
                mode: Any = {"e_tag": present.stamp} if present else "create"
                with suppress(PreconditionError, AlreadyExistsError):
                    obstore.put(self._store, self._key, source.read(), mode=mode)
                    return

    def move_to(self, target: "Location") -> None:
        with explained(self.url):
            obstore.rename(self._store, self._key, target._key)

    def delete(self) -> None:
        with suppress(FileNotFoundError), explained(self.url):
            obstore.delete(self._store, self._key)

    def delete_folder(self) -> None:
        with suppress(FileNotFoundError), explained(self.url):
            if self.is_local:
                shutil.rmtree(self.url)
            elif keys := [entry.location._key for entry in self.files()]:
                obstore.delete(self._store, keys)


def _json_bytes(value: Any) -> bytes:
    return json.dumps(value, indent=1, allow_nan=False).encode()


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class _RemoteFile(io.RawIOBase):
    def __init__(self, location: Location, size: int) -> None:
        self._location, self._size, self._position = location, size, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start, where = self._position, self._location
        self._position = max(start, self._size if size < 0 else min(start + size, self._size))
        if self._position == start:
            return b""
        with explained(where.url):
            return bytes(obstore.get_range(where._store, where._key, start=start, end=self._position))
