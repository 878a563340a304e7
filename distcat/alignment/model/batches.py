"""Sentence pairs as ids, in batches whose cells fit in the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from distcat.alignment.bitext import Bitext
from distcat.arrays import Int32s, Int64s, lengths_of, offsets_of
from distcat.store.location import Location
from distcat.text.sentences import Sentences
from distcat.text.shards import read_shard

_CELLS = 1 << 16


@dataclass(frozen=True)
class Text:
    """Reads shards. A rerun leaves out the start of one, which the last version has learnt from."""

    partly_known: Location | None = None
    known: int = 0  # its pairs

    def read(self, shard: Location) -> Bitext:
        source, target = read_shard(shard).values()
        if shard != self.partly_known:
            return source, target
        rows = np.arange(self.known, len(source))
        return source.take(rows).compacted(), target.take(rows).compacted()


class Batch(NamedTuple):
    """No sentence is empty."""

    lines: Int64s  # each pair's place in its block
    sources: Int32s
    source_offsets: Int64s
    targets: Int32s
    target_offsets: Int64s

    @property
    def ids(self) -> tuple[Int32s, Int32s]:
        return self.sources, self.targets

    @property
    def offsets(self) -> tuple[Int64s, Int64s]:
        return self.source_offsets, self.target_offsets

    @property
    def cell_offsets(self) -> Int64s:
        return offsets_of(lengths_of(self.source_offsets) * lengths_of(self.target_offsets))

    def locate(self, cells: Int64s) -> tuple[Int64s, Int64s, Int64s]:
        """Each cell's pair, and its source and target positions in that pair."""
        starts = self.cell_offsets
        pairs = np.searchsorted(starts, cells, side="right") - 1
        return pairs, *np.divmod(cells - starts[pairs], lengths_of(self.target_offsets)[pairs])

    def renumbered(self, ids: Sequence[Int32s]) -> "Batch":
        """`ids` has the new id of each old one, for each side."""
        return self._replace(sources=ids[0][self.sources], targets=ids[1][self.targets])


def batches_of(block: Bitext) -> Iterator[Batch]:
    """With the ids of the block's own dictionaries."""
    cells = block[0].lengths * block[1].lengths
    lines = cells.nonzero()[0]
    starts = lengths_of(np.concatenate(([-1], cells[lines].cumsum() // _CELLS))).nonzero()[0]

    def part(side: Sentences, rows: Int64s) -> tuple[Int32s, Int64s]:
        taken = side.take(rows)
        return taken.ids, taken.offsets

    for start, stop in pairwise([*starts, len(lines)]):
        rows = lines[start:stop]
        yield Batch(rows, *part(block[0], rows), *part(block[1], rows))
