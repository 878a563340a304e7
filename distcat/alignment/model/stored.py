"""A trained aligner's files: the bilingual lexicon, which is also its translation table, and all the rest."""

import numpy as np
import pyarrow as pa

from distcat.alignment.bitext import SIDES
from distcat.alignment.model.inference import Inference, Tables
from distcat.alignment.model.support import DIRECTIONS, Support, Vocabulary
from distcat.alignment.settings import AlignmentSettings
from distcat.arrays import Bools, Floats
from distcat.store.location import Location
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays, read_table, write_arrays, write_table
from distcat.text.sentences import STRING, numbers

MODEL = "model.parquet"

_WORDS = ("word", "translation")
_PROBABILITIES = ("probability", "reverse_probability")
_ROWS_PER_GROUP = 1 << 14


def write_aligner(
    folder: Location, support: Support, tables: Tables, counts: Floats, kept: Bools, settings: AlignmentSettings
) -> None:
    """`counts` has each pair's expected links. Only the pairs that are `kept` are listed."""
    listed = np.flatnonzero(kept)
    listed = listed[np.lexsort((-counts[listed], support.pairs[0][listed]))]
    rest = {name: table.astype(np.float32) for name, table in tables.items()}
    words, probabilities = {}, {}
    for side, (vocabulary, layout) in enumerate(zip(support.vocabularies, support.layouts, strict=True)):
        table = rest.pop(f"{DIRECTIONS[side]}.words")
        words[_WORDS[side]] = vocabulary.words.take(support.pairs[side][listed]).cast(pa.string())
        probabilities[_PROBABILITIES[side]] = table[layout.rows[listed]]
        rest[f"{DIRECTIONS[side]}.unlisted"] = table[layout.groups[:-1]]
        rest |= vocabulary.to_arrays(SIDES[side])
    lexicon = pa.table(words | probabilities | {"count": counts[listed].astype(np.float32)})
    write_table(folder / LEXICON, lexicon, row_group_size=_ROWS_PER_GROUP, use_dictionary=list(_WORDS))
    write_arrays(folder / MODEL, rest | {"null": settings.null, "jump_words": settings.jump_contexts})


def read_aligner(version: Version) -> tuple[Inference, Tables]:
    stored, lexicon = read_arrays(version.verified(MODEL)), read_table(version.verified(LEXICON))
    source, target = (Vocabulary.of(stored, side) for side in SIDES)
    pairs = np.stack([source.ids_of(lexicon["word"].cast(STRING)), target.ids_of(lexicon["translation"].cast(STRING))])
    support = Support((source, target), pairs)
    tables = {name: table.astype(np.float64) for name, table in stored.items() if name.endswith((".null", ".jumps"))}
    for name, column, layout in zip(DIRECTIONS, _PROBABILITIES, support.layouts, strict=True):
        tables[f"{name}.words"] = layout.table(numbers(lexicon[column]), stored[f"{name}.unlisted"])
    return Inference.of(support, stored["null"], stored["jump_words"]), tables
