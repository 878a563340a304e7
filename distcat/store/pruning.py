"""Removing old versions, and all the text that no kept version has."""

import re
from dataclasses import dataclass

from distcat.arguments import checked
from distcat.errors import DistcatError, NoRunError, UserError
from distcat.store.leases import is_leased, lease
from distcat.store.run import INDUCED, MARKER, REPORT, Run, RunPath, Version
from distcat.store.summaries import read_summaries
from distcat.store.work import Step


@dataclass(frozen=True)
class Pruning:
    """What a pruning removes."""

    versions: list[int]
    folders: dict[str, int]  # the path of a folder or file in the run folder -> bytes

    @property
    def size(self) -> int:
        return sum(self.folders.values())


@checked
def prune(run: RunPath, keep: int = 3, *, unfinished: bool = False, dry_run: bool = False) -> Pruning:
    """Remove all but the newest `keep` versions, and the work, summaries and report that these do not use.

    The work of a run that stopped or crashed stays while that run can be resumed, unless `unfinished`.
    """
    if keep < 1:
        raise UserError(f"--keep must be 1 or more, not {keep}")
    if (opened := Run(run)).folder.stat() or not (opened.folder / MARKER).stat():
        raise NoRunError(f"{opened.folder} is not a run folder")
    if opened.column():
        runs = (run.folder for run in opened.members() if (run.folder / MARKER).stat())
        each = {own.name: prune(own, keep, unfinished=unfinished, dry_run=dry_run) for own in runs}
        sizes = {f"{name}/{path}": size for name, own in each.items() for path, size in own.folders.items()}
        return Pruning(sorted({number for own in each.values() for number in own.versions}), sizes)
    pruning = _plan(opened, keep, unfinished) if dry_run else _remove(opened, keep, unfinished)
    if induced := opened.induced():
        within = prune(induced.folder, keep, unfinished=unfinished, dry_run=dry_run).folders
        pruning.folders.update({f"{INDUCED}/{path}": size for path, size in within.items()})
    return pruning


def _remove(opened: Run, keep: int, unfinished: bool) -> Pruning:
    with lease(opened.leases, "prune"):
        if is_leased(opened.leases, "job"):
            raise DistcatError(f"a job is running in {opened.folder}; prune when it has finished")
        pruning = _plan(opened, keep, unfinished)
        for number in pruning.versions:  # first, so that no reader meets half a version
            opened.tombstone(number).write_json({"version": number})
        for path in (opened.folder / name for name in pruning.folders):
            path.delete() if path.name.endswith((".json", ".html")) else Step(path).remove()
    return pruning


def _plan(run: Run, keep: int, unfinished: bool) -> Pruning:
    published = run.versions()
    present = [version for version in published if not version.is_pruned]
    if newest := run.newest():
        newest.verify()  # if it is damaged, the older ones are needed
    kept = {version.manifest.folder for version in present[-keep:]}
    same_models = {version.number for version in published if version.manifest.folder in kept}
    needed = kept | {f"work/{step}" for version in present[-keep:] for step in version.manifest.work}

    folders = [*(run.folder / "versions").children()]
    folders += (step for kind in run.work.folder.children() for step in kind.children())
    files = {folder.relative_to(run.folder): folder.files() for folder in folders}
    summaries, since = read_summaries(run), _last_finish(run, published)
    listed = {f"work/{step}" for summary in summaries.values() for step in summary.work or ()}
    listed |= {f"work/{step}" for version in published for step in version.manifest.work}
    for place, (entry, summary) in enumerate(summaries.items()):
        later = list(summaries.values())[place + 1 :]
        files[name := entry.location.relative_to(run.folder)] = [entry]
        if not unfinished and entry.modified >= since and summary.can_resume(later):
            needed |= {name, *(f"work/{step}" for step in summary.work or ())}
            if summary.work is None:  # it was killed, so its work is whatever no other run accounts for
                recent = (name for name, own in files.items() if any(file.modified >= since for file in own))
                needed |= {name for name in recent if name.startswith("work/")} - listed
        elif summary.outcome == "published":
            needed |= {name} if summary.version in same_models else set()
        elif not later and not unfinished:
            needed.add(name)
    if report := (run.folder / REPORT).stat():  # it quotes the corpus
        described = re.search(rb"\n +version (\d+)[, ]", report.location.read())
        files |= {REPORT: [report]} if described and int(described[1]) not in same_models else {}
    sizes = {name: sum(file.size for file in own) for name, own in files.items() if name not in needed}
    return Pruning([version.number for version in present[:-keep]], sizes)


def _last_finish(run: Run, published: list[Version]) -> float:
    """When a learning command last published, by the store's own clock."""
    learnt = {f"{version.number:06}.json" for version in published if not version.manifest.restored}
    return max(
        (file.modified for file in (run.folder / "manifests").files() if file.location.name in learnt), default=0
    )
