"""The report of a parser."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.any_model import evaluate
from distcat.errors import DamagedFileError
from distcat.io.source import PathLike
from distcat.pages.rendering import direction, page
from distcat.parsing.lexicon.arcs import summed
from distcat.parsing.lexicon.order import PLACES
from distcat.parsing.pages.drawing import Drawing, drawn
from distcat.parsing.parser import Parser
from distcat.settings import Overrides
from distcat.store.archive import held
from distcat.store.run import ARCS, Version
from distcat.store.tables import read_table
from distcat.text.shards import read_shard
from distcat.text.strings import hash_sentences

_TREES, _BEST_LENGTHS = 12, (6, 16)
_KINDS_OF_ARC, _EXAMPLES = 40, 5


def report_page(version: Version, gold: PathLike | None, settings: Overrides) -> str:
    parser, is_described = Parser(held(version)), ARCS in version.manifest.files
    drawings = _drawings(parser)
    return page(
        "parsing/pages/report.html",
        [],
        title=version.run.folder.name,
        manifest=version.manifest,
        order=order_rows(parser) if is_described else [],
        drawings=drawings,
        flow=direction(word.text for drawing in drawings for word in drawing.words),
        relations=_relations(read_table(version.verified(ARCS))) if is_described else [],
        scores=evaluate(parser, gold, settings=settings) if gold else {},
    )


def order_rows(parser: Parser) -> list[dict[str, object]]:
    return [{**row, "place": PLACES[row["order"]]} for row in parser.word_order()]


def _drawings(parser: Parser) -> list[Drawing]:
    """Sentences of the first shard, if it is still there, of a length that fits the page."""
    for path in parser.version.facts.shards[:1]:
        with suppress(DamagedFileError):
            columns = read_shard(parser.version.run.folder / path)
            words, (least, most) = columns["words"], _BEST_LENGTHS
            hashes, rows = np.unique(hash_sentences(words), return_index=True)
            lengths = words.lengths[rows]
            rows = rows[np.lexsort((hashes, np.abs(lengths - lengths.clip(least, most))))]
            rows = rows[(words.lengths[rows] > 0) & (words.lengths[rows] <= 100)][:_TREES]
            given = (columns[name].take(rows).to_lists() for name in ("words", "tags") if name in columns)
            return list(map(drawn, parser.analyse_sentences(*given)))
    return []


def _relations(arcs: pa.Table) -> list[dict[str, Any]]:
    arcs, keys = arcs.filter(arcs["governor"].is_valid()), ["relation", "dependent_tag", "governor_tag"]
    rows: list[dict[str, Any]] = summed(arcs, keys)[:_KINDS_OF_ARC].to_pylist()
    for row in rows:
        own = arcs
        for key in keys:
            own = own.filter(pc.equal(own[key], row[key]))
        row["before"] = pc.sum(own["count"].filter(own["is_before"]), min_count=0).as_py()
        ends = (
            [arc["dependent"], arc["governor"]][:: 1 if arc["is_before"] else -1] for arc in own[:_EXAMPLES].to_pylist()
        )
        row["examples"] = list(map(" ".join, ends))
    return rows
