"""Listing a run folder's versions, and rolling back."""

from contextlib import suppress
from typing import TypedDict, cast

from distcat.arguments import checked
from distcat.errors import DamagedFileError, DistcatError
from distcat.progress import notice
from distcat.store.leases import lease
from distcat.store.ledger import Ledger
from distcat.store.run import Run, RunPath, Version


class VersionRow(TypedDict):
    version: int
    kind: str
    created: str
    tokens: int
    words: int | None
    classes: int | None
    drift: float | None
    perplexity: float | None
    unigram_perplexity: float | None
    unseen: float | None
    restored: int | None
    topped_up: bool
    pruned: bool


@checked
def versions(run: RunPath) -> list[VersionRow]:
    """Every version ever published in a run folder, oldest first."""
    if (opened := Run(run)).folder.stat() or not opened.numbers():
        opened.version()  # says why there is none
    rows = (
        {"version": version.number, "kind": version.manifest.kind, "created": version.manifest.created}
        | {name: version.manifest.facts.get(name) for name in ("tokens", "words", "classes", "drift")}
        | {name: getattr(version.facts.quality, name, None) for name in ("perplexity", "unigram_perplexity", "unseen")}
        | {"restored": version.manifest.restored, "pruned": version.is_pruned}
        | {"topped_up": bool(version.manifest.facts.get("topped_up"))}
        for version in opened.versions()
    )
    return cast(list[VersionRow], list(rows))


def previous(version: Version) -> Version | None:
    """The last version before this one that has not been pruned."""
    run = version.run
    earlier = (number for number in reversed(run.numbers()) if number < version.number)
    return next((run.version(number) for number in earlier if not run.tombstone(number).stat()), None)


@checked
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
        ledger = Ledger.of(opened.folder, last)
        restored = opened.commit(
            last,
            **old.manifest.model_dump(include={"kind", "folder", "files", "settings", "work"}),
            facts={name: value for name, value in old.manifest.facts.items() if name != "drift"},
            requests=old.manifest.requests[:1] + ([ledger.asked] if ledger else (newest or old).manifest.requests[-1:]),
            restored=version,
        )
    if restored.manifest.folder != old.manifest.folder:
        raise DistcatError(f"another run published version {restored.number} first; roll back again")
    notice(f"Published version {restored.number}, a rollback to version {version}.")
    return restored.number
