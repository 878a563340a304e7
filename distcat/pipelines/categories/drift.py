"""The guard against a rerun that moves too many tokens."""

from collections.abc import Callable
from typing import Any

from distcat.errors import UserError
from distcat.lexicon.difference import compare
from distcat.pipelines.job import Job
from distcat.progress import notice
from distcat.store.location import Location
from distcat.store.run import LEXICON


def checking_drift(
    job: Job, write: Callable[[Location], None], facts: dict[str, Any], limit: float | None
) -> Callable[[Location], None]:
    """`write`, then a comparison with the parent that adds to the facts, and may refuse the version."""

    def write_and_check(folder: Location) -> None:
        write(folder)
        if not job.parent:
            return
        change = compare(job.parent.verified(LEXICON), folder / LEXICON, examples=0)
        facts["drift"] = job.summary["drift"] = round(change.drift, 3)
        notice(f"{change.new_words:,} new words; {change.drift:.1f}% of tokens changed category.")
        if limit is not None and change.drift > limit and not job.force:
            folder.delete_folder()
            raise UserError(f"a drift of {change.drift:.2f}% is over the limit of {limit:g}%; --force publishes anyway")

    return write_and_check
