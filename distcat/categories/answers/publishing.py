"""Answers enter a version's lexicon.parquet when it is learnt, or on request."""

from collections.abc import Callable

from distcat.categories.answers.overlay import Overlay, log_of, overlay_of
from distcat.categories.answers.tables import write_lexicon
from distcat.categories.stored import CategoryFacts
from distcat.job.job import Job
from distcat.progress import notice
from distcat.store.leases import lease
from distcat.store.ledger import Ledger
from distcat.store.location import Location
from distcat.store.run import LEDGER, LEXICON, Run


def with_answers(job: Job, write: Callable[[Location], None], facts: CategoryFacts) -> Callable[[Location], None]:
    """`write`, and then the lexicon once more if there are answers to put in it, or `facts` says that it has some."""

    def write_and_teach(folder: Location) -> None:
        write(folder)
        if not ((records := log_of(job.run).records()) or facts.names or facts.answers):
            return
        if (overlay := Overlay(job.unpublished(folder, facts), records)).identity or facts.answers:
            write_lexicon(overlay, folder / LEXICON, is_for_a_version=True)
            facts.answers = overlay.identity

    return write_and_teach


def publish(run: Run) -> int:
    """The newest version again, with the answers as they are now. Returns the number of the version that has them."""
    with lease(run.leases, "job"):
        if (overlay := overlay_of(old := run.version(kind="categories"))).is_published:
            notice(f"Nothing to do: the lexicon of version {old.number} has these answers.")
            return old.number
        old.verify()

        def write(folder: Location) -> None:
            for name in old.manifest.files.keys() - {LEXICON}:
                (folder / name).write(old.verified(name).read())
            write_lexicon(overlay, folder / LEXICON, is_for_a_version=True)

        (folder, files), ledger = run.stage(write), Ledger.of(run.folder, old.number)
        facts = old.manifest.facts | {"answers": overlay.identity, "drift": None}
        new = run.commit(old.number, **old.manifest.model_dump() | {"folder": folder, "files": files, "facts": facts})
        if ledger:  # or the next run would not know that a rollback stands
            (run.folder / LEDGER).write_json(ledger.model_dump() | {"version": new.number})
    notice(f"Published version {new.number}, with the same model and the answers, in {run.folder}.")
    return new.number
