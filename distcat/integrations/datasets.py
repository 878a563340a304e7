"""Tagging a Hugging Face dataset. Learning from one needs nothing from here."""

from functools import partial
from typing import Any, TypeVar

import pyarrow as pa
from datasets import Dataset, DatasetDict, IterableDataset, IterableDatasetDict

import distcat
from distcat.arguments import checked
from distcat.categories.tagger import Tagger
from distcat.errors import UserError
from distcat.io.columns import column_at, text_columns
from distcat.job.applying.columns import beside
from distcat.job.datasets import LABEL, in_arrow
from distcat.text.settings import TokenFunction, Tokenizer

Data = TypeVar("Data", Dataset, DatasetDict, IterableDataset, IterableDatasetDict)


@checked
def tag_dataset(
    tagger: Tagger,
    dataset: Data,
    column: str | None = None,
    *,
    tokenizer: Tokenizer | TokenFunction = "auto",
    **options: Any,
) -> Data:
    """The dataset with the columns that `tag --out` adds. `options`, such as `num_proc`, go to its `map`."""
    if isinstance(dataset, dict):
        splits = dataset.items()
        return type(dataset)({k: tag_dataset(tagger, own, column, tokenizer=tokenizer, **options) for k, own in splits})
    # `map` keys its cache by the function's pickle, which has the model and its answers but not the code that runs.
    code = distcat.__version__, tagger.decoder.identity
    add = partial(_tag_rows, code, tagger.with_answers(), column, tokenizer)
    return in_arrow(dataset).map(add, batched=True, **options).with_format(None)


def _tag_rows(
    code: object, tagger: Tagger, column: str | None, tokenizer: Tokenizer | TokenFunction, rows: pa.Table
) -> pa.Table:
    try:
        ((name, kind),) = text_columns(rows.schema, [column], LABEL, tagger.learnt_column)
    except UserError as error:
        raise UserError(error.args[0].replace("--text-column", "`column`")) from None
    return beside(rows, tagger.columns_for(column_at(rows, name).cast(kind), tagger.names, tokenizer))
