"""A path on this machine or in an object store."""

import atexit
import fcntl
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from operator import call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

import obstore
import pyarrow as pa
from obstore.exceptions import AlreadyExistsError, InvalidPathError, PreconditionError

from distcat.errors import DamagedFileError, DistcatError, StorageError, UserError
from distcat.store.backends import AccessDeniedError, ask, bucket_of, explained
from distcat.store.ranges import RangedFile
from distcat.store.traffic import Item, Result, overlapped, record

UNUSABLE = re.compile("[\0-\x1f\x7f\ud800-\udfff]")  # in any path; bytes that are not UTF-8 arrive as surrogates
RESERVED = re.compile(r"#[0-9]+$")  # in a local file's name: the store writes its unfinished files so
_FOLDER_SUFFIX = "_$folder$"  # of the empty object by which older Hadoop and EMR mark a folder
_PART_BYTES = 5 << 20  # the least that S3 takes for a part of an upload
_CHECKSUM = "sha256"
_MOST_RIVALS = 30  # writes by others that one replacement outlasts
_SCRATCH = "distcat-scratch-"
_PAGE = 1000  # names in one answer to a listing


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
        text = re.sub(r"(?i)^file:(//localhost(?=/)|//|(?=/))", "", os.fspath(path))
        if odd := re.match(r"dbfs(?=:/)|[A-Za-z][A-Za-z0-9+.-]*(?=:/(?!/))", text):
            remedy = "its mount, /dbfs/... or /Volumes/..." if odd[0] == "dbfs" else "a URL such as s3://bucket/folder"
            raise UserError(f"cannot use a path that starts with {odd[0]}:/; give {remedy}, or a full local path")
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

    def overlap(self, task: Callable[[Item], Result], items: Iterable[Item], at_once: int = 16) -> Iterator[Result]:
        """`map`, for calls that use this store. An object store is slow to answer, but answers many at once."""
        return map(task, items) if self.is_local else overlapped(task, items, at_once)

    def do(self, *chores: Callable[[], object]) -> None:
        """The same for chores that may be done in any order."""
        list(self.overlap(call, chores))

    @property
    def _bucket(self) -> str:
        return bucket_of(self.url)

    @property
    def _key(self) -> str:
        return self.url.removeprefix(self._bucket).lstrip("/")

    def _entry(self, found: Any) -> Entry:
        modified = found["last_modified"].timestamp()
        location = Location(f"{self._bucket}/{found['path']}")
        stamp = '"{}"'.format((found["e_tag"] or str(modified)).strip('"'))  # Azure quotes it, except in listings
        if self.is_local:
            with suppress(OSError):  # removed since it was listed
                stamp += f"{Path(location.url).stat().st_ctime_ns:x}"  # the one time that an editor cannot put back
        return Entry(location, found["size"], stamp, modified)

    def _get(self, call: Any) -> Any:
        """Unless one may list the whole bucket, S3 answers 403 for a missing key. Listings tell the two apart."""
        try:
            return ask(self.url, call)
        except AccessDeniedError:
            if not ask(self.url, lambda store: next(obstore.list(store, self._key, chunk_size=1), None)):
                siblings = []
                with suppress(AccessDeniedError):
                    siblings = self.parent._list_children()[1]
                if any(entry.location == self for entry in siblings):
                    raise
            raise FileNotFoundError(self.url) from None

    def _head(self) -> tuple[Any, bool]:
        """What the store has under this very key, if anything, and whether that only marks a folder."""
        with suppress(FileNotFoundError):
            if self.is_local:
                return ask(self.url, lambda store: obstore.head(store, self._key)), False
            found = self._get(lambda store: obstore.get(store, self._key, options={"head": True}))
            is_folder = found.attributes.get("hdi_isfolder") == "true" or self.url.endswith(_FOLDER_SUFFIX)
            is_folder |= "directory" in found.attributes.get("Content-Type", "")
            return found.meta, is_folder and not found.meta["size"]
        return None, False

    def stat(self) -> Entry | None:
        """None unless this is a file that the store can read."""
        if not self._key or UNUSABLE.search(self.url) or (self.is_local and RESERVED.search(self.url)):
            return None
        if self.is_local and os.path.exists(self.url) and not Path(self.url).is_file():  # noqa: PTH110
            return None  # the store would open a named pipe, and wait
        found, is_marker = self._head()
        return self._entry(found) if found and not is_marker else None

    def _without_markers(self, listed: list[Entry]) -> list[Entry]:
        """obstore lists the key `x/` as `x`, so only a look at `x` tells a folder's marker from a file."""
        if self.is_local:
            return listed
        folders = {self.url}
        for url in (entry.location.url for entry in listed):
            while (url := url.rpartition("/")[0]) and url not in folders:
                folders.add(url)
        sure, doubtful = [], set()
        for entry in listed:
            is_folder = entry.location.url in folders
            if entry.size and not is_folder:
                sure.append(entry)
            elif entry.location != self and (entry.size or not is_folder):
                doubtful.add(entry.location)
        return [*sure, *filter(None, self.overlap(Location.stat, doubtful))]

    def _listing(self, call: Any) -> Any:
        """None if a local name, as of the icon that macOS keeps in a folder, is one that ends a listing."""

        def attempt(store: Any) -> Any:
            with suppress(InvalidPathError if self.is_local else ()):  # type: ignore[arg-type]
                return call(store, self._key or None)

        return ask(self.url, attempt)

    def files(self) -> list[Entry]:
        """Every file under this folder that the store can read, at any depth, by name."""
        if (found := self._listing(lambda store, key: obstore.list(store, key).collect())) is not None:
            record(requests=len(found) // _PAGE)
            return sorted(self._without_markers(list(map(self._entry, found))))
        return sorted(entry for child in self.children() for entry in (child.stat(), *child.files()) if entry)

    def _list_children(self) -> tuple[list["Location"], list[Entry]]:
        """Folders, and objects of any sort."""
        if (found := self._listing(obstore.list_with_delimiter)) is not None:
            folders = [Location(f"{self._bucket}/{path}") for path in found["common_prefixes"]]
            return folders, list(map(self._entry, found["objects"]))
        with explained(self.url):
            usable = [self / path.name for path in Path(self.url).iterdir() if not UNUSABLE.search(path.name)]
        return [child for child in usable if Path(child.url).is_dir()], list(filter(None, map(Location.stat, usable)))

    def own_files(self) -> list[Entry]:
        return sorted(self._without_markers(self._list_children()[1]))

    def children(self) -> list["Location"]:
        """The files and folders directly in this folder that the store can read."""
        folders, objects = self._list_children()
        return sorted({*folders, *(entry.location for entry in self._without_markers(objects))} - {self})

    def read(self) -> memoryview:
        content = memoryview(self._get(lambda store: obstore.get(store, self._key).bytes()))
        record(read_bytes=len(content))
        return content

    def read_json(self) -> Any:
        try:
            return json.loads(bytes(self.read()))
        except ValueError:
            raise DamagedFileError(self.url, "it is not valid JSON") from None

    def open(self) -> pa.NativeFile:
        """A seekable file that fetches only the ranges read."""
        if self.is_local:
            with explained(self.url):
                file = Path(self.url).open("rb")  # noqa: SIM115
                size = os.fstat(file.fileno()).st_size
            record(requests=1)
            return pa.PythonFile(RangedFile(size, partial(_local_range, file), file.close), mode="r")
        size = self._get(lambda store: obstore.head(store, self._key))["size"]
        return pa.PythonFile(RangedFile(size, self._read_range), mode="r")

    def _read_range(self, start: int, end: int) -> bytes:
        record(read_bytes=end - start)
        return bytes(self._get(lambda store: obstore.get_range(store, self._key, start=start, end=end)))

    def chunks(self) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(lambda: file.read(8 << 20), b"")

    def checksum(self) -> str:
        return checksum_of(self.chunks())

    def noted_checksum(self) -> str | None:
        """The one that `replace_with` left in an object's metadata, which any other write clears."""
        with suppress(FileNotFoundError):
            if not self.is_local:
                found = self._get(lambda store: obstore.get(store, self._key, options={"head": True}))
                return found.attributes.get(_CHECKSUM)
        return None

    def _put(self, size: int, content: Callable[[], Any], **options: Any) -> None:
        options |= {"chunk_size": max(_PART_BYTES, size // 9999), "max_concurrency": 8}  # S3 takes 10,000 parts
        ask(self.url, lambda store: obstore.put(store, self._key, content(), **options), is_slow=size > 1 << 20)
        record(written_bytes=size, requests=size // options["chunk_size"] + 2 if size > _PART_BYTES else 0)

    def _put_if(self, content: bytes | memoryview, present: Any, **options: Any) -> bool:
        """Write unless another object has taken the place of `present`, which is None for no object."""
        # S3 and Azure compare the ETag, and GCS the version.
        mode: Any = {key: present[key] for key in ("e_tag", "version") if present[key]} if present else "create"

        def attempt(store: Any) -> bool:
            try:
                obstore.put(store, self._key, content, mode=mode, **options)
            except (AlreadyExistsError, PreconditionError) as error:
                if isinstance(error, AlreadyExistsError) and self._head()[0] == present:
                    raise  # a 409 for a rival write that has not landed, and may never
                return False
            return True

        record(written_bytes=len(content))
        return ask(self.url, attempt, is_slow=len(content) > 1 << 20)

    def write(self, content: bytes | memoryview | Path) -> None:
        self._put(content.stat().st_size if isinstance(content, Path) else len(content), lambda: content)

    def copy_to(self, target: "Location") -> None:
        with self.scratch() as scratch:
            with scratch.open("wb") as file:
                file.writelines(self.chunks())
            target.write(scratch)

    def write_json(self, value: Any) -> None:
        self.write(_json_bytes(value))

    def create_json(self, value: Any) -> bool:
        """Write unless the file exists. Of several who try at once, exactly one succeeds."""
        content = _json_bytes(value)
        return self._put_if(content, None) or self.read() == content  # a retry can meet its own first attempt

    @property
    def is_scratch(self) -> bool:
        return f"/{_SCRATCH}" in self.url

    @staticmethod
    @contextmanager
    def scratch() -> Iterator[Path]:
        """A path on this machine, for content too large for memory, until the block ends."""
        with TemporaryDirectory(prefix=_SCRATCH, ignore_cleanup_errors=True) as folder, explained(folder):
            try:
                yield Path(folder, "content")
            except BaseException:
                atexit.register(shutil.rmtree, folder, ignore_errors=True)  # other threads may still be writing there
                raise

    def replace_with(self, choose: Callable[[], "Location | None"]) -> None:
        """Copy here the file that `choose` names, if any, with no other such copy between the choice and the write."""
        if self.is_local:
            with explained(self.url), _locked(self.parent.url):
                if source := choose():
                    self.write(Path(source.url))
            return
        uploaded = None
        for _ in range(_MOST_RIVALS):
            present = self._head()[0]
            if not (source := choose()) or source == uploaded:
                return
            attributes = {_CHECKSUM: source.checksum()}
            with source.open() as file:
                if file.size() > _PART_BYTES:  # a rival can land just before the last part, so choose again
                    uploaded = source if self._upload_if(file, present, attributes=attributes) else None
                elif self._put_if(file.read(), present, attributes=attributes):
                    return
        raise StorageError(f"{self.url} keeps changing, or its store refuses every conditional write; run again")

    def _upload_if(self, file: pa.NativeFile, present: Any, **options: Any) -> bool:
        """Like `_put_if`, in parts. These take no condition, so it is checked before the upload is completed."""

        def parts() -> Iterator[bytes]:
            file.seek(0)
            while part := aside.submit(file.read, _PART_BYTES).result():
                yield part
            if aside.submit(self._head).result()[0] != present:
                raise _OvertakenError

        with ThreadPoolExecutor(1) as aside, suppress(_OvertakenError):  # obstore cannot be called from its own call
            self._put(file.size(), parts, **options)
            return True
        return False

    def move_to(self, target: "Location") -> None:
        if self.is_local:
            return ask(self.url, lambda store: obstore.rename(store, self._key, target._key))
        self._get(lambda store: obstore.copy(store, self._key, target._key))  # apart, so that each can be repeated
        return self.delete()

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            ask(self.url, lambda store: obstore.delete(store, self._key))

    def delete_folder(self) -> None:
        if self.is_local:
            with suppress(FileNotFoundError), explained(self.url):
                shutil.rmtree(self.url)
            return
        files = [entry.location for entry in self.files()]
        try:
            ask(self.url, lambda store: obstore.delete(store, [file._key for file in files]))
        except FileNotFoundError:  # on GCS and Azure, one that has gone already ends the batch
            for file in files:
                file.delete()
        with suppress(DistcatError):  # markers hold nothing, and the outermost can lie beyond one's rights
            self._delete_markers()
            Location(self.url + _FOLDER_SUFFIX)._delete_markers()

    def _delete_markers(self) -> None:
        """Deepest first, since Azure removes only an empty directory. obstore cannot name a key that ends in /."""
        folders, objects = self._list_children()
        for child in {*folders, *(entry.location for entry in objects)} - {self}:
            child._delete_markers()
        if self._key and self._head()[1]:
            self.delete()


class _OvertakenError(Exception):
    pass


def _local_range(file: BinaryIO, start: int, end: int) -> bytes:
    record(requests=1, read_bytes=end - start)
    file.seek(start)
    return file.read(end - start)


def checksum_of(chunks: Iterable[bytes | memoryview]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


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
