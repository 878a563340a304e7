"""A run folder and its published versions. A version exists once its manifest does."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel, JsonValue, ValidationError

from distcat.errors import DamagedFileError, DistcatError, NoRunError, UserError
from distcat.progress import notice, warn
from distcat.store.location import Location
from distcat.store.snapshots import HeldFile, Known, Noting, Snapshot
from distcat.store.work import Work, digest

FORMAT = 1
MARKER = "distcat.json"
LEXICON = "lexicon.parquet"
VECTORS = "vectors.parquet"
WORDS, ARCS = "word-arcs.parquet", "arcs.parquet"  # what a parser found in its corpus
LEDGER = "ledger.json"
REPORT = "report.html"
BAD_ROWS = "bad-rows.parquet"
INDUCED = "categories"  # the run folder, within a parser's, of the categories that it induced
_BY = " by "
_REMEDY = "; roll back to an earlier version, or learn again with --force"
_COMMANDS = {"categories": "induce", "alignment": "align", "segmentation": "segment", "dependency": "parse"}
_COMMANDS |= {"morphology": "segment --morphs"}

RunPath = str | os.PathLike[str] | Location


def is_of_the_model(name: str) -> bool:
    """Whether applying the model may need this file of its version."""
    return name not in (BAD_ROWS, VECTORS, WORDS, ARCS)


class Quality(BaseModel):
    """How well a model predicts held-out text."""

    perplexity: float
    unigram_perplexity: float
    unseen: float  # percent of the tokens
    tokens: int


class Facts(BaseModel):
    """What a learning command measured. Each kind of model adds its own."""

    tokens: int = 0
    sentences: int = 0
    bad_rows: int = 0
    words: int | None = None
    drift: float | None = None
    quality: Quality | None = None
    shards: list[str] = []  # within the run folder

    @classmethod
    def of(cls, version: "Version") -> Self:
        return cls.model_validate(version.manifest.facts)


class Manifest(BaseModel):
    format: int = FORMAT
    kind: str
    number: int
    created: str
    folder: str  # of the version's files, within the run folder
    files: dict[str, str]  # name -> SHA-256
    requests: list[str]  # the one that it was learnt from and, last, the one that a rollback undid
    settings: dict[str, Any]
    facts: dict[str, JsonValue]  # the Facts of its kind
    work: list[str]  # the steps that a rerun or a query can use
    restored: int | None = None  # the version that a rollback copied

    def sealed(self) -> dict[str, JsonValue]:
        content = self.model_dump(mode="json")
        return content | {"checksum": digest(content)}


def _current(content: object, file: Location) -> dict[str, JsonValue]:
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise DamagedFileError(file.url, "it names no format")
    if content["format"] > FORMAT:
        raise UserError(f"{file} has format {content['format']}, newer than {FORMAT}: upgrade distcat to read it")
    return content


def parse_manifest(stored: object, file: Location) -> Manifest:
    with suppress(ValidationError, DamagedFileError):
        if (content := _current(stored, file)).pop("checksum", None) == digest(content):
            return Manifest.model_validate(content)
    raise DamagedFileError(file.url, "it differs from what was written" + _REMEDY)


@dataclass(frozen=True)
class Version:
    run: "Run"
    manifest: Manifest

    @property
    def number(self) -> int:
        return self.manifest.number

    @property
    def facts(self) -> Facts:
        return Facts.of(self)

    def file(self, name: str) -> Location:
        return self.run.folder / self.manifest.folder / name

    def verified(self, name: str) -> Location:
        """A file of this version, once all of it has been checked against the manifest.

        What had to be downloaded for that is not downloaded again.
        """
        file = self.file(name)
        snapshot = self._check(name, keeps=is_of_the_model(name) and not file.is_local)
        return HeldFile(file.url, snapshot) if snapshot else file

    def snapshot(self, name: str) -> Snapshot:
        """The same file's content, whatever becomes of the file."""
        snapshot = self._check(name, keeps=True)
        assert snapshot
        return snapshot

    def read(self, name: str) -> bytes:
        return self.snapshot(name).read()

    def _check(self, name: str, keeps: bool) -> Snapshot | None:
        if not (found := self.run.known.look_at(file := self.file(name), keeps)):
            raise DamagedFileError(file.url, "it is missing" + _REMEDY)
        if found[0] != self.manifest.files[name]:
            raise DamagedFileError(file.url, "its checksum differs from the manifest's" + _REMEDY)
        return found[1]

    def verify(self) -> None:
        list(self.run.folder.overlap(self.verified, self.manifest.files))

    def of_kind(self, kind: str) -> Self:
        if self.manifest.kind != kind:
            own, wanted = kind_name(self.manifest.kind), kind_name(kind)
            if kind == INDUCED and self.manifest.facts.get("tagger") and not self.manifest.facts.get("induced"):
                advice = "so name the run folder that was given as --categories"
            else:
                advice = f"so name a run folder of `{_COMMANDS[kind]}`"
            raise UserError(f"{self.run.folder} holds {own}; this needs {wanted}, {advice}")
        return self

    def categories(self) -> "Version":
        """Its word categories. A parser's are those that it induced: the newest, unless it is itself an old version."""
        if not (self.manifest.facts.get("induced") and (induced := self.run.induced())):
            return self.of_kind(INDUCED)
        is_newest = self.number == self.run.last_number()
        return induced.version(None if is_newest else Manifest.model_validate(self.manifest.facts["tagger"]).number)

    @property
    def is_pruned(self) -> bool:
        return self.run.tombstone(self.number).stat() is not None


def kind_by(kind: str, column: str) -> str:
    """That of a folder with a run folder for each value of a column."""
    if not column.strip():
        raise UserError("--by needs the name of a column")
    return f"{kind}{_BY}{column}"


def kind_name(kind: object) -> str:
    if _BY in str(kind):
        own, _, column = str(kind).partition(_BY)
        return f"{kind_name(own)} for each value of {column}"
    return "word categories" if kind == "categories" else f"{'an' if kind == 'alignment' else 'a'} {kind} model"


def file_numbers(folder: Location) -> list[int]:
    """Of a folder's files with names such as 000001.json, in order."""
    stems = (child.name.removesuffix(".json") for child in folder.children())
    return [int(stem) for stem in stems if stem.isdecimal()]


@contextmanager
def _passing_over_damage(number: int) -> Iterator[None]:
    try:
        yield
    except DamagedFileError as error:
        warn(f"Passing over version {number}: {error.url} is damaged.")


class Run:
    def __init__(self, path: RunPath) -> None:
        self.folder = Location.of(path)
        self.work = Work(self.folder / "work")
        self.leases = self.folder / "running"
        self.known = Known()

    def check_ownership(self, kind: str) -> bool:
        """Whether this is already a run folder. A folder that holds anything else is refused."""
        if self.folder.stat():
            raise UserError(f"{self.folder} is a file, not a folder")
        present = [child.name for child in self.folder.children()]
        if MARKER in present:
            marker = _current((self.folder / MARKER).read_json(), self.folder / MARKER)
            if (own := marker.get("kind")) != kind:
                maker = f", from `{_COMMANDS[own]}`" if isinstance(own, str) and own in _COMMANDS else ""
                raise UserError(f"{self.folder} holds {kind_name(own)}{maker}; choose another folder")
            return True
        if others := [name for name in present if name not in (".DS_Store", "lost+found")]:
            raise UserError(f"{self.folder} holds other files ({others[0]}); choose a new or empty folder")
        return False

    def claim(self, kind: str) -> None:
        if not self.check_ownership(kind) and not (self.folder / MARKER).create_json({"format": FORMAT, "kind": kind}):
            self.check_ownership(kind)

    def column(self) -> str | None:
        """The one that it has a run folder for each value of, if it is such a folder."""
        with suppress(DamagedFileError):
            if not self.folder.stat() and (marker := self.folder / MARKER).stat():
                return str(_current(marker.read_json(), marker).get("kind")).partition(_BY)[2] or None
        return None

    def members(self) -> list["Run"]:
        """Those run folders."""
        return [Run(child) for child in self.folder.children() if "=" in child.name]

    def induced(self) -> "Run | None":
        """The run of categories within it, if it is a parser's that induced its own."""
        return Run(self.folder / INDUCED) if (self.folder / INDUCED / MARKER).stat() else None

    def numbers(self) -> list[int]:
        return file_numbers(self.folder / "manifests")

    def _manifest_file(self, number: int) -> Location:
        return self.folder / "manifests" / f"{number:06}.json"

    def tombstone(self, number: int) -> Location:
        return self.folder / "pruned" / f"{number:06}.json"

    def _read(self, number: int) -> Version:
        file, stored = self._manifest_file(number), None
        with suppress(DamagedFileError):
            stored = file.read_json()
        return Version(self, parse_manifest(stored, file))

    def versions(self) -> list[Version]:
        """Every version whose manifest can be read, oldest first, pruned ones too."""
        readable = []
        for number in self.numbers():
            with _passing_over_damage(number):
                readable.append(self._read(number))
        return readable

    def parent(self, last: int, force: bool) -> Version | None:
        """The version to go on from: the last or, with `force`, the newest whose files are all whole."""
        if not force:
            return self.version(last) if last else None
        for number in reversed(self.numbers()):
            if not self.tombstone(number).stat():
                with _passing_over_damage(number):
                    (version := self._read(number)).verify()
                    return version
        return None

    def last_learnt(self, until: int) -> Version | None:
        """The newest version, up to that number, that is no rollback."""
        for number in reversed(self.numbers()):
            with suppress(DamagedFileError):
                if number <= until and not (version := self._read(number)).manifest.restored:
                    return version
        return None

    def last_number(self) -> int:
        return max(self.numbers(), default=0)

    def newest(self) -> Version | None:
        return self._read(numbers[-1]) if (numbers := self.numbers()) else None

    def version(self, number: int | None = None, kind: str | None = None) -> Version:
        """A version to read: the newest unless a number is given. A parser's word categories are those it induced."""
        if self.folder.stat():
            raise NoRunError(f"{self.folder} is a file, and this needs a run folder")
        induced = self.induced() if kind == INDUCED else None
        if induced and (not (parser := self.newest()) or parser.manifest.facts.get("induced")):
            return induced.version(number, kind)
        if not (numbers := self.numbers()):
            if (column := self.column()) and (members := self.members()):
                advice = f"name one, such as {members[0].folder}"
                raise UserError(f"{self.folder} has a model for each value of {column}; {advice}")
            if not (self.folder / MARKER).stat():
                raise NoRunError(f"{self.folder} is not a run folder")
            raise UserError(f"{self.folder} has no published version yet: learning failed, was stopped, or is going on")
        if number is not None and number not in numbers:
            raise UserError(f"{self.folder} has no version {number}; the newest is {numbers[-1]}")
        version = self._read(number or numbers[-1])
        if number and version.is_pruned:
            raise UserError(f"version {number} of {self.folder} was pruned")
        return version.of_kind(kind) if kind else version

    def stage(self, write: Callable[[Location], None]) -> tuple[str, dict[str, str]]:
        """Write a version's files where no one else will, and return their folder and checksums."""
        name = f"versions/{uuid.uuid4().hex[:16]}"
        folder, checksums = self.folder / name, {}
        write(noting := Noting(folder.url, {}, is_of_the_model))
        for file, _, stamp, _ in folder.files():
            self.known.note(file.url, stamp, noted := noting.notes.get(file.url) or file.checksum())
            checksums[file.relative_to(folder)] = noted if isinstance(noted, str) else noted.checksum
        return name, checksums

    def commit(self, after: int, **fields: object) -> Version:
        """Publish the version after that number. Of two overlapping runs one wins."""
        created = datetime.now(UTC).isoformat(timespec="milliseconds")
        manifest = Manifest.model_validate(fields | {"number": after + 1, "created": created})
        if not self._manifest_file(manifest.number).create_json(manifest.sealed()):
            winner = self._read(manifest.number).manifest
            if (winner.requests, winner.files) != (manifest.requests, manifest.files):
                raise DistcatError(f"another run published version {winner.number} first; run again to build on it")
            notice(f"Another run published the same result as version {winner.number}.")
            manifest = winner
        self.repair()
        return Version(self, manifest)

    def repair(self) -> None:
        """Make RUN/lexicon.parquet a copy of the newest version's."""
        copy = self.folder / LEXICON

        def newest_unless_copied() -> Location | None:
            newest = self.newest()
            if not newest or LEXICON not in newest.manifest.files:
                return None
            checksum = copy.noted_checksum() or (self.known.look_at(copy, keeps=False) or [None])[0]
            return None if checksum == newest.manifest.files[LEXICON] else newest.verified(LEXICON)

        copy.replace_with(newest_unless_copied)
