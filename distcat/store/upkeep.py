"""Looking after a run folder: listing its versions, rolling back, and pruning."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from distcat.errors import DamagedFileError, DistcatError, UserError
from distcat.progress import notice
from distcat.store.leases import is_leased, lease
from distcat.store.location import Entry, Location
from distcat.store.run import MARKER, Run, RunPath, Version


def versions(run: RunPath) -> list[dict[str, Any]]:
    """Every version ever published in a run folder, oldest first."""
    if not (opened := Run(run)).numbers():
        opened.version()  # says why there is none
    return [
        {"version": version.number, "kind": version.manifest.kind, "created": version.manifest.created}
        | {name: version.manifest.facts.get(name) for name in ("tokens", "words", "classes", "drift")}
        | {"restored": version.manifest.restored, "pruned": version.is_pruned}
        for version in opened.versions()
    ]


def previous(version: Version) -> Version | None:
    """The last version before this one that has not been pruned."""
    run = version.run
    earlier = (number for number in reversed(run.numbers()) if number < version.number)
    return next((run.version(number) for number in earlier if not run.tombstone(number).stat()), None)


def rollback(run: RunPath, version: int) -> int:
    """Publish an earlier version again, as the newest, and return its new number.

    It stands until the input or the settings change: a rerun of the command that it undoes has nothing to do.
    """
    (opened := Run(run)).version(version)
    with lease(opened.leases, "job"):
        last, old, newest = opened.last_number(), opened.version(version), None
        old.verify()
        with suppress(DamagedFileError):
            newest = opened.version(last)
        if newest and old.manifest.folder == newest.manifest.folder:
            opened.repair()
            notice(f"Nothing to do: the newest version, {last}, already has the files of version {version}.")
            return last
        restored = opened.commit(
            last,
            **old.manifest.model_dump(include={"kind", "folder", "files", "settings", "work"}),
            facts={name: value for name, value in old.manifest.facts.items() if name != "drift"},
            requests=list(dict.fromkeys(old.manifest.requests + (newest or old).manifest.requests)),
            restored=version,
        )
    if restored.manifest.folder != old.manifest.folder:
        raise DistcatError(f"another run published version {restored.number} first; roll back again")
    notice(f"Published version {restored.number}, a rollback to version {version}.")
    return restored.number


@dataclass(frozen=True)
class Pruning:
    """What a pruning removes."""

    versions: list[int]
    folders: dict[str, int]  # path in the run folder -> bytes

    @property
    def size(self) -> int:
        return sum(self.folders.values())


def prune(run: RunPath, keep: int = 3, *, unfinished: bool = False, dry_run: bool = False) -> Pruning:
    """Remove all but the newest `keep` versions, and the work that these do not use.

    Work done since the last run that published stays, for a stopped or crashed run to resume, unless `unfinished`.
    """
    if keep < 1:
        raise UserError(f"--keep must be 1 or more, not {keep}")
    if not ((opened := Run(run)).folder / MARKER).stat():
        raise UserError(f"{opened.folder} is not a run folder")
    if dry_run:
        return _plan(opened, keep, unfinished)
    with lease(opened.leases, "prune"):
        if is_leased(opened.leases, "job"):
            raise DistcatError(f"a job is running in {opened.folder}; prune when it has finished")
        pruning = _plan(opened, keep, unfinished)
        for number in pruning.versions:  # first, so that no reader meets half a version
            opened.tombstone(number).write_json({"version": number})
        for folder in pruning.folders:
            _remove(opened.folder / folder)
    return pruning


def _plan(run: Run, keep: int, unfinished: bool) -> Pruning:
    published = run.versions()
    present = [version for version in published if not version.is_pruned]
    if newest := run.newest():
        newest.verify()  # if it is damaged, the older ones are needed
    needed = {version.manifest.folder for version in present[-keep:]}
    needed |= {f"work/{step}" for version in present[-keep:] for step in version.manifest.work}
    folders = _folders(run, "versions", 2) | _folders(run, "work", 3)
    if not unfinished:
        finished = {f"work/{step}" for version in published for step in version.manifest.work}
        since = _last_finish(run, published)
        for name, files in folders.items():
            if name.startswith("work/") and max(file.modified for file in files) >= since and name not in finished:
                needed.add(name)
    sizes = {name: sum(file.size for file in files) for name, files in folders.items() if name not in needed}
    return Pruning([version.number for version in present[:-keep]], sizes)


def _folders(run: Run, top: str, depth: int) -> dict[str, list[Entry]]:
    folders = defaultdict(list)
    for file in (run.folder / top).files():
        if len(parts := file.location.relative_to(run.folder).split("/")) > depth:
            folders["/".join(parts[:depth])].append(file)
    return folders


def _last_finish(run: Run, published: list[Version]) -> float:
    """When a learning command last published, by the store's own clock."""
    learnt = {f"{version.number:06}.json" for version in published if not version.manifest.restored}
    return max(
        (file.modified for file in (run.folder / "manifests").files() if file.location.name in learnt), default=0
    )


def _remove(folder: Location) -> None:
    """The files that mark a step as done go first, so that no job trusts a step that is half removed."""
    for child in folder.children():
        if child.name.startswith("_") and child.stat():
            child.delete()
    folder.delete_folder()
