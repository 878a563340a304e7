"""Whether a run has anything to do. A dry run and a real one both ask here.

A request is a digest of the text, the settings that shape a model and any other input. Paths, guards and the way that
files are read are no part of it. A version answers its own request; a rollback also answers the one that it undid,
until a run asks another.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from distcat.errors import DamagedFileError
from distcat.io.settings import ReadingSettings
from distcat.job.guards import check_corpus, lost_rows
from distcat.job.migration import stored_other_inputs, stored_settings, stored_text
from distcat.job.sharding import Sharded
from distcat.progress import warn
from distcat.store.ledger import Ledger, damaged_work
from distcat.store.run import Version
from distcat.store.work import Step, digest

BY_CONTENT = "text:"  # release 0.2 knew a request by its files' paths and times


@dataclass(frozen=True)
class Decision:
    verdict: Literal["unchanged", "restore", "learn"]  # to restore is to redo the version's work, and keep its model
    corpus: Sharded | None  # None if the files' stamps settled it
    own: str | None  # the request of the version that will then be the newest
    asked: str
    stamps: str
    damaged: set[Step]
    may_amend: bool = False  # whether the parent's files and work are all sound, and no fresh start is due


def request_of(settings: ReadingSettings, text: int, other: str) -> str:
    # Without the defaults, so that a release with a new setting undoes no rollback.
    unshaping: Any = {"input": True, "max_drift": True, "induce": True, "symbols": {"table"}, "cluster": {"vectors"}}
    unshaping["words"] = {"list"}
    changed = settings.model_dump(mode="json", exclude=unshaping, exclude_defaults=True)
    return BY_CONTENT + digest(changed, text, other, *settings.insisted())


def decide(
    parent: Version | None,
    settings: ReadingSettings,
    other: str,
    steps: list[Step],
    read: Callable[[set[Step]], Sharded],
    anew: bool,
    force: bool,
) -> Decision:
    """`steps` are those of the shards. `read` gives the corpus, and reads again for the damaged steps it is given."""
    stamps = digest(settings, other, steps, *settings.insisted())
    ledger = Ledger.of(parent.run.folder, parent.number) if parent else None
    damaged = damaged_work(parent, ledger, force) if parent else set()
    can_stand = parent is not None and not anew and _is_whole(parent)
    if can_stand and ledger and ledger.stamps == stamps and not damaged:
        return Decision("unchanged", None, ledger.own, ledger.asked, stamps, damaged)
    corpus = read(damaged)
    asked = request_of(settings, corpus.digest, other)
    if parent and can_stand:
        own, undone = (ledger.own, ledger.asked) if ledger else _requests(parent, settings, corpus, other)
        has_more_bad = len(corpus.bad_rows) > parent.facts.bad_rows
        if asked == own and not (has_more_bad and lost_rows(corpus, parent)):  # all that came may have been bad
            return Decision("restore" if damaged else "unchanged", corpus, own, asked, stamps, damaged)
        if asked == undone != own:
            return Decision("unchanged", corpus, own, asked, stamps, damaged)
    check_corpus(corpus, parent, force, settings.input.where)
    return Decision("learn", corpus, asked, asked, stamps, damaged, can_stand and not damaged)


def _is_whole(version: Version) -> bool:
    """Learning again would undo a rollback, so a damaged one is refused."""
    try:
        version.verify()
    except DamagedFileError as error:
        if version.manifest.restored:
            raise
        warn(f"{error.url} is damaged, so the model must be learnt again.")
        return False
    return True


def _requests(
    version: Version, settings: ReadingSettings, corpus: Sharded, other: str
) -> tuple[str | None, str | None]:
    """The version's own, and the one that it undid. Those of release 0.2 are worked out from what it stored."""

    def migrated(old: Version, text: int | None, others: str | None) -> str | None:
        with suppress(ValidationError):
            if old.facts.tokens == corpus.tokens and text is not None and others is not None:
                return request_of(type(settings).model_validate(stored_settings(old)), text, others)
        return None

    own: str | None = version.manifest.requests[0]
    undone: str | None = version.manifest.requests[-1]
    if not version.manifest.requests[0].startswith(BY_CONTENT):
        own = migrated(version, stored_text(version, corpus), stored_other_inputs(version))
    if not version.manifest.requests[-1].startswith(BY_CONTENT):
        # Where pruning has left no more than its count of tokens, a rollback has the benefit of the doubt.
        learnt = version.run.last_learnt(version.number) or version
        known = stored_text(learnt, corpus) or corpus.digest, stored_other_inputs(learnt) or other
        undone = migrated(learnt, *known) if version.manifest.restored else None
    return own, undone
