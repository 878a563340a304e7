"""Gathering what the report shows."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distcat.alignment.aligner import Aligner
from distcat.alignment.bitext import Bitext
from distcat.alignment.dictionary.entries import LIKELY, Dictionary
from distcat.alignment.dictionary.examples import Example, aligned, training_blocks
from distcat.alignment.gold import GoldLine, read_gold
from distcat.alignment.score import score_lines
from distcat.arrays import Floats, Ints
from distcat.io.settings import ReadingSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.pages.rendering import direction, page, shown
from distcat.settings import Overrides, load_settings
from distcat.store.run import Version
from distcat.text.sentences import BY_FREQUENCY, Sentences

_SHARDS, _SAMPLE = 4, 2000
_TYPICAL, _LOWEST, _LABELLED = 9, 6, 6
_READABLE = (6, 20)  # tokens on a pair's longer side
_BINS = 20
_SEARCHABLE = 20_000


class Drawing(NamedTuple):
    pair: Example
    score: float
    gold: GoldLine | None = None


def render(version: Version, gold: PathLike | None, settings: Overrides) -> str:
    aligner = Aligner(version)
    sample, lines = _sample(aligner)
    scores, lengths = aligner.score_block(sample), np.maximum(sample[0].lengths, sample[1].lengths)

    def drawn(rows: Ints) -> list[Drawing]:
        pairs = zip(aligned(aligner, sample, rows, 0), lines[rows].tolist(), scores[rows].tolist(), strict=True)
        return [Drawing(pair | {"line": line}, score) for pair, line, score in pairs]

    lowest = _readable(lengths, _TYPICAL + _LOWEST)
    lowest = lowest[np.argsort(scores[lowest], kind="stable")]
    entries, likely = _commonest(Dictionary.of(version))
    flows = [direction(side.tokens()[:1000].to_pylist()) for side in sample]
    return page(
        "alignment/report/page.html",
        ["alignment/report/page.js"],
        title=version.run.folder.name,
        manifest=version.manifest,
        flows=flows,
        typical=drawn(_spread(lowest[len(lowest) // 5 :][::-1], _TYPICAL)),
        lowest=drawn(lowest[:_LOWEST]),
        sampled=len(scores),
        last_line=int(lines[-1]),
        bins=_histogram(scores),
        likely=likely,
        least=LIKELY,
        labelled=gold and _labelled(aligner, gold, settings),
        data=[
            [shown(row["word"]), shown(row["translation"]), round(row["confidence"], 2), round(row["count"], 1)]
            for row in entries.to_pylist()
        ],
    )


def _sample(aligner: Aligner) -> tuple[Bitext, Ints]:
    """Pairs from all over the first shards that have any, and their lines."""
    parts, lines = [], []
    for before, block in islice((one for one in training_blocks(aligner) if len(one[1][0].ids)), _SHARDS):
        rows = _spread(np.flatnonzero(block[0].lengths), _SAMPLE)
        parts.append([side.take(rows).compacted() for side in block])
        lines.append(before + rows + 1)
    rows = _spread(np.arange(sum(map(len, lines))), _SAMPLE)
    source, target = (Sentences.join(sides).take(rows).compacted() for sides in zip(*parts, strict=True))
    return (source, target), np.concatenate(lines)[rows]


def _spread(rows: Ints, most: int) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _readable(lengths: Ints, least: int) -> Ints:
    """The pairs of a length that is good to draw; if they are too few, the nearest to it."""
    excess = np.abs(lengths - np.clip(lengths, *_READABLE))
    return np.sort(np.argsort(excess, kind="stable")[: max(np.count_nonzero(excess == 0), least)])


def _histogram(scores: Floats) -> list[int]:
    return np.bincount(np.minimum((scores * _BINS).astype(int), _BINS - 1), minlength=_BINS).tolist()


def _commonest(dictionary: Dictionary) -> tuple[pa.Table, int]:
    """The likely entries with the most links, and how many are likely in all."""
    kept, total = list[pa.Table](), 0
    for rows in dictionary.parts(LIKELY):
        kept, total = [pa.concat_tables([*kept, rows]).sort_by(BY_FREQUENCY)[:_SEARCHABLE]], total + len(rows)
    return kept[0] if kept else pa.table({}), total


def _labelled(aligner: Aligner, gold: PathLike, settings: Overrides) -> dict[str, Any]:
    reading = load_settings(ReadingSettings, None, settings).input
    lines, first = read_gold(find_sources([gold], reading), reading, None)
    scores = score_lines(aligner, aligner.read(None, None, reading), lines, first, "posterior")
    _, block = next(training_blocks(aligner))
    rows = np.flatnonzero([bool(line.possible) for line in lines[: len(block[0])]])
    rows = rows[_spread(_readable(np.maximum(block[0].lengths, block[1].lengths)[rows], _LABELLED), _LABELLED)]
    own = aligner.score_block((block[0].take(rows).compacted(), block[1].take(rows).compacted())).tolist()
    pairs = zip(aligned(aligner, block, rows, 0), own, strict=True)
    return scores | {"drawings": [Drawing(pair, score, lines[pair["line"] - 1]) for pair, score in pairs]}
