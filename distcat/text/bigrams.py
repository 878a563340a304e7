"""Counts of word pairs, to be cut into ranges of the first word and summed."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Int32s, Int64s, offsets_of, rows_of
from distcat.text.sentences import STRING, Sentences, in_order, in_use, numbers, places_among, unified
from distcat.text.strings import search_sorted

BOUNDARY = ""  # stands before and after each sentence; no word is empty, and it sorts first
_ENTRIES_AT_ONCE = 6_000_000


@dataclass(frozen=True)
class Counts:
    """A sparse table with a row for each word. Its columns are words too, or plain numbers if `columns` is None."""

    rows: pa.Array  # sorted
    columns: pa.Array | None
    matrix: sp.csr_array  # int64

    def split(self, cuts: pa.Array) -> list["Counts"]:
        """A table for each range of rows. Each cut is the first word that its range may hold."""
        places = [0, *search_sorted(self.rows, cuts)[0], len(self.rows)]
        return [self._range(start, stop) for start, stop in pairwise(places)]

    def in_groups(self, entries: int) -> list["Counts"]:
        """Ranges of rows with about so many entries each."""
        starts = np.unique(np.searchsorted(self.matrix.indptr, np.arange(0, self.matrix.nnz, entries), "right") - 1)
        return [self._range(start, stop) for start, stop in pairwise([0, *starts[1:], len(self.rows)])]

    def _range(self, start: int, stop: int) -> "Counts":
        rows, matrix = pa.concat_arrays([self.rows[start:stop]]), self.matrix[start:stop]
        if self.columns is None:
            return Counts(rows, None, matrix)
        columns, renumbered = in_use(self.columns, matrix.indices)
        return Counts(rows, columns, sp.csr_array((matrix.data, renumbered, matrix.indptr), (len(rows), len(columns))))

    def without(self, other: "Counts") -> "Counts":
        """Less a table whose words are all among these."""
        rows, columns = search_sorted(self.rows, other.rows)[0], places_among(other.columns, self.columns)
        cells = rows[rows_of(other.matrix.indptr)].astype(np.int32), columns[other.matrix.indices]
        return Counts(
            self.rows, self.columns, self.matrix - sp.csr_array((other.matrix.data, cells), self.matrix.shape)
        )

    def to_table(self) -> pa.Table:
        assert self.columns is not None
        left = pa.DictionaryArray.from_arrays(rows_of(self.matrix.indptr).astype(np.int32), self.rows.cast(pa.string()))
        right = pa.DictionaryArray.from_arrays(self.matrix.indices.astype(np.int32), self.columns.cast(pa.string()))
        return pa.table({"left": left, "right": right, "count": self.matrix.data})

    @classmethod
    def from_table(cls, table: pa.Table) -> "Counts":
        """The inverse of `to_table`, for words read back as dictionaries. Each chunk has rows of its own."""
        right, rows, lengths = table["right"].unify_dictionaries().combine_chunks(), [], []
        for left in table["left"].chunks or [table["left"].combine_chunks()]:
            starts = np.flatnonzero(np.diff(first := numbers(left.indices), prepend=-1))
            rows.append(left.dictionary.take(first[starts]).cast(STRING))
            lengths.append(np.diff(starts, append=len(first)))
        content = numbers(table["count"]), numbers(right.indices), offsets_of(np.concatenate(lengths)).astype(np.int32)
        words, columns = pa.concat_arrays(rows), right.dictionary.cast(STRING)
        return cls(words, columns, sp.csr_array(content, (len(words), len(columns))))


def count_bigrams(sentences: Sentences, copies: Int64s | None = None) -> Counts:
    """The sentences' dictionary must be sorted. Each counts once, or as so many copies."""
    words = pa.concat_arrays([pa.array([BOUNDARY], STRING), sentences.words])
    stream = np.insert(sentences.ids + 1, sentences.offsets[np.append(True, sentences.lengths > 0)], 0)
    if copies is not None:
        weights = copies.repeat(sentences.lengths + (sentences.lengths > 0))
        return Counts(words, words, sp.csr_array((weights, (stream[:-1], stream[1:])), (len(words), len(words))))
    keys = np.left_shift(stream[:-1], 32, dtype=np.int64)
    keys |= stream[1:]
    keys.sort()
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    pairs = keys[starts]
    offsets = offsets_of(np.bincount(pairs >> 32, minlength=len(words))).astype(np.int32)
    content = np.diff(starts, append=len(keys)), pairs.astype(np.int32), offsets
    return Counts(words, words, sp.csr_array(content, (len(words), len(words))))


def add_counts(parts: Iterable[Counts]) -> Counts:
    """The sum, a few parts at a time, so that memory follows the result and not the number of parts."""
    waiting: list[Counts] = []
    for part in parts:
        waiting.append(part)
        if sum(table.matrix.nnz for table in waiting[1:]) > max(_ENTRIES_AT_ONCE, waiting[0].matrix.nnz):
            waiting = [_add(waiting)]
    return _add(waiting)


def _add(parts: list[Counts]) -> Counts:
    if len(parts) == 1:
        return parts[0]
    rows, row_ids = unified([part.rows for part in parts])
    rows, rank = in_order(rows)
    columns, indices, width = None, [part.matrix.indices for part in parts], parts[0].matrix.shape[1]
    if parts[0].columns is not None:
        columns, column_ids = unified([part.columns for part in parts])
        indices, width = [new[old] for new, old in zip(column_ids, indices, strict=True)], len(columns)
    offsets = offsets_of(np.concatenate([np.diff(part.matrix.indptr) for part in parts])).astype(np.int32)
    content = np.concatenate([part.matrix.data for part in parts]), np.concatenate(indices), offsets
    stacked = sp.csr_array(content, (len(offsets) - 1, width))
    return Counts(rows, columns, gathering(rank[np.concatenate(row_ids)], len(rows)) @ stacked)


def gathering(targets: Int32s, size: int) -> sp.csr_array:
    """The matrix that, from the left, adds each row of another to its target row."""
    ones, each = np.ones(len(targets), np.int64), np.arange(len(targets) + 1, dtype=np.int32)
    return sp.csc_array((ones, targets.astype(np.int32), each), (size, len(targets))).tocsr()
