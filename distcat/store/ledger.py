"""What the last run found: what it was asked, and the state of the version's work. Without it, checks take longer."""

from contextlib import suppress

from pydantic import BaseModel, ValidationError

from distcat.errors import DamagedFileError
from distcat.store.location import Entry, Location
from distcat.store.run import LEDGER, Version
from distcat.store.tables import open_table
from distcat.store.work import Step


class Ledger(BaseModel):
    version: int
    own: str | None  # the request that the version was learnt from
    asked: str  # the last run's; after a rollback it is another
    stamps: str  # a digest of that run's settings, and of its files' paths, sizes and stamps
    work: dict[str, str]  # the stamp of each file of the version's work

    @classmethod
    def of(cls, folder: Location, version: int) -> "Ledger | None":
        with suppress(FileNotFoundError, DamagedFileError, ValidationError):
            if (ledger := cls.model_validate((folder / LEDGER).read_json())).version == version:
                return ledger
        return None


def keep_ledger(version: Version, own: str | None, asked: str, stamps: str) -> None:
    work = {name: entry.stamp for name, entry in _work_files(version).items()}
    ledger = Ledger(version=version.number, own=own, asked=asked, stamps=stamps, work=work)
    (version.run.folder / LEDGER).write_json(ledger.model_dump())


def _work_files(version: Version) -> dict[str, Entry]:
    """Streams are stored again by each run, and checkpoints go when their training ends."""
    work, steps = version.run.work, {step for step in version.manifest.work if not step.startswith("streams/")}
    return {
        entry.location.relative_to(work.folder): entry
        for entry in work.folder.files()
        if (step := work.owner(entry.location)) and step.name in steps and "round-" not in entry.location.name
    }


def damaged_work(version: Version, ledger: Ledger | None, is_thorough: bool = False) -> set[Step]:
    """The steps with a file that is missing or fails its checksums. Only files that were written to are read whole."""
    work, files, known = version.run.work, _work_files(version), ledger.work if ledger else {}
    owners = {name: Step(work.folder / "/".join(name.split("/")[:2])) for name in (*files, *known)}
    # A tagger that is not trained stores nothing for that step.
    steps = {Step(work.folder / name) for name in version.manifest.work if not name.startswith(("streams", "training"))}
    damaged = steps - set(owners.values()) | {owners[name] for name in known.keys() - files.keys()}
    for name, entry in files.items():
        is_doubtful = is_thorough or entry.stamp != known.get(name)
        if is_doubtful and not _is_whole(entry.location, owners[name], is_thorough or name in known):
            damaged.add(owners[name])
    return damaged


def _is_whole(file: Location, step: Step, reads_pages: bool) -> bool:
    if not file.name.endswith(".parquet"):
        return file.name != "_done.json" or step.stored() is not None
    with suppress(DamagedFileError), open_table(file) as table:
        if reads_pages:
            table.scan_contents()
        return True
    return False
