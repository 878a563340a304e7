"""An aligner's error rate, precision and recall against sure and possible links."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from distcat.alignment.aligner import Aligner
from distcat.alignment.bitext import Bitext
from distcat.alignment.gold import GoldLine, read_gold
from distcat.alignment.model.links import MODES
from distcat.errors import BadRowError, UserError
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.settings import check_choice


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
    links_from: int | None = None,
) -> dict[str, Any]:
    """The gold labels the first lines of `text` (and `target`, if they are parallel files), or of the training text."""
    check_choice("--links", links, MODES)
    lines, first = read_gold(gold, reading, links_from)
    return score_lines(aligner, aligner.read(text, target, reading), lines, first, links)


def score_lines(
    aligner: Aligner, blocks: Iterable[Bitext], lines: list[GoldLine], first: int, links: str
) -> dict[str, Any]:
    found: list[list[tuple[int, int]]] = []
    for block in blocks:
        labelled = lines[len(found) : len(found) + len(block[0])]
        source_side, target_side = (side.take(np.arange(len(labelled))).compacted() for side in block)
        for line, sources, targets in zip(labelled, source_side.lengths, target_side.lengths, strict=True):
            if outside := sorted((i + first, j + first) for i, j in line.possible if i >= sources or j >= targets):
                pair = f"its pair of {sources} and {targets} words; links count from {first}, source first"
                raise BadRowError(line.label, line.number, "link {}-{} lies outside {}".format(*outside[0], pair))
        found += aligner.align_block((source_side, target_side), links).to_lists()
        if len(found) == len(lines):
            return score_links(found, lines)
    raise UserError(f"{lines[0].label} has {len(lines):,} lines, but the bitext has only {len(found):,}")
