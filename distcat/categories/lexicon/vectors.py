"""Reading a version's word vectors, a batch at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Float32s
from distcat.store.run import VECTORS, Version
from distcat.store.tables import read_batches
from distcat.text.sentences import STRING, numbers


def vector_batches(version: Version, columns: tuple[str, ...] = ("word", "vector")) -> Iterator[pa.RecordBatch]:
    """None, if the version has no vectors."""
    if VECTORS in version.manifest.files:
        yield from read_batches(version.file(VECTORS), columns, 20_000)


def all_vectors(version: Version) -> tuple[pa.Array, Float32s] | None:
    """The words and their vectors. None if the version has none, or they have gone with its folder."""
    if VECTORS not in version.manifest.files or not version.file(VECTORS).stat():
        return None
    batches = list(vector_batches(version))
    return pa.concat_arrays([rows["word"] for rows in batches]).cast(STRING), np.vstack(list(map(_matrix, batches)))


def nearest(version: Version, word: str, limit: int) -> dict[str, float] | None:
    """The words whose vectors have the highest positive cosines with this word's. None, if it has no vector."""
    for rows in vector_batches(version):
        if (place := pc.index(rows["word"], word).as_py()) >= 0:
            own = _matrix(rows)[place]
            break
    else:
        return None
    scored = [(rows["word"], _matrix(rows) @ own) for rows in vector_batches(version)]
    words, scores = pa.concat_arrays([some for some, _ in scored]), np.concatenate([some for _, some in scored])
    best = np.argsort(-scores, kind="stable")[: limit + 1]
    found = zip(words.take(best).to_pylist(), scores[best].tolist(), strict=True)
    return dict([(other, round(score, 4)) for other, score in found if other != word and score > 0][:limit])


def _matrix(rows: pa.RecordBatch) -> Float32s:
    """(words, dimensions)"""
    return numbers(rows["vector"].flatten()).reshape(len(rows), -1)
