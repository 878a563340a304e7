"""Adding a model's results to a Spark DataFrame, as they are added to a table."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.errors import BadRowError, UserError
from distcat.io.blocks import Records
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.job.applying.annotator import Annotator
from distcat.job.applying.columns import beside
from distcat.job.dataframes import LABEL, Frame, with_columns
from distcat.job.model import TrainedModel
from distcat.registry import module_of
from distcat.settings import Overrides
from distcat.store.location import Location

_ROWS = Piece(Source(Location(LABEL), LABEL, 0, None, "parquet", None, LABEL))


def annotate_dataframe(
    model: TrainedModel, dataframe: Frame, column: str | None, settings: Overrides, **options: object
) -> Frame:
    settings = {**(settings or {}), **({"input.column": column} if column else {})}
    annotator, reading = module_of(model.KIND, "corpus").annotating(model, settings, **options)
    if reading.where:
        raise UserError("the result has every row of the DataFrame; filter it in Spark, not with input.where")
    return with_columns(dataframe, annotator.text_columns(reading), None, partial(_annotated, annotator, reading))


def _annotated(annotator: Annotator, settings: InputSettings, texts: Sequence[pa.Array], rows: pa.Table) -> pa.Table:
    # Spark cuts the batches, so no row may choose the tokeniser for others, as the first rows of a file do.
    reading = Reading(_ROWS, settings, tokenizers={"auto"})
    try:
        return beside(rows, annotator.of_records(Records(list(texts), np.arange(len(rows)), None), reading).columns)
    except BadRowError as error:
        raise UserError(f"{LABEL}'s row {texts[0][error.line].as_py()!r:.60}: {error.reason}") from None
