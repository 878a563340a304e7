"""What the formats of field linguists share: utterances on tiers, of which the user may choose."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.io.blocks import Records, in_batches, lone_column, whole_sentences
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


def _runs(utterances: Iterable[Utterance]) -> Iterator[tuple[list[Utterance], pa.Array]]:
    for is_raw, alike in groupby(utterances, lambda one: isinstance(one.text, str)):
        run = list(alike)
        yield run, pa.array([one.text for one in run], STRING if is_raw else pa.large_list(STRING))


def sentences_of(utterances: Sequence[Utterance], settings: TextSettings) -> Sentences:
    """One for each, as the readers give them."""
    return Sentences.join([whole_sentences(texts, settings) for _, texts in _runs(utterances)] or [Sentences.of([])])


def tier_records(
    read: Callable[[Reading], Iterable[Utterance]], reading: Reading, columns: Sequence[str | None], keep_all: bool
) -> Iterator[Records]:
    for batch in in_batches(read(reading), lambda one: len(one.text) * (1 if isinstance(one.text, str) else 6)):
        reading.sentences += len(batch)
        for run, texts in _runs(batch):
            lines, tiers = np.array([one.line for one in run]), pa.array([one.tier for one in run], STRING)
            yield lone_column(reading, columns, texts, lines, keep_all, tier=tiers)
