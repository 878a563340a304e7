"""An aligner's error rate, precision and recall against sure and possible links."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from distcat.alignment.aligner import Aligner
from distcat.alignment.model.links import MODES
from distcat.errors import BadRowError, UserError
from distcat.io.decoding import whole_lines
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.settings import check_choice

_LINK = re.compile(r"([0-9]{1,9})([-?pP])([0-9]{1,9})")


class GoldLine(NamedTuple):
    label: str
    number: int
    sure: set[tuple[int, int]]
    possible: set[tuple[int, int]]  # the sure ones too


def read_gold(sources: list[Source], settings: InputSettings) -> list[GoldLine]:
    """A blank line is a sentence pair without links, except at the very end."""
    lines = [line for source in sources for line in _gold_lines(source, settings)]
    while lines and not lines[-1].possible:
        lines.pop()
    if not any(line.sure for line in lines):
        raise UserError(f"{sources[0].label} has no sure links (i-j)")
    return lines


def _gold_lines(source: Source, settings: InputSettings) -> Iterator[GoldLine]:
    for chunk in whole_lines(Reading(Piece(source), InputSettings(encoding=settings.encoding))):
        for number, text in enumerate(chunk.lines().to_pylist(), chunk.first_line):
            line = GoldLine(source.label, number, set(), set())
            for token in text.split():
                if not (found := _LINK.fullmatch(token)):
                    raise BadRowError(
                        source.label, number, f"{token[:40]!r} is neither a sure link i-j nor a possible i?j"
                    )
                line.possible.add(link := (int(found[1]), int(found[3])))
                if found[2] == "-":
                    line.sure.add(link)
            yield line


def score_links(found: list[list[tuple[int, int]]], gold: list[GoldLine]) -> dict[str, Any]:
    """The measures of Och and Ney, over all the sentence pairs together."""
    proposed, wanted = sum(map(len, found)), sum(len(line.sure) for line in gold)
    sure = sum(len(line.sure.intersection(links)) for links, line in zip(found, gold, strict=True))
    possible = sum(len(line.possible.intersection(links)) for links, line in zip(found, gold, strict=True))
    return {
        "aer": 100 - 100 * (sure + possible) / (proposed + wanted),
        "precision": 100 * possible / max(proposed, 1),
        "recall": 100 * sure / wanted,
        "sentences": len(gold),
    }


def score(
    aligner: Aligner,
    gold: list[Source],
    reading: InputSettings,
    text: PathLike | None = None,
    target: PathLike | None = None,
    links: str = "posterior",
) -> dict[str, Any]:
    """The gold labels the first lines of `text` (and `target`, if they are parallel files), or of the training text."""
    check_choice("--links", links, MODES)
    lines = read_gold(gold, reading)
    found: list[list[tuple[int, int]]] = []
    for block in aligner.read(text, target, reading):
        labelled = lines[len(found) : len(found) + len(block[0])]
        source_side, target_side = (side.take(np.arange(len(labelled))).compacted() for side in block)
        for line, sources, targets in zip(labelled, source_side.lengths, target_side.lengths, strict=True):
            if outside := sorted((i, j) for i, j in line.possible if i >= sources or j >= targets):
                pair = f"its pair of {sources} and {targets} words; links count from 0, source first"
                raise BadRowError(line.label, line.number, "link {}-{} lies outside {}".format(*outside[0], pair))
        found += aligner.align_block((source_side, target_side), links).to_lists()
        if len(found) == len(lines):
            return score_links(found, lines)
    raise UserError(f"{gold[0].label} has {len(lines):,} lines, but the bitext has only {len(found):,}")
