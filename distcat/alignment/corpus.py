"""`align --model --out`: a bitext's links as a Parquet table."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.alignment.aligner import Aligner
from distcat.alignment.bitext import SIDES, Bitext, pairs_of, read_bitext, side_columns
from distcat.alignment.model.links import MODES
from distcat.alignment.settings import ApplyingSettings, BitextTokenizer
from distcat.alignment.tokens import tokenised, with_tokens
from distcat.arguments import checked
from distcat.engines.execution import Execution
from distcat.io.blocks import Records
from distcat.io.pieces import Reading
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike
from distcat.job.applying.annotator import Annotation, Annotator
from distcat.job.applying.columns import lists
from distcat.job.applying.corpus import annotate_corpus
from distcat.job.by_column.models import Models
from distcat.settings import Overrides, check_choice, load_settings
from distcat.store.run import RunPath
from distcat.text.sentences import Sentences


@checked
def align_corpus(
    aligner: Aligner | Models[Aligner],
    paths: PathLike | Iterable[PathLike],
    out: RunPath,
    settings: Overrides = None,
    execution: Execution | None = None,
    drop_missing: bool = False,
    *,
    links: str = "posterior",
    scores: bool = False,
) -> None:
    """Add the pairs, their links and perhaps their `scores` to the table at `out`, as `tag_corpus` adds categories."""
    check_choice("--links", links, MODES)
    chosen = load_settings(ApplyingSettings, None, settings)
    annotator = partial(_Aligning, links, scores, chosen.text.tokenizer)
    annotate_corpus(aligner, annotator, paths, out, chosen.input, execution, drop_missing)


def annotating(aligner: Aligner, settings: Overrides, links: str, scores: bool) -> tuple[Annotator, InputSettings]:
    chosen = load_settings(ApplyingSettings, None, settings)
    return _Aligning(links, scores, chosen.text.tokenizer, aligner), chosen.input


class _Aligning(Annotator):
    VERBS, COLUMNS = ("Aligning", "Aligned"), ("source_tokens", "target_tokens", "links", "score")
    model: Aligner

    def __init__(self, links: str, scores: bool, tokenizer: BitextTokenizer, aligner: Aligner) -> None:
        self.model, self._links, self._scores = aligner, links, scores
        self._tokenizer = aligner.splitting(tokenizer)

    def load(self) -> object:
        self._align((Sentences.of([]), Sentences.of([])))
        return self._links, self._tokenizer, self._scores

    def text_columns(self, settings: InputSettings) -> Sequence[str | None]:
        return side_columns(settings)

    def of_records(self, records: Records, reading: Reading) -> Annotation:
        return self._align(with_tokens(pairs_of(records, reading), records.lines, reading, self._tokenizer))

    def of_file(self, reading: Reading) -> Iterator[Annotation]:
        return map(self._align, tokenised(read_bitext(reading), reading, self._tokenizer))

    def _align(self, block: Bitext) -> Annotation:
        offsets, *positions = found = self.model.align_block(block, self._links)
        links = pa.StructArray.from_arrays([side.astype(np.int32) for side in positions], SIDES)
        columns = [*(lists(side.tokens(), side.offsets) for side in block), lists(links, offsets)]
        if self._scores:
            columns.append(pa.array(self.model.score_block(block, found if self._links == "posterior" else None)))
        return Annotation(dict(zip(self.COLUMNS, columns, strict=False)))
