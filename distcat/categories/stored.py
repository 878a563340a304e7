"""The files of a version of word categories, and their columns."""

import pyarrow as pa

MODEL = "model.parquet"  # what tagging needs besides the lexicon
HEAD = "head.parquet"  # what a rerun starts from, and the merge tree
CATEGORIES = "categories.parquet"
TRANSITIONS = "transitions.parquet"

ROWS_PER_GROUP = 20_000  # a look-up reads one group

MEMBERSHIP = pa.struct({"category": pa.int32(), "probability": pa.float32()})
LEXICON_SCHEMA = pa.schema(
    {
        "word": pa.string(),
        "count": pa.int64(),
        "category": pa.int32(),
        "probability": pa.float32(),
        "memberships": pa.list_(MEMBERSHIP),
        "path": pa.string(),
    }
)
