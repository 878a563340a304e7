"""A version as a value: held in memory, or saved as one ZIP file of its manifest and its Parquet files."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from distcat.errors import DamagedFileError, UserError
from distcat.store.location import Location
from distcat.store.run import BAD_ROWS, VECTORS, Run, RunPath, Version, parse_manifest

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class _HeldFile(Location):
    content: bytes = field(repr=False)

    def read(self) -> memoryview:
        return memoryview(self.content)

    def open(self) -> pa.NativeFile:
        return pa.BufferReader(self.content)


@dataclass(frozen=True)
class HeldVersion(Version):
    """It needs no run folder, except for the vectors and the bad rows, which stay there. `run` says where that is."""

    files: Mapping[str, bytes] = field(repr=False)

    def file(self, name: str) -> Location:
        return _HeldFile(super().file(name).url, self.files[name]) if name in self.files else super().file(name)

    def verified(self, name: str) -> Location:
        return self.file(name) if name in self.files else super().verified(name)

    def archive(self, more: Mapping[str, bytes]) -> bytes:
        files = {**self.files, **more}
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        manifest = self.manifest.model_copy(update={"files": checksums, "work": []})
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
            for name, content in ({_MANIFEST: json.dumps(manifest.sealed(), indent=1).encode()} | files).items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return saved.getvalue()


def held(version: Version) -> HeldVersion:
    if isinstance(version, HeldVersion):
        return version
    names = [name for name in version.manifest.files if name not in (BAD_ROWS, VECTORS)]
    return HeldVersion(version.run, version.manifest, {name: version.read(name) for name in names})


def is_saved_model(file: Location) -> bool:
    with file.open() as content:
        return content.read(30 + len(_MANIFEST))[30:] == _MANIFEST.encode()  # the name of a ZIP file's first member


def open_model(path: RunPath, number: int | None = None, kind: str | None = None) -> HeldVersion:
    """From a run folder or a saved file."""
    if not (run := Run(path)).folder.stat():
        return held(run.version(number, kind))
    if not is_saved_model(run.folder):
        raise UserError(f"{run.folder} is neither a run folder nor a saved model")
    try:
        with zipfile.ZipFile(io.BytesIO(run.folder.read())) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise zipfile.BadZipFile
            manifest = parse_manifest(json.loads(archive.read(_MANIFEST)), run.folder)
            files = {name: archive.read(name) for name in manifest.files}
        if any(hashlib.sha256(files[name]).hexdigest() != checksum for name, checksum in manifest.files.items()):
            raise zipfile.BadZipFile
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError, DamagedFileError):
        raise DamagedFileError(run.folder.url, "it differs from what was saved") from None
    if number not in (None, manifest.number):
        raise UserError(f"{run.folder} holds only version {manifest.number}")
    version = HeldVersion(run, manifest, files)
    return version.of_kind(kind) if kind else version
