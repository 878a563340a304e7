"""The warning that a model does not know the text that it tagged."""

from distcat.progress import warn

_FEW_TOKENS = 10


def warn_if_mostly_unseen(unseen: int, tokens: int) -> None:
    if tokens >= _FEW_TOKENS and 2 * unseen > tokens:
        warn(
            f"{unseen / tokens:.0%} of the {tokens:,} tokens are unseen words, whose categories are guesses."
            " The text may differ from the corpus in language or in how it is split."
        )
