"""Word vectors: positive PMI of contexts and spelling, projected on the singular vectors of the frequent words' rows.

Words are known by rank. A row depends on that word's counts alone, so rows may be cut into blocks in any way.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from distcat.arrays import Float32s, Float64s, Floats, Int32s, Int64s, Ints, offsets_of
from distcat.compiled import kernel
from distcat.text.sentences import numbers
from distcat.text.spelling import SHAPES, prefixes, shapes, suffixes
from distcat.text.strings import hash_words

Windows: TypeAlias = NDArray[np.uint16]  # token by place: the ranks of the words around it

LEAST_COUNT = 3
BASIS_WORDS = 15_000  # rarer words' rows are noisy, and make the basis worse
CONTEXTS = 20_000
_EDGE, _NOTHING = CONTEXTS, CONTEXTS + 1  # in a window: the sentence boundary; a rarer word, or past the boundary
_REACH = 5
_LEAST_WINDOWS = 400
# A window holds the left and right neighbour, then the words two away, and so on. Each span has its weight.
_SPANS = ((0, 1, 1.0), (1, 2, 1.0), (2, 4, 1.0), (0, 2 * _REACH, 1.5))
_STOP_WORDS, _STEM_LETTERS = 50, 5  # the widest span is about topic, so it drops function words and endings
_FUNCTION_SHARE = 5e-4  # of the tokens: a more frequent word has no topic, so only its two neighbours tell of it
_SHIFT = 0.5  # nats taken off PMI
_TOKENS_A_SENTENCE = 22
_SUFFIX_COLUMNS = 8192
_SPELLING_WEIGHTS = (0.37, 0.11, 0.26, 0.37, 0.37)  # of the shape, and the last one to four letters
_THIN_COUNT, _AMPLE_COUNT = 5, 50  # spelling leads for a word seen less than the first, and fades past the second
_OVERSAMPLING = 24
_SINGULAR_POWER = 0.75


@dataclass(frozen=True)
class Columns:
    """For each span, the column that each entry of a window counts in (or -1), and the columns' log probabilities."""

    of: Int32s
    logs: Float64s
    tokens: int

    @classmethod
    def choose(cls, words: pa.Array, counts: Int64s) -> "Columns":
        size = min(len(words), CONTEXTS)
        of = np.full((len(_SPANS), _NOTHING + 1), -1, np.int32)
        of[:, :size], of[:, _EDGE] = np.arange(size), _EDGE
        of[-1, :size] = numbers(prefixes(pc.utf8_lower(words[:size]), _STEM_LETTERS).dictionary_encode().indices)
        of[-1, :_STOP_WORDS] = -1
        tokens = np.zeros(_NOTHING + 1)
        tokens[:size], tokens[_EDGE] = counts[:size], counts.sum() / _TOKENS_A_SENTENCE
        totals = np.stack([np.bincount(span[span >= 0], tokens[span >= 0], _NOTHING) for span in of]) + 1e-9
        return cls(of, np.log(totals / totals.sum(1, keepdims=True)), int(counts.sum()))


def take_windows(ranks: Int32s, offsets: Ints, counts: Int64s, dimensions: int) -> tuple[Int32s, Windows]:
    """The ranks of the sampled tokens, and their windows. A word without a rank has -1.

    A token is chosen by a hash of its sentence and place, so it does not matter which shard holds it.
    """
    targets, windows = np.empty(len(ranks), np.int32), np.full((len(ranks), 2 * _REACH), _NOTHING, np.uint16)
    enough = max(dimensions**2 // 10, _LEAST_WINDOWS)  # more of a word's windows would not change its vector
    taken = _take_windows(ranks, offsets, 2.0**32 * enough / counts, targets, windows)
    return targets[:taken], windows[:taken]


def profile_rows(words: pa.Array, counts: Int64s, rows: Int32s, windows: Windows, columns: Columns) -> sp.csc_array:
    """A row for each word, from the windows of its tokens in any order. `rows` says whose each window is."""
    offsets, windows = offsets_of(np.bincount(rows, minlength=len(words))), windows.take(np.argsort(rows), axis=0)
    logs, blocks = np.log(np.arange(1, 4096)), []
    fading = (1 / (1 + (counts / (_FUNCTION_SHARE * columns.tokens)) ** 2)).astype(np.float32)
    for (start, stop, weight), of, expected in zip(_SPANS, columns.of, columns.logs, strict=True):
        room = len(windows) * (stop - start)
        content = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(offsets), np.int32)
        scratch = np.zeros(_NOTHING, np.int32), np.zeros(_NOTHING + 1, np.int32)
        size = _positive_pmi(offsets, windows, start, stop, weight, of, expected, logs, *content, *scratch)
        if stop > 2:
            content[0][:size] *= fading.repeat(np.diff(content[2]))
        blocks.append(sp.csr_array((content[0][:size], content[1][:size], content[2]), (len(words), _NOTHING)).tocsc())
    return sp.hstack([*blocks, _spelling(words, counts)], format="csc")


def _spelling(words: pa.Array, counts: Int64s) -> sp.csc_array:
    lower = pc.utf8_lower(words)
    endings = [SHAPES + hash_words(suffixes(lower, length)) % _SUFFIX_COLUMNS for length in (1, 2, 3, 4)]
    features = np.stack([shapes(words), *endings], 1).astype(np.int32)
    emphasis = (1 + (_THIN_COUNT / np.maximum(counts, LEAST_COUNT)) ** 2) * np.sqrt(
        _AMPLE_COUNT / (_AMPLE_COUNT + counts)
    )
    weights = np.outer(emphasis, _SPELLING_WEIGHTS).astype(np.float32)
    offsets = np.arange(len(words) + 1, dtype=np.int32) * features.shape[1]
    return sp.csr_array((weights.ravel(), features.ravel(), offsets), (len(words), SHAPES + _SUFFIX_COLUMNS)).tocsc()


def find_basis(profiles: sp.csc_array, dimensions: int, seed: int) -> Float32s:
    """Column by dimension: the scaled right singular vectors, by a randomised SVD with power iterations."""
    left = np.random.default_rng(seed).standard_normal((profiles.shape[0], dimensions + _OVERSAMPLING), np.float32)
    for _ in range(1 if dimensions <= 100 else 2):  # later singular values lie closer together
        left = _orthonormal(_times(profiles, _transposed_times(profiles, left)))[0]
    right, singular = _orthonormal(_transposed_times(profiles, left))
    return right[:, :dimensions] * singular[:dimensions] ** np.float32(_SINGULAR_POWER - 1)


def project(profiles: sp.csc_array, basis: Float32s) -> Float32s:
    """Unit vectors, even for a word that has nothing in common with those of the basis."""
    rows = _times(profiles, basis)
    rows[~rows.any(1), 0] = 1
    return unit_rows(rows)


def unit_rows(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-18)


def _orthonormal(tall: Float32s) -> tuple[Float32s, Float32s]:
    """The left singular vectors and the singular values, falling."""
    squares, rotation = np.linalg.eigh((tall.T @ tall).astype(np.float64))
    singular = np.sqrt(np.maximum(squares[::-1], 1e-7 * squares[-1]))
    return tall @ (rotation[:, ::-1] / singular).astype(np.float32), singular.astype(np.float32)


# Both products go column by column, so that what they reach at random is the words' side, which fits the cache.
def _times(matrix: sp.csc_array, dense: Float32s) -> Float32s:
    product = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    _multiply(matrix.indptr, matrix.indices, matrix.data, product, np.ascontiguousarray(dense), False)
    return product


def _transposed_times(matrix: sp.csc_array, dense: Float32s) -> Float32s:
    product = np.zeros((matrix.shape[1], dense.shape[1]), np.float32)
    _multiply(matrix.indptr, matrix.indices, matrix.data, dense, product, True)
    return product


@kernel
def _multiply(
    offsets: Ints, rows: Int32s, values: Float32s, by_row: Float32s, by_column: Float32s, transposed: bool
) -> None:
    for column in range(len(offsets) - 1):
        for j in range(offsets[column], offsets[column + 1]):
            row, value = np.uint32(rows[j]), values[j]
            if transposed:
                for k in range(by_row.shape[1]):
                    by_column[column, k] += value * by_row[row, k]
            else:
                for k in range(by_row.shape[1]):
                    by_row[row, k] += value * by_column[column, k]


@kernel
def _take_windows(ranks: Int32s, offsets: Ints, odds: Float64s, targets: Int32s, windows: Windows) -> int:
    taken, multiplier = 0, np.uint64(0x9E3779B97F4A7C15)
    for sentence in range(len(offsets) - 1):
        start, stop, state = offsets[sentence], offsets[sentence + 1], np.uint64(1)
        for i in range(start, stop):
            state = (state ^ (state >> np.uint64(29)) ^ np.uint64(ranks[i] + 1)) * multiplier
        for i in range(start, stop):
            state = (state ^ (state >> np.uint64(29))) * multiplier + np.uint64(1)
            if ranks[i] < 0 or (state >> np.uint64(32)) >= odds[ranks[i]]:
                continue
            for side in range(2):
                for distance in range(_REACH):
                    j = i + (2 * side - 1) * (distance + 1)
                    if not start <= j < stop:
                        windows[taken, 2 * distance + side] = _EDGE
                        break
                    if 0 <= ranks[j] < CONTEXTS:
                        windows[taken, 2 * distance + side] = ranks[j]
            targets[taken] = ranks[i]
            taken += 1
    return taken


@kernel
def _positive_pmi(
    offsets: Ints,
    windows: Windows,
    start: int,
    stop: int,
    weight: float,
    column_of: Int32s,
    expected: Float64s,
    logs: Float64s,
    values: Float32s,
    columns: Int32s,
    ends: Int32s,
    seen: Int32s,
    touched: Int32s,
) -> int:
    """Fill a CSR matrix whose rows have the length `weight`; returns its number of entries."""
    size = 0
    for row in range(len(offsets) - 1):
        found, total = 0, 0
        for token in range(offsets[row], offsets[row + 1]):
            for place in range(start, stop):
                column = column_of[windows[token, place]]
                if column >= 0:
                    touched[found] = column
                    found += seen[column] == 0
                    seen[column] += 1
                    total += 1
        floor, squares = np.log(max(total, 1)) + _SHIFT, 0
        for i in range(found):
            column = touched[i]
            count, seen[column] = seen[column], 0
            pmi = (logs[count - 1] if count <= len(logs) else np.log(count)) - floor - expected[column]
            value = int(1024 * pmi * count / (count + 1))  # whole, so that the length ignores the windows' order
            if value > 0:
                values[size], columns[size] = value, column
                squares += value * value
                size += 1
        scale = np.float32(weight / np.sqrt(max(squares, 1)))
        for j in range(ends[row], size):
            values[j] *= scale
        ends[row + 1] = size
    return size
