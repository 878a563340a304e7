"""`parse --model --out`: a corpus's trees as a Parquet table."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.arrays import Int64s, rows_of
from distcat.categories.tagging.unseen import prose_warning
from distcat.engines.execution import Execution
from distcat.io.blocks import Records
from distcat.io.pieces import Reading
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.job.applying.annotator import Annotation, Annotator
from distcat.job.applying.columns import PLACES, token_columns
from distcat.job.applying.corpus import annotate_corpus
from distcat.job.by_column.choice import any_of
from distcat.job.by_column.models import Models
from distcat.parsing.model.trees import NO_HEAD
from distcat.parsing.parser import Parser
from distcat.parsing.printing import unknown_tags, warn_of_unknown_tags
from distcat.parsing.reading import Passage
from distcat.settings import Overrides
from distcat.store.run import RunPath
from distcat.text.sentences import STRING


@checked
def parse_corpus(
    parser: Parser | Models[Parser],
    paths: PathLike | Iterable[PathLike],
    out: RunPath,
    settings: Overrides = None,
    execution: Execution | None = None,
    drop_missing: bool = False,
) -> None:
    """Add the sentences and their trees to the table at `out`, as `tag_corpus` adds categories."""
    reading = any_of(parser).settings_with(settings).input
    annotate_corpus(parser, partial(_Parsing, settings), paths, out, reading, execution, drop_missing)


def annotating(parser: Parser, settings: Overrides) -> tuple[Annotator, InputSettings]:
    return _Parsing(settings, parser), parser.settings_with(settings).input


class _Parsing(Annotator):
    VERBS, COLUMNS = ("Parsing", "Parsed"), ("tokens", "tags", "heads", "relations", "chunks", *PLACES)
    model: Parser

    def __init__(self, settings: Overrides, parser: Parser) -> None:
        self.model, self._settings = parser, parser.settings_with(settings)
        self._reader = parser.reader(self._settings.text)

    def load(self) -> object:
        _ = self.model.grammar, self.model.chunker
        return self._settings.decode, self._settings.text, self._reader.checksums

    def check(self, sources: list[Source], settings: InputSettings) -> list[Source]:
        return self._reader.check(sources, settings)

    def text_columns(self, settings: InputSettings) -> Sequence[str | None]:
        return [settings.column, *[self._reader.column] * self._reader.needs_tags]

    def of_records(self, records: Records, reading: Reading) -> Annotation:
        return self._parse(*self._reader.of_records(records, reading), reading)

    def of_file(self, reading: Reading) -> Iterator[Annotation]:
        return (self._parse(block, np.arange(len(block.words)), reading) for block in self._reader.read(reading))

    def _parse(self, block: Passage, firsts: Int64s, reading: Reading) -> Annotation:
        """Heads count from the start of their row, whichever of its sentences they are in."""
        counts = unknown_tags(self._reader, self.model.grammar.inventory.tags, block, reading.piece.source)
        trees = self.model.trees(tagged := self._reader.tagged(block.words, block.tags), self._settings.decode)
        heads, offsets = trees.heads, block.words.offsets
        rows = np.append(offsets[firsts], offsets[-1])
        in_row = np.where(heads > 0, heads + offsets[rows_of(offsets)] - rows[rows_of(rows)], heads).astype(np.int32)
        values = {"tags": tagged.tags.tokens(), "heads": pa.array(in_row, mask=heads == NO_HEAD)}
        values |= {"relations": trees.relations, "chunks": self.model.chunks(tagged)}
        version, is_raw = self._reader.splits_as, block.texts is not None and block.texts.type == STRING
        warning = prose_warning(version, block.words) if version and is_raw else None
        return Annotation(token_columns(block.words, firsts, block.texts, values), *counts, block.texts, warning)

    def warn_if_unknown(self, unknown: int, tokens: int) -> None:
        warn_of_unknown_tags(unknown, tokens, "the input")
