"""Warnings that the text which a model tagged is unlike its corpus."""

import pyarrow.compute as pc

from distcat.progress import warn
from distcat.store.run import Version
from distcat.text.sentences import Sentences, numbers

_FEW_TOKENS = 10
_GLANCE = 2000  # tokens


def warn_if_mostly_unseen(unseen: int, tokens: int) -> None:
    if tokens >= _FEW_TOKENS and 2 * unseen > tokens:
        warn(
            f"{unseen / tokens:.0%} of the {tokens:,} tokens are unseen words, whose categories are guesses."
            " The text may differ from the corpus in language or in how it is split."
        )


def warn_if_prose(version: Version, sentences: Sentences) -> None:
    """Of text that was split at its spaces only because the corpus came tokenised."""
    if version.manifest.settings["text"]["tokenizer"] != "auto":
        return
    tokens = sentences.words.take(sentences.ids[:_GLANCE])
    attached = tokens.filter(pc.match_substring_regex(tokens, r"[\pL\pM]{2}[,.;:!?]$|\pL[，。]"))
    set_off = numbers(pc.match_substring_regex(tokens, r"^[,.;:!?，。।]$")).sum()
    if len(attached) > max(4 * set_off, len(tokens) / 50):
        warn(
            f"Punctuation stays on words such as {attached[0].as_py()!r:.40}, since the model's corpus was already"
            " tokenised. For ordinary prose, add --tokenizer unicode."
        )
