"""`segment --model --out`: a corpus's words as a Parquet table."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.arrays import Int64s
from distcat.engines.execution import Execution
from distcat.io.blocks import Records
from distcat.io.decoding import through_last_line
from distcat.io.formats.text import plain_text
from distcat.io.pieces import Reading
from distcat.io.readers import unchecked_block
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.io.source import PathLike
from distcat.job.applying.annotator import Annotation, Annotator
from distcat.job.applying.columns import PLACES, token_columns
from distcat.job.applying.corpus import annotate_corpus
from distcat.job.by_column.models import Models
from distcat.segmentation.morphs.corpus import MorphAnnotator
from distcat.segmentation.morphs.morphology import Morphology
from distcat.segmentation.segmenter import Segmenter
from distcat.segmentation.symbols import AT_SPACES, Passage, passage_of, read_passages
from distcat.settings import Overrides, load_settings
from distcat.store.run import RunPath
from distcat.text.sentences import Sentences, grouped


@checked
def segment_corpus(
    segmenter: Segmenter | Morphology | Models[Segmenter | Morphology],
    paths: PathLike | Iterable[PathLike],
    out: RunPath,
    settings: Overrides = None,
    execution: Execution | None = None,
    drop_missing: bool = False,
) -> None:
    """Add the text and its words, or its morphs, to the table at `out`, as `tag_corpus` adds categories."""
    reading = load_settings(ReadingSettings, None, settings).input
    annotate_corpus(segmenter, _annotator, paths, out, reading, execution, drop_missing)


def annotating(segmenter: Segmenter, settings: Overrides) -> tuple[Annotator, InputSettings]:
    return _Segmenting(segmenter), load_settings(ReadingSettings, None, settings).input


def _annotator(model: Segmenter | Morphology) -> Annotator:
    return MorphAnnotator(model) if isinstance(model, Morphology) else _Segmenting(model)


class _Segmenting(Annotator):
    VERBS, COLUMNS = ("Segmenting", "Segmented"), ("tokens", *PLACES)
    model: Segmenter

    def __init__(self, segmenter: Segmenter) -> None:
        self.model = segmenter

    def load(self) -> object:
        self.model("")
        return None

    def of_records(self, records: Records, reading: Reading) -> Annotation:
        block = unchecked_block(records, reading, AT_SPACES)
        return self._segment(passage_of(block), reading, records.texts[0], block.firsts)

    def of_file(self, reading: Reading) -> Iterator[Annotation]:
        if reading.piece.source.format != "text":
            yield from (self._segment(passage, reading, None) for passage in read_passages(reading))
            return
        for chunk in plain_text(reading, through_last_line):
            texts = chunk.lines()
            yield self._segment(Passage(chunk.text, np.arange(len(texts) + 1) + chunk.first_line), reading, texts)

    def _segment(
        self, passage: Passage, reading: Reading, texts: pa.Array | None, firsts: Int64s | None = None
    ) -> Annotation:
        parts, ends = [Sentences.of([])], [np.zeros(0, bool)]
        for stretches in self.model.symbols.stretches([passage], reading):
            parts.append(Sentences.from_lists(grouped(*self.model.words(stretches))))
            ends.append(stretches.ends_line)
        words = Sentences.join(parts)
        lines = Sentences(words.words, words.ids, words.offsets[np.append(True, np.concatenate(ends))])
        raw = texts if self.model.symbols.unit == "graphemes" else None  # a phone could be found inside a mark
        return Annotation(
            token_columns(lines, np.arange(len(lines)) if firsts is None else firsts, raw, {}), texts=texts
        )
