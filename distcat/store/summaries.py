"""The record that each run leaves in RUN/runs."""

from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, JsonValue, ValidationError

from distcat.errors import DamagedFileError
from distcat.store.location import Entry, Location
from distcat.store.run import Quality, Run


class InputFile(BaseModel):
    file: str
    bytes: int
    stamp: str | None = ""  # None for a stream; release 0.2 kept none


class Summary(BaseModel):
    started: str = ""
    outcome: Literal["running", "published", "unchanged", "stopped", "failed"] = "failed"
    error: str | None = None
    refused: bool | None = None  # of a failure: whether the user's input was at fault
    version: int | None = None
    settings: dict[str, JsonValue] = {}
    inputs: list[InputFile] = []
    other_inputs: list[str] = []
    left_out: list[dict[str, str | int]] = []
    work: list[str] | None = None  # known once the run has ended
    seconds: dict[str, float] = {}
    usage: dict[str, dict[str, int]] = {}  # by phase, as the seconds are
    counts: dict[str, int] = {}
    training: dict[str, dict[str, int | str]] = {}
    tables: dict[str, str] = {}
    drift: float | None = None
    quality: Quality | None = None

    def can_resume(self, later: list["Summary"]) -> bool:
        """Whether the run ended early, was not refused, and still has its input. A later run has replaced a stream."""
        for run in (run for run in later if run.outcome in ("unchanged", "published") or run.refused):
            has_same_folders = bool(self.other_inputs) and run.other_inputs == self.other_inputs
            if (has_same_folders and run.settings == self.settings) or (
                self.work and {*self.work} <= {*(run.work or ())}
            ):
                return False  # that run went on from here, or found other text in the same place

        def is_there(source: InputFile) -> bool:
            if source.stamp is None or "/" not in source.file:
                return not later
            now = Location(source.file).stat()
            return bool(now and now.size == source.bytes and source.stamp in ("", now.stamp))

        return (self.outcome in ("running", "stopped") or self.refused is False) and all(map(is_there, self.inputs))


def read_summaries(run: Run) -> dict[Entry, Summary]:
    """Oldest first. One that cannot be read is empty."""
    summaries = dict.fromkeys((run.folder / "runs").files(), Summary())
    for entry in summaries:
        with suppress(FileNotFoundError, DamagedFileError, ValidationError):
            summaries[entry] = Summary.model_validate(entry.location.read_json())
    return summaries
