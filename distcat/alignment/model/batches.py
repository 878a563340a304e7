"""Sentence pairs as ids, in batches whose cells fit in the cache."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from distcat.alignment.bitext import Bitext
from distcat.arrays import Array, offsets_of
from distcat.text.sentences import Sentences

_CELLS = 1 << 16


class Batch(NamedTuple):
    """No sentence is empty."""

    lines: Array  # each pair's place in its block
    sources: Array
    source_offsets: Array
    targets: Array
    target_offsets: Array

    @property
    def ids(self) -> tuple[Array, Array]:
        return self.sources, self.targets

    @property
    def offsets(self) -> tuple[Array, Array]:
        return self.source_offsets, self.target_offsets

    @property
    def cell_offsets(self) -> Array:
        return offsets_of(np.diff(self.source_offsets) * np.diff(self.target_offsets))

    def locate(self, cells: Array) -> tuple[Array, Array, Array]:
        """Each cell's pair, and its source and target positions in that pair."""
        starts = self.cell_offsets
        pairs = np.searchsorted(starts, cells, side="right") - 1
        return pairs, *np.divmod(cells - starts[pairs], np.diff(self.target_offsets)[pairs])

    def renumbered(self, ids: Sequence[Array]) -> "Batch":
        """`ids` has the new id of each old one, for each side."""
        return self._replace(sources=ids[0][self.sources], targets=ids[1][self.targets])


def batches_of(block: Bitext) -> Iterator[Batch]:
    """With the ids of the block's own dictionaries."""
    cells = block[0].lengths * block[1].lengths
    lines = np.flatnonzero(cells)
    starts = np.flatnonzero(np.diff(np.cumsum(cells[lines]) // _CELLS, prepend=-1))

    def part(side: Sentences, rows: Array) -> tuple[Array, Array]:
        taken = side.take(rows)
        return taken.ids, taken.offsets

    for start, stop in pairwise([*starts, len(lines)]):
        rows = lines[start:stop]
        yield Batch(rows, *part(block[0], rows), *part(block[1], rows))
