"""How often each category of the lexicon follows each other, from all of the corpus's bigrams."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Int32s, Int64s
from distcat.categories.steps.counting import Counted
from distcat.job.job import Job
from distcat.store.location import Location
from distcat.store.tables import read_table
from distcat.text.bigrams import Counts, gathering
from distcat.text.sentences import STRING, in_order, numbers
from distcat.text.strings import places_in_order


def _categories_in(part: Location, classes: int) -> Callable[[pa.Array], Int32s]:
    """Looks words up in a part of the lexicon. The boundary, which no part holds, comes after the categories."""
    table = read_table(part, ["word", "category"])
    known, categories = table["word"].combine_chunks().cast(STRING), numbers(table["category"])
    categories = np.append(categories, np.int32(classes))
    return lambda words: categories[places_in_order(words, known)]


def _split(counted: Counted, lexicon: list[Location], classes: int, part: int) -> list[Counts]:
    """A row for each right word, and a column for each left category."""
    bigrams = counted.bigrams(part)
    left = _categories_in(lexicon[part], classes)(bigrams.rows)
    words, rank = in_order(bigrams.columns)
    pairs = gathering(left, classes + 1) @ bigrams.matrix
    pairs.indices = rank[pairs.indices]
    return Counts(words, None, pairs.T.tocsr()).split(pa.array(counted.cuts, STRING))


def _merge(lexicon: list[Location], classes: int, part: int, pieces: Iterable[Counts]) -> sp.csr_array:
    categories_of = _categories_in(lexicon[part], classes)
    return sum(gathering(categories_of(piece.rows), classes + 1) @ piece.matrix for piece in pieces)


def count_transitions(job: Job, counted: Counted, lexicon: list[Location], classes: int) -> Int64s:
    """(classes + 1, classes + 1), with the boundary last. `lexicon` is in parts."""
    split, merge = partial(_split, counted, lexicon, classes), partial(_merge, lexicon, classes)
    merged = job.engines.tables.shuffle(split, merge, counted.parts, len(counted.parts))
    return sum(merged, sp.csr_array((classes + 1, classes + 1), dtype=np.int64)).T.toarray()
