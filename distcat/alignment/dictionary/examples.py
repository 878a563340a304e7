"""Sentence pairs of the training text, with their links."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

import numpy as np
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints
from distcat.errors import UserError
from distcat.io.settings import InputSettings
from distcat.text.sentences import Sentences, text

if TYPE_CHECKING:
    from distcat.alignment.aligner import Aligner
    from distcat.alignment.bitext import Bitext

_PAIRS_AT_ONCE = 200


class Example(TypedDict):
    """`line` counts the training text's pairs from 1. A link is (source position, target position), from 0."""

    line: int
    source: list[str]
    target: list[str]
    links: list[tuple[int, int]]


def training_blocks(aligner: "Aligner") -> Iterator[tuple[int, "Bitext"]]:
    """Each, after the number of pairs that come before it."""
    version, done = aligner.version, 0
    if version.run.folder.stat() or not (version.run.folder / version.facts.shards[0]).stat():
        raise UserError("the aligner's training text is not at hand: this needs its run folder, with the folder work")
    for block in aligner.read(None, None, InputSettings()):
        yield done, block
        done += len(block[0])


def aligned(aligner: "Aligner", block: "Bitext", rows: Ints, before: int) -> list[Example]:
    source, target = (side.take(rows).compacted() for side in block)
    links = aligner.align_block((source, target)).to_lists()
    parts = zip(rows.tolist(), source.to_lists(), target.to_lists(), links, strict=True)
    return [Example(line=before + row + 1, source=one, target=other, links=own) for row, one, other, own in parts]


def linked_words(example: Example, side: int, words: Sequence[str]) -> list[tuple[int, int]]:
    """The links of a word on that side; of two words, those between them."""
    tokens = example["source"], example["target"]
    ends = list(zip((side, 1 - side), words, strict=False))
    return [link for link in example["links"] if all(tokens[end][link[end]] == word for end, word in ends)]


def examples_of(aligner: "Aligner", words: list[str], sides: list[int], limit: int) -> list[Example]:
    """`words` are a word, and perhaps the one that it must be linked to. Reading stops when there are enough."""

    def candidates() -> Iterator[Example]:
        for before, block in training_blocks(aligner):
            has = [np.all([_has(block[side ^ place], word) for place, word in enumerate(words)], 0) for side in sides]
            rows = np.flatnonzero(np.any(has, 0))
            for start in range(0, len(rows), _PAIRS_AT_ONCE):
                yield from aligned(aligner, block, rows[start : start + _PAIRS_AT_ONCE], before)

    wanted = (one for one in candidates() if len(words) == 1 or any(linked_words(one, side, words) for side in sides))
    if not (found := list(islice(wanted, limit))) and len(words) == 1:
        where = "the bitext" if len(sides) == 2 else f"the bitext's {('source', 'target')[sides[0]]} side"
        raise UserError(f"{words[0]!r} is not in {where}")
    return found


def _has(sentences: Sentences, word: str) -> Bools:
    tokens = np.flatnonzero(sentences.ids == pc.index(sentences.words, text(word)).as_py())
    return np.bincount(np.searchsorted(sentences.offsets, tokens, "right") - 1, minlength=len(sentences)) > 0
