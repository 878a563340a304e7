"""The guard against a rerun that changes too much."""

from collections.abc import Callable

from distcat.categories.lexicon.difference import Difference, compare
from distcat.errors import UserError, several
from distcat.job.job import Job
from distcat.progress import notice
from distcat.store.location import Location
from distcat.store.run import LEXICON, Facts

# Even under a tight limit, an ordinary night may lose this percentage of tokens, or bring this one of new words.
_MAY_GO, _MAY_COME = 25, 50
_FEW_TOKENS = 2000


def checking_drift(
    job: Job, write: Callable[[Location], None], facts: Facts, limit: float | None, known: Difference | None = None
) -> Callable[[Location], None]:
    """`write`, then a comparison with the parent, unless it is `known`. That adds to the facts, or refuses them."""

    def write_and_check(folder: Location) -> None:
        write(folder)
        if not job.parent:
            return
        change = known or compare(job.parent.verified(LEXICON), folder / LEXICON, examples=0)
        facts.drift = job.summary.drift = round(change.drift, 3)
        notice(f"{several(change.new_words, 'new word')}; {change.drift:.1f}% of tokens changed category.")
        if limit is not None and not job.force and (problem := _excess(change, limit)):
            folder.delete_folder()
            raise UserError(f"{problem}; --force publishes anyway")

    return write_and_check


def _excess(change: Difference, limit: float) -> str | None:
    """Drift sees only the words that both versions have, so it would miss another corpus."""
    gone = 100 * (1 - change.kept_tokens / change.old_tokens)
    added = change.new_tokens + change.shared_tokens - change.kept_tokens
    come = 100 * change.new_tokens / max(added, _FEW_TOKENS)
    if gone > max(limit, _MAY_GO):
        return f"{gone:.0f}% of the last version's tokens are gone, which is too much drift"
    if come > max(limit, _MAY_COME):
        return f"{come:.0f}% of the added tokens are of new words, which is too much drift"
    return f"a drift of {change.drift:.2f}% is over the limit of {limit:g}%" if change.drift > limit else None
