"""Reading a version's word vectors, a batch at a time."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Float32s
from distcat.store.run import VECTORS, Version
from distcat.store.tables import read_batches
from distcat.text.sentences import STRING, numbers

_BATCH = 20_000

NO_VECTORS = "The model has no word vectors at hand. They stay in the run folder, and the preset `fast` learns none."


def vector_batches(version: Version, columns: tuple[str, ...] = ("word", "vector")) -> Iterator[pa.RecordBatch]:
    """None, if the version has no vectors."""
    if VECTORS in version.manifest.files:
        yield from read_batches(version.file(VECTORS), columns, _BATCH)


def all_vectors(version: Version) -> tuple[pa.Array, Float32s] | None:
    """The words and their vectors. None if the version has none, or they have gone with its folder."""
    if VECTORS not in version.manifest.files or not version.file(VECTORS).stat():
        return None
    batches = list(vector_batches(version))
    return pa.concat_arrays([rows["word"] for rows in batches]).cast(STRING), np.vstack(list(map(_matrix, batches)))


def nearest(version: Version, word: str, limit: int) -> dict[str, float] | None:
    """The words whose vectors have the highest positive cosines with this word's. None, if it has no vector."""
    words = pa.chunked_array([rows["word"] for rows in vector_batches(version, ("word",))], pa.string())
    if (place := pc.index(words, word).as_py()) < 0:
        return None
    matrices = map(_matrix, vector_batches(version, ("vector",)))
    earlier = [next(matrices)]  # few, since frequent words come first
    while place >= len(earlier[-1]):
        place -= len(earlier[-1])
        earlier.append(next(matrices))
    own = earlier[-1][place]
    scores = np.concatenate([matrix @ own for matrix in chain(earlier, matrices)])
    best = np.argsort(-scores, kind="stable")[: limit + 1]
    found = zip(words.take(best).to_pylist(), scores[best].tolist(), strict=True)
    return dict([(other, round(score, 4)) for other, score in found if other != word and score > 0][:limit])


def _matrix(rows: pa.RecordBatch) -> Float32s:
    """(words, dimensions)"""
    return numbers(rows["vector"].flatten()).reshape(len(rows), -1)
