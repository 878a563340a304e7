"""The files of a version of word categories, their columns, and the facts in its manifest."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, Field

from distcat.arrays import Array, Floats, Int64s
from distcat.categories.universal.tags import likeliest
from distcat.errors import DamagedFileError
from distcat.store.run import Facts, Version
from distcat.store.tables import read_table
from distcat.store.work import Step
from distcat.text.sentences import numbers
from distcat.text.settings import StoredText

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # slow to import

MODEL = "model.parquet"  # what tagging needs besides the lexicon
HEAD = "head.parquet"  # what a rerun starts from, and the merge tree
CATEGORIES = "categories.parquet"
TRANSITIONS = "transitions.parquet"
UNIVERSAL = "universal.parquet"  # release 0.2 wrote none
ANSWERS = "answers.json"  # in a saved model, which has no run folder to keep them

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
        "upos": pa.string(),
        "upos_probability": pa.float32(),
    }
)


def lexicon_rows(
    words: pa.Array, counts: pa.Array, memberships: "csr_array", paths: list[str], tags: Floats | None
) -> pa.Table:
    """`tags` has each word's probabilities of the universal tags, if the model gives any."""
    categories, shares = memberships.indices.astype(np.int32), memberships.data.astype(np.float32)
    entries = pa.StructArray.from_arrays([categories, shares], fields=list(MEMBERSHIP))
    first = memberships.indptr[:-1]
    lists = pa.ListArray.from_arrays(memberships.indptr.astype(np.int32), entries)
    columns = [words, counts, categories[first], shares[first], lists, pa.array(paths).take(categories[first])]
    columns += [pa.nulls(len(words))] * 2 if tags is None else likeliest(tags)
    return pa.table(columns, schema=LEXICON_SCHEMA)


def transitions_table(pairs: Array) -> pa.Table:
    """How often one category's words are followed by another's. Null stands for the sentence boundary."""
    source, target = np.nonzero(pairs)
    sides = [pa.array(side.astype(np.int32), mask=side == len(pairs) - 1) for side in (source, target)]
    counts = pairs[source, target]
    columns = [*sides, counts.astype(np.int64), (counts / pairs.sum(1)[source]).astype(np.float32)]
    return pa.table(columns, ["source", "target", "count", "probability"])


def stored_pairs(version: Version) -> Int64s:
    """The inverse: category bigrams, with the boundary last."""
    table, classes = read_table(version.file(TRANSITIONS)), CategoryFacts.of(version).classes
    pairs = np.zeros((classes + 1, classes + 1), np.int64)
    pairs[tuple(numbers(table[side].fill_null(classes)) for side in ("source", "target"))] = numbers(table["count"])
    return pairs


def stored_counts(version: Version) -> tuple[Step, list[str]]:
    """The step that has its vocabulary and bigrams, and the word at which each of their parts but the first begins."""
    table = version.run.folder / CategoryFacts.of(version).tables["vocabulary"]
    if not (counted := Step(table.parent).stored()):
        raise DamagedFileError(table.url, "it is missing; run induce again to redo it")
    return Step(table.parent), counted["cuts"]


class Curve(BaseModel):
    objectives: list[float]
    ending: str | None
    samples: list[tuple[int, float]] = []  # each one's tokens, and the nats that it gained for each held-out token


class ContextsFact(BaseModel):
    step: str
    added: str | None = None  # the step with those of the words that top-ups have brought


class CategoryFacts(Facts):
    classes: int
    text: StoredText
    judges_files: bool = False  # whether each file of the corpus gets the tokeniser that suits it
    carried_on: bool
    excess_tokens: int = 0  # of repeated sentences
    topped_up: int = 0  # the tokens that have been added since the last whole run
    ties_capitals: bool = False
    exchanges: bool = False  # whether the categories come from exchange over every word
    seeds: str  # a digest of them
    names: dict[str, int]  # the category of each seed's name
    seeded_since: dict[str, int] = Field(default_factory=dict)  # the version from which it has been that one
    answers: str = ""  # a digest of those that its lexicon holds
    templates: str  # a digest of what the user's own say of the shortlist
    stage_ends: list[int]
    training: Curve
    tables: dict[str, str]
    contexts: ContextsFact
