"""A vector for each ranked word: workers count contexts and project rows, and the driver finds the basis."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Float32s, Int32s
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.ranking import Ranked
from distcat.categories.stored import ROWS_PER_GROUP
from distcat.cluster.vectors import (
    BASIS_WORDS,
    CONTEXTS,
    Columns,
    Windows,
    find_basis,
    profile_rows,
    project,
    take_windows,
)
from distcat.engines.base import tracked
from distcat.errors import DamagedFileError
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.store.location import Location
from distcat.store.tables import open_table, read_arrays, read_table, write_arrays, write_table, write_tables
from distcat.store.work import Step
from distcat.text.repeats import Repeats
from distcat.text.sentences import numbers

_SCHEMA = pa.schema({"word": pa.string(), "count": pa.int64(), "vector": pa.list_(pa.float32())})
_PLAIN = {"use_dictionary": False, "write_statistics": False, "compression": "none", "write_batch_size": 1 << 16}
_WORDS_AT_ONCE = 60_000


@dataclass(frozen=True)
class Vectors:
    """A file for each block. Its row groups are cut alike in all, so the driver can merge them a few at a time."""

    step: Step
    ranked: Ranked
    dimensions: int

    @property
    def _group(self) -> int:
        return ceil(_WORDS_AT_ONCE / self.ranked.blocks)

    def file(self, block: int, name: str = "vectors") -> Location:
        return self.step / f"{name}-{block:05}.parquet"

    def write(self, block: int, rows: Float32s) -> None:
        table = pa.table({"values": rows.ravel()})
        write_table(self.file(block), table, row_group_size=self._group * self.dimensions, **_PLAIN)

    def read(self, block: int) -> Float32s:
        return numbers(read_table(self.file(block))["values"]).reshape(-1, self.dimensions)

    def publish(self, file: Location) -> None:
        write_tables(file, _SCHEMA, self._by_rank(), ROWS_PER_GROUP, **_PLAIN)

    def _read_group(self, group: int, block: int) -> Float32s:
        with open_table(self.file(block)) as file:
            return file.read_row_group(group, use_threads=False)["values"].to_numpy().reshape(-1, self.dimensions)

    def _by_rank(self) -> Iterator[pa.Table]:
        ranked, size = self.ranked, self._group * self.ranked.blocks
        for group, start in enumerate(range(0, len(ranked), size)):
            ranks = slice(start, start + size)
            rows = np.empty((len(ranked.counts[ranks]), self.dimensions), np.float32)
            blocks = range(min(ranked.blocks, len(rows)))
            for block, values in enumerate(self.step.folder.overlap(partial(self._read_group, group), blocks)):
                rows[block :: ranked.blocks] = values
            lists = pa.ListArray.from_arrays(np.arange(len(rows) + 1, dtype=np.int32) * self.dimensions, rows.ravel())
            yield pa.table([ranked.words(ranks), ranked.true_counts[ranks], lists], schema=_SCHEMA)


def _split(repeats: Repeats, ranked: Ranked, dimensions: int, shards: list[Location]) -> list[tuple[Int32s, Windows]]:
    pieces: list[list[tuple[Int32s, Windows]]] = [[] for _ in range(ranked.blocks)]
    for text in shards[0].overlap(repeats.read, shards, 2):
        targets, windows = take_windows(ranked.of(text.words)[text.ids], text.offsets, ranked.counts, dimensions)
        order, stretches = ranked.deal(targets)
        for piece, own in zip(pieces, stretches, strict=True):
            piece.append((targets[order[own]] // ranked.blocks, windows.take(order[own], axis=0)))
    return [_joined(pieces.pop(0)) for _ in range(ranked.blocks)]


def _joined(pieces: Iterable[tuple[Int32s, Windows]]) -> tuple[Int32s, Windows]:
    rows, windows = map(np.concatenate, zip(*pieces, strict=True))
    return rows, windows


def _merge(vectors: Vectors, columns: Columns, block: int, pieces: Iterable[tuple[Int32s, Windows]]) -> sp.csr_array:
    """Store the block's profiles, and return those that the basis is drawn from."""
    rows, windows = _joined(pieces)
    ranks = vectors.ranked.block(block)
    profiles = profile_rows(vectors.ranked.words(ranks), vectors.ranked.counts[ranks], rows, windows, columns)
    write_arrays(vectors.file(block, "profiles"), {"transposed": profiles.T})
    return profiles[: np.count_nonzero(ranks < BASIS_WORDS)].tocsr()


def _project(vectors: Vectors, basis: Float32s, block: int) -> None:
    """The profiles are large, so they go. If they have gone, this task has run before, perhaps in another job."""
    profiles = vectors.file(block, "profiles")
    try:
        vectors.write(block, project(read_arrays(profiles)["transposed"].T, basis))
    except DamagedFileError:
        if profiles.stat() or not vectors.file(block).stat():
            raise
    profiles.delete()


def embed(job: Job, corpus: Sharded, repeats: Repeats, ranked: Ranked, settings: CategorySettings) -> Vectors:
    dimensions = min(settings.cluster.dimensions(settings.classes), len(ranked))
    vectors = Vectors(job.step("vectors", ranked.step, ranked.blocks, dimensions, settings.seed), ranked, dimensions)
    engine, blocks, sizes = job.engines.tables, range(ranked.blocks), [len(ranked) / ranked.blocks] * ranked.blocks

    def basis() -> Float32s:
        merge = partial(_merge, vectors, Columns.choose(ranked.words(slice(CONTEXTS)), ranked.counts))
        merged = engine.shuffle(partial(_split, repeats, ranked, dimensions), merge, corpus.groups(), ranked.blocks)
        rows = sp.vstack(list(tracked("Counting windows", merged, sizes, "words")), format="csr")
        rows = rows[ranked.by_rank(rows.shape[0])]
        rows = rows.tocsc()  # apart, so that there are never three copies
        return find_basis(rows, dimensions, settings.seed)

    def compute() -> int:
        written = engine.map(partial(_project, vectors, basis()), blocks)
        return len(list(tracked("Vectors", written, sizes, "words")))

    vectors.step.result(compute)
    return vectors
