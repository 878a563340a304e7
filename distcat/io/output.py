"""Where exports and reports are written."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from distcat.errors import UserError
from distcat.io.listing import real_path, why_left_out
from distcat.io.source import PathLike
from distcat.io.sources import TAGGED_MARKER
from distcat.store.backends import AccessDeniedError, explained
from distcat.store.location import Location
from distcat.store.privacy import denied
from distcat.store.run import LEDGER, LEXICON, MARKER, Run, RunPath, Version
from distcat.store.summaries import read_summaries

_RUNS_OWN = (LEDGER, LEXICON, MARKER, "answers", "manifests", "names", "pruned", "running", "runs", "versions", "work")


def write_export(version: Version, out: RunPath, content: Iterable[bytes]) -> None:
    lexicon = version.file(LEXICON)
    write_result(version.run, out, content, [lexicon] * lexicon.is_local)


def write_result(
    run: Run, out: RunPath, content: Iterable[bytes], sources: list[Location], inputs: Iterable[PathLike] = ()
) -> Location:
    """Write a file whole or not at all, never over an input or a run's own, and no more readable than `sources`."""
    check_unowned(target := real_path(Location.of(out)), run)
    if problem := _reader(target, run, map(Location.of, inputs)):
        raise UserError(f"{target} {problem}; write somewhere else")
    write_file(target, content, sources)
    return target


def write_file(target: Location, content: Iterable[bytes], sources: list[Location]) -> None:
    if (target := real_path(target)).is_local and Path(target.url).exists() and not Path(target.url).is_file():
        raise UserError(f"{target} is not a regular file; give a file's name")
    if not target.is_local:
        with Location.scratch() as scratch:
            with scratch.open("wb") as file:
                file.writelines(content)
            target.write(scratch)
        return
    path, unfinished = Path(target.url), Path(target.parent.url, f".{uuid.uuid4().hex}")
    with explained(target.url):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with unfinished.open("xb") as file:
                mode = (path if path.exists() else unfinished).stat().st_mode
                unfinished.chmod(mode & ~denied(unfinished, sources))
                file.writelines(content)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def check_unowned(target: Location, run: Run) -> None:
    """Refuse a place among a run folder's own files, or in a tagged table."""
    folder = target
    while folder != (folder := folder.parent) and not folder.url.endswith(":/"):
        with suppress(AccessDeniedError):  # one's rights in a store may end below it
            is_own = target.relative_to(folder).split("/")[0] in _RUNS_OWN
            if is_own and (folder == real_path(run.folder) or (folder / MARKER).stat()):
                raise UserError(f"{target} belongs to the run folder {folder}; write somewhere else")
            if (folder / TAGGED_MARKER).stat():
                raise UserError(f"{target} belongs to the tagged table {folder}; write somewhere else")


def _reader(target: Location, run: Run, inputs: Iterable[Location]) -> str | None:
    """A file with an input's name and size is taken for one that has been moved."""
    places, size, moved = set(inputs), (entry := target.stat()) and entry.size, False
    for summary in read_summaries(run).values():
        places.update(map(Location, summary.other_inputs))
        for source in summary.inputs:
            places.add(place := Location(source.file))
            moved |= (place.name, source.bytes) == (target.name, size)

    def is_input(place: Location) -> bool:
        with suppress(OSError):
            return place == target or Path(target.url).samefile(place.url)
        return False

    if entry and (moved or any(map(is_input, places))):
        return "is an input of this run"
    for folder in map(real_path, places) if not real_path(run.folder).holds(target) else ():
        if folder.holds(target) and not why_left_out(target.relative_to(folder)):
            return f"lies in {folder}, and would be read as an input of this run"
    return None
