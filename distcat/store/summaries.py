"""The record that each run leaves in RUN/runs."""

from contextlib import suppress
from typing import Any

from distcat.errors import DamagedFileError
from distcat.store.location import Entry, Location
from distcat.store.run import Run

Summary = dict[str, Any]


def read_summaries(run: Run) -> dict[Entry, Summary]:
    """Oldest first. One that cannot be read is empty."""
    summaries: dict[Entry, Summary] = {}
    for entry in (run.folder / "runs").files():
        summaries[entry] = {}
        with suppress(FileNotFoundError, DamagedFileError):
            summaries[entry] = entry.location.read_json()
    return summaries


def can_resume(summary: Summary, is_last: bool) -> bool:
    """Whether a run ended early, was not refused, and still has its input. A later run has replaced a stream."""
    if summary.get("outcome") not in ("running", "stopped") and summary.get("refused", True):
        return False

    def is_there(file: str, bytes: int, stamp: str | None = "") -> bool:
        if stamp is None or "/" not in file:
            return is_last
        return bool((now := Location(file).stat()) and now.size == bytes and stamp in ("", now.stamp))

    return all(is_there(**source) for source in summary.get("inputs", ()))
