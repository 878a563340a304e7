"""What the formats of field linguists share: utterances on tiers, of which the user may choose."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.io.blocks import Records, block_of, in_batches, lone_column
from distcat.io.pieces import Reading
from distcat.text.sentences import STRING, Sentences
from distcat.text.settings import TextSettings

_MOST_LISTED = 30


class Utterance(NamedTuple):
    line: int
    tier: str
    text: str | list[str]  # raw, or its words


def is_chosen(tier: str, patterns: Iterable[str]) -> bool:
    return any(tier == pattern or fnmatchcase(tier, pattern) for pattern in patterns)


def choice_of(samples: Mapping[str, str]) -> str:
    """The end of a message that offers these tiers, each with some of its text."""
    listed = [f"{tier} ({' '.join(text[:100].split())[:30]!r})" for tier, text in samples.items()]
    rest = f" and {len(listed) - _MOST_LISTED:,} more" * (len(listed) > _MOST_LISTED)
    return f"choose with --tier from {', '.join(listed[:_MOST_LISTED])}{rest}"


def reject_file(reading: Reading, wanted: Sequence[str], samples: Mapping[str, str]) -> None:
    """For a file with nothing on the wanted tiers. It counts as a bad row, since a folder may have a few such."""
    if samples:
        reading.reject(1, f"there is no text on the tier {' or '.join(wanted)}; {choice_of(samples)}")


def _records(
    utterances: Iterable[Utterance], reading: Reading, columns: Sequence[str | None], keep_all: bool
) -> Iterator[Records]:
    for is_raw, alike in groupby(utterances, lambda one: isinstance(one.text, str)):
        lines, tiers, texts = zip(*alike, strict=True)
        column = pa.array(texts, STRING if is_raw else pa.large_list(STRING))
        yield lone_column(reading, columns, column, np.array(lines), keep_all, tier=pa.array(tiers, STRING))


def sentences_of(utterances: Iterable[Utterance], reading: Reading, settings: TextSettings) -> Sentences:
    """One for each, as the readers give them."""
    blocks = (block_of(own, reading, settings, None, True) for own in _records(utterances, reading, [None], False))
    return Sentences.join([block.sentences for block in blocks] or [Sentences.of([])])


def tier_records(
    read: Callable[[Reading], Iterable[Utterance]], reading: Reading, columns: Sequence[str | None], keep_all: bool
) -> Iterator[Records]:
    for batch in in_batches(read(reading), lambda one: len(one.text) * (1 if isinstance(one.text, str) else 6)):
        reading.sentences += len(batch)
        yield from _records(batch, reading, columns, keep_all)
