"""`segment --model --out` with a model of morphs: a corpus's morphs as a Parquet table."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from distcat.arrays import Ints
from distcat.io.blocks import Records
from distcat.io.pieces import Reading
from distcat.io.readers import checked_block, read_blocks
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.job.applying.annotator import Annotation, Annotator
from distcat.job.applying.columns import PLACES, token_columns
from distcat.segmentation.morphs.morphology import Morphology
from distcat.segmentation.symbols import AT_SPACES
from distcat.settings import Overrides, load_settings
from distcat.text.sentences import Sentences


def annotating(morphology: Morphology, settings: Overrides) -> tuple[Annotator, InputSettings]:
    return MorphAnnotator(morphology), load_settings(ReadingSettings, None, settings).input


class MorphAnnotator(Annotator):
    VERBS, COLUMNS = ("Splitting", "Split"), ("tokens", "kinds", *PLACES)
    model: Morphology

    def __init__(self, morphology: Morphology) -> None:
        self.model = morphology

    def load(self) -> object:
        self.model("a")
        return None

    def of_records(self, records: Records, reading: Reading) -> Annotation:
        block = checked_block(records, reading, AT_SPACES)
        assert block.firsts is not None
        return self._split(block.sentences, block.firsts, records.texts[0])

    def of_file(self, reading: Reading) -> Iterator[Annotation]:
        for block in read_blocks(reading, AT_SPACES):
            yield self._split(block.sentences, np.arange(len(block.sentences)), block.texts)

    def _split(self, spaced: Sentences, firsts: Ints, texts: pa.Array | None) -> Annotation:
        morphs, kinds = self.model.tokens_and_kinds(spaced)
        return Annotation(token_columns(morphs, firsts.astype(np.int64), texts, {"kinds": kinds}), texts=texts)
