"""Reusable work. A step's folder is named by a digest of all that its output depends on, so it is never stale."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from distcat.errors import DamagedFileError
from distcat.progress import warn
from distcat.store.location import Location
from distcat.store.tables import Arrays, read_arrays, write_arrays

# Raise this when a step's output changes for the same input, so that older work is redone.
_REVISION = 2


def digest(*inputs: object) -> str:
    """Inputs are JSON values, settings, steps and locations."""

    def plain(value: Any) -> Any:
        if isinstance(value, Step):
            return value.name
        return value.url if isinstance(value, Location) else value.model_dump(mode="json")

    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=plain).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Step:
    folder: Location

    @property
    def name(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    def __truediv__(self, name: str) -> Location:
        return self.folder / name

    @property
    def _marker(self) -> Location:
        return self / "_done.json"

    def stored(self) -> Any:
        """What the step returned when it finished, or None if it has not."""
        with suppress(FileNotFoundError, DamagedFileError):
            marker = self._marker.read_json()
            if isinstance(marker, dict) and marker.get("checksum") == digest(marker.get("result")):
                return marker["result"]
        return None

    def result(self, compute: Callable[[], object]) -> Any:
        """Run `compute`, which writes the step's files and returns a JSON value, unless it has finished before."""
        return self.finish(compute()) if (result := self.stored()) is None else result

    def finish(self, result: object) -> Any:
        """Mark the step as done, and return the result as a later run will read it."""
        result = json.loads(json.dumps(result))
        self._marker.write_json({"result": result, "checksum": digest(result)})
        return result

    def arrays_file(self, name: str = "_arrays") -> Location:
        return self / f"{name}.parquet"

    def arrays(self, compute: Callable[[], Arrays], name: str = "_arrays") -> Arrays:
        """The same for a step whose result is named arrays."""
        if (file := self.arrays_file(name)).stat():
            try:
                return read_arrays(file)
            except DamagedFileError as error:
                warn(f"{error}. Redoing it.")
        write_arrays(file, values := dict(compute()))
        return values

    def remove(self) -> None:
        """The files that mark it as done go first, so that no job trusts a step that is half removed."""
        for child in self.folder.children():
            if child.name.startswith("_") and child.stat():
                child.delete()
        self.folder.delete_folder()

    def reopen(self) -> None:
        """Have the step done again."""
        self._marker.delete()
        self.arrays_file().delete()


class Work:
    def __init__(self, folder: Location) -> None:
        self.folder = folder

    def step(self, name: str, *inputs: object) -> Step:
        return Step(self.folder / name / digest(_REVISION, *inputs))

    def stream(self, checksum: str) -> Step:
        """Where input with that checksum is kept. Its path identifies it to reruns, so no revision changes it."""
        return Step(self.folder / "streams" / digest(1, checksum))

    def owner(self, file: Location) -> Step | None:
        """The step that wrote a file."""
        parts = file.relative_to(self.folder).split("/")
        return Step(self.folder / parts[0] / parts[1]) if self.folder.holds(file) and len(parts) > 2 else None


class Checkpoints:
    """The checkpoints of a training run: a file for each of the last few rounds."""

    def __init__(self, step: Step) -> None:
        self._step = step

    def _file(self, number: int) -> Location:
        return self._step / f"round-{number:06}.parquet"

    def append(self, number: int, values: Arrays, keep: int) -> None:
        write_arrays(self._file(number), values)
        if number >= keep:
            self._file(number - keep).delete()

    def latest(self, count: int) -> list[Arrays]:
        """The last `count` rounds, or all if there were fewer, oldest first. Empty unless all of them are whole."""
        files = [entry.location for entry in self._step.folder.files() if entry.location.name.startswith("round-")]
        if not files:
            return []
        last = int(files[-1].name.removeprefix("round-").removesuffix(".parquet"))
        try:
            return [read_arrays(self._file(number)) for number in range(max(0, last - count + 1), last + 1)]
        except DamagedFileError as error:
            warn(f"{error}. Training starts again.")
            self.clear()
            return []

    def clear(self) -> None:
        for entry in self._step.folder.files():
            if entry.location.name.startswith("round-"):
                entry.location.delete()
