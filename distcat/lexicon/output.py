"""Where exports and reports are written."""

from collections.abc import Iterable
from pathlib import Path

from distcat.errors import UserError
from distcat.store.location import Location
from distcat.store.run import LEXICON, MARKER, Run, RunPath

_RUNS_OWN = (LEXICON, MARKER, "manifests", "names", "pruned", "running", "runs", "versions", "work")


def write_result(run: Run, out: RunPath, content: Iterable[bytes]) -> Location:
    """Write a file whole or not at all, and never over the run's own."""
    target, folder = (_real(place) for place in (Location.of(out), run.folder))
    if folder.holds(target) and target.relative_to(folder).split("/")[0] in _RUNS_OWN:
        raise UserError(f"{target} belongs to the run folder; write somewhere else")
    if target.is_local and Path(target.url).exists() and not Path(target.url).is_file():
        raise UserError(f"{out} is not a regular file; give a file's name, or - for standard output")
    with Location.scratch() as scratch:
        with scratch.open("wb") as file:
            file.writelines(content)
        target.write(scratch)
    return target


def _real(place: Location) -> Location:
    return Location.of(Path(place.url).resolve()) if place.is_local else place
