"""A run folder's answers. Each edit is a numbered file, written create-only, so that no writer undoes another."""

import os
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any, ClassVar

from pydantic import TypeAdapter, ValidationError

from distcat.categories.answers.records import OF_THE_EDIT, Anchor, Record
from distcat.errors import DamagedFileError, UserError
from distcat.store.location import Location
from distcat.store.run import FORMAT, file_numbers

MOST_ANSWERS = 500_000
TOO_MANY = f"a run keeps at most {MOST_ANSWERS:,} answers"


@dataclass
class _Edit:
    format: int
    key: str  # or two people who say the same at once would both take the file for theirs
    by: str
    time: str
    version: int
    answers: list[Record] = field(default_factory=list)
    retracts: list[str] = field(default_factory=list)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def as_json(records: Sequence[Record], without: set[str] | None = None) -> list[dict[str, Any]]:
    exclude = {"__all__": without} if without else None
    return _adapter(list[Record]).dump_python(list(records), mode="json", exclude_defaults=True, exclude=exclude)


def from_json(stored: object) -> list[Record]:
    return _adapter(list[Record]).validate_python(stored)


def as_bytes(records: Sequence[Record]) -> bytes:
    return _adapter(list[Record]).dump_json(list(records), exclude_defaults=True)


def from_bytes(stored: bytes) -> list[Record]:
    return _adapter(list[Record]).validate_json(stored)


def _name(edit: int) -> str:
    return f"{edit:06}.json"


class Log:
    """It reads each file once."""

    appended: ClassVar[int] = 0  # edits by this process, in any run folder

    def __init__(self, run_folder: Location) -> None:
        self._run_folder, self.folder, self._lock = run_folder, run_folder / "answers", threading.RLock()
        self._last: int | None = None
        self._records: tuple[Record, ...] = ()

    def _file(self, edit: int) -> Location:
        return self.folder / _name(edit)

    def is_past(self, records: Sequence[Record]) -> bool:
        """Whether a glance shows edits since these were the records. It asks nothing of an object store."""
        if self._last is not None and records is not self._records:
            return True
        return self.folder.is_local and os.access(f"{self.folder.url}/{_name((self._last or 0) + 1)}", os.F_OK)

    def records(self) -> tuple[Record, ...]:
        """Those not retracted, oldest first. It is the very same tuple until something changes."""
        with self._lock:
            if self._last is None:
                self._records, self._last = _names_of_release_2(self._run_folder), 0
            elif not self._file(self._last + 1).stat():
                return self._records
            try:
                # A listing can miss a file that is written meanwhile, and yet show the next.
                listed = set(file_numbers(self.folder))
                possible = range(self._last + 1, max(listed, default=0) + 1)
                numbers = [number for number in possible if number in listed or self._file(number).stat()]
                self._take(numbers, list(self._run_folder.overlap(self._read, numbers, 64)))
            except BaseException:
                self._last = None
                raise
            return self._records

    def _read(self, number: int) -> _Edit:
        stored = (file := self._file(number)).read_json()
        if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise UserError(f"{file} has format {stored['format']}, newer than {FORMAT}: upgrade distcat to read it")
        try:
            return _adapter(_Edit).validate_python(stored)
        except ValidationError:
            raise DamagedFileError(file.url, "it is not a list of answers") from None

    def _take(self, numbers: list[int], edits: list[_Edit]) -> None:
        for number, edit in zip(numbers, edits, strict=True):
            for place, record in enumerate(edit.answers, 1):
                record.edit, record.place = number, place
                record.version, record.by, record.time = edit.version, record.by or edit.by, record.time or edit.time
            self._last = number
        records = (*self._records, *(record for edit in edits for record in edit.answers))
        gone = {id for edit in edits for id in edit.retracts}
        self._records = tuple(record for record in records if record.id not in gone) if gone else records

    def append(self, answers: list[Record], retracts: list[str], version: int, by: str | None = None) -> None:
        """When this returns, the edit is stored and the answers have their ids."""
        if not answers and not retracts:
            return
        time = datetime.now(UTC).isoformat(timespec="seconds")
        edit = _Edit(FORMAT, uuid.uuid4().hex, by or "", time, version, answers, retracts)
        stored = vars(edit) | {"answers": as_json(answers, OF_THE_EDIT)}
        with self._lock:
            while True:
                if len(self.records()) + len(answers) > MOST_ANSWERS:
                    raise UserError(TOO_MANY)
                if self._file(number := (self._last or 0) + 1).create_json(stored):
                    break
            self._take([number], [edit])
            Log.appended += 1


def _names_of_release_2(run_folder: Location) -> tuple[Record, ...]:
    """The last file of RUN/names holds them all. They count as edit 0."""
    if not (numbers := file_numbers(run_folder / "names")):
        return ()
    file = run_folder / "names" / f"{max(numbers):06}.json"
    try:
        return tuple(
            Record("name", one["name"], category=_adapter(Anchor).validate_python(one), place=place)
            for place, one in enumerate(file.read_json(), 1)
        )
    except (ValidationError, KeyError, TypeError):
        raise DamagedFileError(file.url, "it is not a list of names") from None
