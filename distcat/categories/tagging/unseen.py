"""Warnings that the text which a model tagged is unlike its corpus."""

from typing import cast

from distcat.progress import warn
from distcat.store.run import Version
from distcat.text.characters import pattern
from distcat.text.sentences import Sentences, some_of

_FEW_TOKENS = 10
_GLANCE = 2000  # tokens
_warned: set[str] = set()  # the versions' folders


def warn_if_mostly_unseen(unseen: int, tokens: int) -> None:
    if tokens >= _FEW_TOKENS and 2 * unseen > tokens:
        warn(
            f"{unseen / tokens:.0%} of the {tokens:,} tokens are unseen words, whose categories are guesses."
            " The text may differ from the corpus in language or in how it is split."
        )


def prose_warning(version: Version, sentences: Sentences) -> str | None:
    """Of raw text that was split as the corpus was, if that is at its spaces only because the corpus came tokenised."""
    manifest = version.manifest
    if (manifest.settings["text"]["tokenizer"], cast(dict[str, str], manifest.facts["text"])["tokenizer"]) != (
        "auto",
        "whitespace",
    ):
        return None
    tokens = " ".join(some_of(sentences.words, sentences.ids[:_GLANCE]))
    attached = pattern(r"(?<!\S)\S*?(?:[\p{L}\p{M}]{2}[,.;:!?](?!\S)|\p{L}[，。])").findall(tokens)
    set_off = pattern(r"(?<!\S)[,.;:!?，。।](?!\S)").findall(tokens)
    if len(attached) <= max(4 * len(set_off), tokens.count(" ") / 50):
        return None
    return (
        f"Punctuation stays on words such as {attached[0]!r:.40}, since the model's corpus was already tokenised."
        " For ordinary prose, add --tokenizer unicode."
    )


def warn_if_prose(version: Version, sentences: Sentences, once: bool = False) -> None:
    """`once` is for calls that may be made in a loop."""
    if not (once and version.manifest.folder in _warned) and (warning := prose_warning(version, sentences)):
        _warned.add(version.manifest.folder)
        warn(warning)
