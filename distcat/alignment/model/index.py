"""Finding the listed word pairs among the cells of a batch."""

from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s, Int32s, Int64s, UInt8s, offsets_of
from distcat.compiled import kernel


class PairIndex(NamedTuple):
    """A small open-addressed hash table for each source word, so that those of frequent words stay in the cache."""

    regions: Int64s
    slots: Int32s  # (slots, 2): the target word, or -1 if free, and the pair's row
    marks: UInt8s  # a Bloom filter with a byte for each slot, which spares most unlisted pairs the search

    @classmethod
    def of(cls, pairs: Int32s, sources: int) -> "PairIndex":
        regions = offsets_of(2 * np.bincount(pairs[0], minlength=sources) + 1)
        index = cls(regions, np.full((regions[-1], 2), -1, np.int32), np.zeros(regions[-1], np.uint8))
        _fill(index, pairs[0], pairs[1])
        return index

    def pairs(self) -> Int32s:
        taken = np.flatnonzero(self.slots[:, 0] >= 0)
        pairs, (targets, rows) = np.empty((2, len(taken)), np.int32), self.slots[taken].T
        pairs[0, rows], pairs[1, rows] = np.searchsorted(self.regions, taken, side="right") - 1, targets
        return pairs


@kernel
def _bit(first: int, end: int, target: int) -> int:
    return 8 * first + (((target * 0x9E3779B1) & 0xFFFFFFFF) * (end - first) >> 29)


@kernel
def _fill(index: PairIndex, sources: Int32s, targets: Int32s) -> None:
    for row in range(len(sources)):
        first, end = index.regions[sources[row]], index.regions[sources[row] + 1]
        bit = _bit(first, end, targets[row])
        slot = bit >> 3
        index.marks[slot] |= 1 << (bit & 7)
        while index.slots[slot, 0] >= 0:
            slot = slot + 1 if slot + 1 < end else first
        index.slots[slot, 0], index.slots[slot, 1] = targets[row], row


@kernel
def look_up(
    index: PairIndex,
    sources: Int32s,
    source_offsets: Int64s,
    targets: Int32s,
    target_offsets: Int64s,
    cells: Int32s,
    rows: Int32s,
) -> int:
    """Fill in the cells that are listed, in order, and their rows. Returns how many they are."""
    slots, marks, found, start = index.slots, index.marks, 0, 0
    for pair in range(len(source_offsets) - 1):
        words = targets[target_offsets[pair] : target_offsets[pair + 1]]
        for i in range(source_offsets[pair], source_offsets[pair + 1]):
            first, end = index.regions[sources[i]], index.regions[sources[i] + 1]
            marked = found
            for j in range(len(words)):  # without a branch, as no processor could predict it
                bit = _bit(first, end, words[j])
                cells[np.uint64(marked)], rows[np.uint64(marked)] = j, bit >> 3
                marked += (marks[np.uint64(bit >> 3)] >> (bit & 7)) & 1
            for k in range(found, marked):
                j, slot = cells[np.uint64(k)], np.int64(rows[np.uint64(k)])
                target = words[np.uint64(j)]
                while slots[np.uint64(slot), 0] != target and slots[np.uint64(slot), 0] >= 0:
                    slot = slot + 1 if slot + 1 < end else first
                cells[np.uint64(found)], rows[np.uint64(found)] = start + j, slots[np.uint64(slot), 1]
                found += slots[np.uint64(slot), 0] == target
            start += len(words)
    return found


@kernel
def outer(
    of_sources: Float32s, source_offsets: Int64s, of_targets: Float32s, target_offsets: Int64s, out: Float32s
) -> None:
    """Give each cell the product of its two words' numbers."""
    start = 0
    for pair in range(len(source_offsets) - 1):
        row = of_targets[target_offsets[pair] : target_offsets[pair + 1]]
        for i in range(source_offsets[pair], source_offsets[pair + 1]):
            number = of_sources[i]
            for j in range(len(row)):
                out[np.uint64(start + j)] = number * row[j]
            start += len(row)
