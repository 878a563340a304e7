"""A version as a value: held by this process, or saved as one ZIP file of its manifest and its Parquet files."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

from distcat.errors import DamagedFileError, NoRunError, UserError
from distcat.store.location import Location, checksum_of
from distcat.store.run import Run, RunPath, Version, is_of_the_model, parse_manifest
from distcat.store.snapshots import HeldFile, Snapshot

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class HeldVersion(Version):
    """It needs no run folder, except for the vectors and the bad rows, which stay there. `run` says where that is."""

    files: Mapping[str, Snapshot] = field(repr=False)

    def file(self, name: str) -> Location:
        return HeldFile(super().file(name).url, self.files[name]) if name in self.files else super().file(name)

    def verified(self, name: str) -> Location:
        return self.file(name) if name in self.files else super().verified(name)

    def snapshot(self, name: str) -> Snapshot:
        return self.files.get(name) or super().snapshot(name)

    def archive(self, more: Mapping[str, bytes]) -> bytes:
        files = {name: snapshot.read() for name, snapshot in self.files.items()} | dict(more)
        checksums = {name: checksum_of([content]) for name, content in files.items()}
        manifest = self.manifest.model_copy(update={"files": checksums, "work": []})
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
            for name, content in ({_MANIFEST: json.dumps(manifest.sealed(), indent=1).encode()} | files).items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return saved.getvalue()


def held(version: Version) -> HeldVersion:
    if isinstance(version, HeldVersion):
        return version
    names, folder = list(filter(is_of_the_model, version.manifest.files)), version.run.folder
    files = dict(zip(names, folder.overlap(version.snapshot, names), strict=True))
    return HeldVersion(Run(folder), version.manifest, files)  # the old Run may hold other versions' files too


def is_saved_model(file: Location) -> bool:
    with file.open() as content:
        return content.read(30 + len(_MANIFEST))[30:] == _MANIFEST.encode()  # the name of a ZIP file's first member


def open_model(path: RunPath, number: int | None = None, kind: str | None = None) -> HeldVersion:
    """From a run folder or a saved file."""
    if not (run := Run(path)).folder.stat():
        return held(run.version(number, kind))
    if not is_saved_model(run.folder):
        raise NoRunError(f"{run.folder} is neither a run folder nor a saved model")
    version = from_archive(run.folder.read(), run)
    if number not in (None, version.number):
        raise UserError(f"{run.folder} holds only version {version.number}")
    return version.of_kind(kind) if kind else version


def from_archive(content: bytes | memoryview, run: Run) -> HeldVersion:
    """`run` has the file's place for its folder."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise zipfile.BadZipFile
            manifest = parse_manifest(json.loads(archive.read(_MANIFEST)), run.folder)
            files = {name: Snapshot([archive.read(name)]) for name in manifest.files}
        if any(files[name].checksum != checksum for name, checksum in manifest.files.items()):
            raise zipfile.BadZipFile
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError, DamagedFileError):
        raise DamagedFileError(run.folder.url, "it differs from what was saved") from None
    return HeldVersion(run, manifest, files)
