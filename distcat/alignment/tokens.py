"""The tokens of a bitext. Links count them, so they are split further only on request."""

import re
from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from distcat.alignment.bitext import (
    SEPARATOR,
    SIDES,
    Bitext,
    TokenPair,
    find_parallel,
    paired,
    read_bitext,
    read_parallel,
    read_token_pairs,
    within_limits,
)
from distcat.alignment.settings import BitextSettings, BitextTokenizer
from distcat.arrays import Ints
from distcat.errors import UserError
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import readings_of, report_skipped
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.io.streams import batched, text_array
from distcat.job.migration import warn_of_new_formats
from distcat.store.run import Version
from distcat.text.forms import without_byte_order_marks
from distcat.text.judging import plainly_raw
from distcat.text.sentences import Sentences, split_on_spaces
from distcat.text.settings import TextSettings
from distcat.text.words import split_words

_JUDGED_PAIRS = 500
_SPLITTING = ("unicode", "spaced")
_BETWEEN_SIDES = re.compile(rf"(?<!\S){re.escape(SEPARATOR)}(?!\S)")

Pair = TokenPair | tuple[str, str] | str


def stored_tokenizer(version: Version) -> BitextTokenizer | None:
    """None for release 0.2, which took any text for tokenised."""
    text = BitextSettings.model_validate(version.manifest.facts["text"])
    return text.tokenizer if "tokenizer" in text.model_fields_set else None


def raw_side(block: Bitext) -> str | None:
    """What shows that these pairs were never tokenised."""
    for name, side in zip(SIDES, block, strict=True):
        first = side.take(np.flatnonzero(side.lengths)[:_JUDGED_PAIRS])
        if sign := plainly_raw(list(map(" ".join, first.to_lists()))):
            return f"its {name} side {sign}"
    return None


def tokenised(
    blocks: Iterable[Bitext], reading: Reading, tokenizer: BitextTokenizer, done: int = 0
) -> Iterator[Bitext]:
    """`done` lines come before the blocks."""
    for block in blocks:
        lines = np.arange(len(block[0])) + done + 1
        done += len(lines)
        yield with_tokens(block, lines, reading, tokenizer)


def with_tokens(block: Bitext, lines: Ints, reading: Reading, tokenizer: BitextTokenizer) -> Bitext:
    """A file is judged by its first pairs."""
    if tokenizer == "auto" and len(lines) and not (reading.tokenizers or reading.piece.start):
        if sign := raw_side(block):
            raise UserError(
                f"{reading.piece.source.label}: the bitext is not tokenised, as {sign}. Links count tokens, so "
                "tokenise it first, have it split with --tokenizer unicode, or keep it as it is with "
                "--tokenizer whitespace"
            )
        reading.tokenizers.add("whitespace")
    if tokenizer not in _SPLITTING:
        return block
    return paired(*(within_limits(_split(side, tokenizer), lines, reading.reject) for side in block))


def _split(spaced: Sentences, tokenizer: BitextTokenizer) -> Sentences:
    return split_words(spaced, TextSettings(tokenizer=tokenizer))[0] if tokenizer in _SPLITTING else spaced


def read_pairs(pairs: Iterable[Pair], tokenizer: BitextTokenizer, batch_size: int = 20_000) -> Iterator[Bitext]:
    """A caller's. Raw text is split, and tokens are kept as they are."""

    def as_tokens(batch: list[object]) -> list[object]:
        sides = [tuple(_BETWEEN_SIDES.split(pair)) if isinstance(pair, str) else pair for pair in batch]
        # A list of two strings is more likely the tokens of one side.
        raw = {row: pair for row, pair in enumerate(sides) if isinstance(pair, tuple) and _are_two_texts(pair)}
        if raw:
            texts = without_byte_order_marks(text_array([text for pair in raw.values() for text in pair]))
            lists = _split(split_on_spaces(texts), tokenizer).to_lists()
            for row, *pair in zip(raw, lists[::2], lists[1::2], strict=True):
                batch[row] = pair
        return batch

    found = (pair for batch in batched(pairs, batch_size) for pair in as_tokens(list(batch)))
    expected = f"two lists of tokens, a tuple of two texts, or one text with {SEPARATOR} between its sides"
    return read_token_pairs(cast(Iterable[TokenPair], found), batch_size, expected)


def _are_two_texts(pair: tuple[object, ...]) -> bool:
    return len(pair) == 2 and isinstance(pair[0], str) and isinstance(pair[1], str)


def open_bitext(
    bitext: PathLike,
    target: PathLike | None,
    settings: InputSettings,
    tokenizer: BitextTokenizer = "whitespace",
    model: Version | None = None,
) -> Iterator[Bitext]:
    files = find_sources([bitext], settings) if target is None else find_parallel(bitext, target, settings)
    warn_of_new_formats(model, files, settings)
    if target is None:
        return (block for one in readings_of(files, settings) for block in tokenised(read_bitext(one), one, tokenizer))

    def blocks(reading: Reading) -> Iterator[Bitext]:
        sides = [Reading(Piece(file), settings) for file in files]
        yield from tokenised(read_parallel(sides), reading, tokenizer)
        for one in (*sides, reading):
            report_skipped(one)

    return blocks(Reading(Piece(files[0]), settings))
