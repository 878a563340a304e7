"""`tag --out`: a corpus's categories as a Parquet table."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arguments import checked
from distcat.arrays import Int64s
from distcat.categories.tagger import Tagger
from distcat.categories.tagging.columns import OURS, tag_columns
from distcat.categories.tagging.files import reading_settings
from distcat.categories.tagging.unseen import prose_warning, warn_if_mostly_unseen
from distcat.engines.execution import Execution
from distcat.io.blocks import Records
from distcat.io.pieces import Reading
from distcat.io.readers import checked_block, read_blocks
from distcat.io.source import PathLike
from distcat.job.applying.annotator import Annotation, Annotator
from distcat.job.applying.corpus import annotate_corpus
from distcat.job.by_column.choice import any_of
from distcat.job.by_column.models import Models
from distcat.settings import Overrides
from distcat.store.run import RunPath
from distcat.text.sentences import STRING, Sentences


@checked
def tag_corpus(
    tagger: Tagger | Models[Tagger],
    paths: PathLike | Iterable[PathLike],
    out: RunPath,
    settings: Overrides = None,
    execution: Execution | None = None,
    drop_missing: bool = False,
) -> None:
    """Add the inputs to the table at `out`, in place of their earlier parts. Those of other inputs stay."""
    reading = reading_settings(any_of(tagger), settings)[0]
    annotate_corpus(tagger, partial(_Tagging, settings), paths, out, reading, execution, drop_missing)


class _Tagging(Annotator):
    VERBS, COLUMNS = ("Tagging", "Tagged"), OURS
    model: Tagger

    def __init__(self, settings: Overrides, tagger: Tagger) -> None:
        self._text, self.model = reading_settings(tagger, settings)[1], tagger.with_answers()
        self._names, self._is_as_corpus = self.model.names, (settings or {}).get("text.tokenizer", "auto") == "auto"

    def load(self) -> object:
        tags = self.model.has_universal and self.model.universal.identity
        if (overlay := self.model.overlay).changes_tags:
            overlay.learner(self.model.universal)
        return self.model.decoder.identity, tags, overlay.identity, self._names, self._text

    def of_records(self, records: Records, reading: Reading) -> Annotation:
        block = checked_block(records, reading, self._text)
        assert block.firsts is not None
        return self._tag(block.sentences, block.firsts, records.texts[0])

    def of_file(self, reading: Reading) -> Iterator[Annotation]:
        for block in read_blocks(reading, self._text):
            yield self._tag(block.sentences, np.arange(len(block.sentences)), block.texts)

    def _tag(self, sentences: Sentences, firsts: Int64s, texts: pa.Array | None) -> Annotation:
        columns = tag_columns(self.model, self._names, sentences, firsts, texts)
        unseen = pc.sum(columns["unseen"].flatten(), min_count=0).as_py()
        is_split_as_corpus = self._is_as_corpus and texts is not None and texts.type == STRING
        warning = prose_warning(self.model.version, sentences) if is_split_as_corpus else None
        return Annotation(columns, unseen, len(sentences.ids), texts, warning)

    def warn_if_unknown(self, unknown: int, tokens: int) -> None:
        warn_if_mostly_unseen(unknown, tokens)
