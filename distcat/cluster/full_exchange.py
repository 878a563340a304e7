"""Exchange over every word and its full counts, against a frozen class table (after Uszkoreit and Brants 2008).

The objective is the class-bigram log likelihood of damped counts, plus a multiple of the spherical k-means objective:
the summed lengths of the classes' weighted vector sums. A word's weight is the root of its count, so its neighbours
decide where it is frequent, and its vector, which knows wider contexts and spelling, where it is rare.

Labels are by rank. After the classes come two fixed ones: for all the words without a rank, and for the boundary.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from distcat.arrays import Array, Bools, Float32s, Float64s, Int32s, Int64s, Ints
from distcat.cluster.exchange import _growth
from distcat.cluster.vectors import unit_rows
from distcat.compiled import kernel

Int8s: TypeAlias = NDArray[np.int8]

FIXED = 2
GRAINS = 16  # damped counts are whole numbers of these parts of a token, so sums of them are exact
START_WORDS = 30_000
DAMPING = 0.83
_TOKENS, _VECTOR_WEIGHTS = (60e6, 240e6), (18.0, 45.0)  # likelihood grows faster with the text than the vectors' term
_WORD_SCALE, _CENTROID_SCALE = 127, 2048  # whole coordinates this small have exact products in float32, on any BLAS
_SINGLETON_SHARE = 0.3
_KMEANS_ROUNDS = 8
_STAGE_WEIGHT = 0.25
_SMOOTHING = 0.1 * GRAINS
_SHORTLIST, _LONG_SHORTLIST, _FREQUENT_MASS = 4, 32, 500 * GRAINS
_QUOTA = 0.25
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Block:
    """Some words, with all that is known of them."""

    ranks: Int64s
    counts: Int64s
    vectors: Int8s  # as `quantised` gives them
    neighbours: sp.csr_array  # damped counts: a column for each label on the right, then for each on the left

    @property
    def weights(self) -> Int64s:
        return np.rint(np.sqrt(self.counts)).astype(np.int64)

    def only(self, is_kept: Bools) -> "Block":
        """The mask is by rank."""
        rows = np.flatnonzero(is_kept[self.ranks])
        return Block(self.ranks[rows], self.counts[rows], self.vectors[rows], self.neighbours[rows])


class Table(NamedTuple):
    """All that the driver sums, in integers."""

    pairs: Int64s  # damped class bigrams
    sums: Int64s  # each class's weighted sum of vectors


class Moves(NamedTuple):
    ranks: Int64s
    labels: Int32s
    gains: Float64s  # in nats
    masses: Float64s  # damped counts


def damped(counts: Int64s) -> Int64s:
    return np.rint(GRAINS * counts.astype(np.float64) ** DAMPING).astype(np.int64)


def vector_weight(tokens: int) -> float:
    return float(np.interp(tokens, _TOKENS, _VECTOR_WEIGHTS))


def quantised(vectors: Float32s) -> Int8s:
    return np.rint(_WORD_SCALE * vectors).astype(np.int8)


def centroids_of(sums: Ints) -> Float32s:
    return np.rint(_CENTROID_SCALE * unit_rows(sums.astype(np.float64))).astype(np.float32)


def nearest(vectors: Int8s, centroids: Float32s) -> Int32s:
    pieces = np.array_split(vectors, len(vectors) // _ROWS_AT_ONCE + 1)
    return np.concatenate([(piece.astype(np.float32) @ centroids.T).argmax(1) for piece in pieces]).astype(np.int32)


def class_sums(vectors: Int8s, weights: Array, labels: Int32s, classes: int) -> Array:
    return sp.csr_array((weights, (labels, np.arange(len(labels)))), (classes, len(labels))) @ vectors


def first_labels(vectors: Int8s, counts: Int64s, staged: sp.csr_array | None, classes: int, seed: int) -> Int32s:
    """For the most frequent words: a class each for the very first, and weighted k-means for the others.

    Likelihood wants the first apart, and exchange seldom frees a class for one of them. `staged` has the first words'
    memberships in the NRPMI stages' clusters, and each word is drawn towards the centroids of its own.
    """
    if staged is not None:
        staged, points = staged[: len(vectors)], vectors / np.float32(_WORD_SCALE)
        known = points[: staged.shape[0]]
        known += _STAGE_WEIGHT * (staged @ unit_rows(staged.T @ (np.sqrt(counts[: len(known), None]) * known)))
        vectors = quantised(unit_rows(points))
    singletons = int(_SINGLETON_SHARE * classes)
    vectors, weights, shared = vectors[singletons:], np.sqrt(counts[singletons:]), classes - singletons
    drawn = np.argsort(np.random.default_rng(seed).exponential(size=len(weights)) / weights)[:shared]
    labels = nearest(vectors, centroids_of(vectors[drawn]))
    for _ in range(_KMEANS_ROUNDS):
        labels = nearest(vectors, centroids_of(class_sums(vectors, weights, labels, shared)))
    return np.append(np.arange(singletons), singletons + labels).astype(np.int32)


def tally(block: Block, labels: Int32s, is_counted: Bools, classes: int) -> Table:
    """The block's share of the vectors of the counted words, and of the bigrams that hold one.

    A bigram of two counted words is its left word's.
    """
    rows, width = np.flatnonzero(is_counted[block.ranks]), classes + FIXED
    own, pairs, matrix = labels[block.ranks[rows]], np.zeros((width, width), np.int64), block.neighbours
    _tally(rows, own, matrix.indptr, matrix.indices, matrix.data, labels, is_counted, pairs)
    return Table(pairs, class_sums(block.vectors[rows], block.weights[rows], own, classes))


@dataclass(frozen=True)
class Frozen:
    """What workers score against in one round."""

    labels: Int32s
    cells: Float32s  # class by context; a context is a class on the right or, further on, on the left
    logs: Float32s  # context by class: log p(context | class), smoothed
    totals: Float64s  # side by class
    centroids: Float32s
    lengths: Float32s  # of the vector sums

    @classmethod
    def of(cls, table: Table, labels: Int32s) -> "Frozen":
        classes, sides = len(table.sums), np.stack((table.pairs, table.pairs.T))[:, : len(table.sums)]
        totals, cells = sides.sum(2).astype(np.float64), np.hstack(tuple(sides)).astype(np.float32)
        smoothed = (totals + _SMOOTHING * (classes + FIXED)).astype(np.float32)
        logs = np.log((cells.T + np.float32(_SMOOTHING)).reshape(2, -1, classes) / smoothed[:, None])
        logs, lengths = np.ascontiguousarray(logs.reshape(-1, classes)), np.linalg.norm(table.sums, axis=1)
        return cls(labels, cells, logs, totals, centroids_of(table.sums), (lengths / _WORD_SCALE).astype(np.float32))


def propose(block: Block, frozen: Frozen, vector_weight: float, inertia: float = 0.0) -> Moves:
    """Each word's best move, were it alone to move, if that gains more than `inertia` nats for each damped token."""
    size, matrix, width = len(block.ranks), block.neighbours, len(frozen.logs)
    labels, gains, masses = np.zeros(size, np.int32), np.zeros(size), np.zeros(size)
    weights = block.weights.astype(np.float32)
    scratch: tuple[Array, ...] = (np.zeros(width, np.float32), np.zeros(width + 1, np.int32))
    scratch += (np.zeros(width, np.float32), np.zeros(width, np.float32), np.zeros(_LONG_SHORTLIST + 1, np.int32))
    for start in range(0, size, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        vectors = block.vectors[rows].astype(np.float32)
        products, squares = vectors @ frozen.centroids.T, np.square(vectors).sum(1) / _WORD_SCALE**2
        words = block.ranks[rows], weights[rows], squares, products, matrix.indptr[start:], matrix.indices, matrix.data
        table = frozen.labels, frozen.cells, frozen.logs, frozen.totals, frozen.lengths
        _propose(*words, *table, np.float32(vector_weight * GRAINS), labels[rows], gains[rows], masses[rows], *scratch)
    is_move = (labels != frozen.labels[block.ranks]) & (gains > inertia * masses / GRAINS)
    return Moves(block.ranks[is_move], labels[is_move], gains[is_move], masses[is_move])


def admit(moves: Moves, labels: Int32s, table: Table) -> Int32s:
    """The labels after the best moves. Past its first, a class gains or loses only a share of its mass in one round.

    Each move was scored alone: without the quota, frequent words rush into the same small class, and out again.
    """
    order = np.lexsort((moves.ranks, -moves.gains))
    labels, room = labels.copy(), _QUOTA * table.pairs.sum(1)
    sizes, flows = np.bincount(labels, minlength=len(room)), np.zeros((2, len(room)))
    _admit(moves.ranks[order], moves.labels[order], moves.masses[order], room, sizes, flows, labels)
    return labels


@kernel
def _admit(
    ranks: Int64s, wanted: Int32s, masses: Float64s, room: Float64s, sizes: Int64s, flows: Float64s, labels: Int32s
) -> None:
    for i in range(len(ranks)):
        old, new, mass = labels[ranks[i]], wanted[i], masses[i]
        has_exit = sizes[old] > 1 and (flows[0, old] == 0 or flows[0, old] + mass <= room[old])
        if has_exit and (flows[1, new] == 0 or flows[1, new] + mass <= room[new]):
            labels[ranks[i]] = new
            flows[0, old] += mass
            flows[1, new] += mass
            sizes[old] -= 1
            sizes[new] += 1


@kernel
def _tally(
    rows: Int64s,
    own: Int32s,
    offsets: Ints,
    neighbours: Ints,
    counts: Int64s,
    labels: Int32s,
    is_counted: Bools,
    pairs: Int64s,
) -> None:
    for i in range(len(rows)):
        for j in range(offsets[rows[i]], offsets[rows[i] + 1]):
            if neighbours[j] < len(labels):
                pairs[own[i], labels[neighbours[j]]] += counts[j]
            elif not is_counted[neighbours[j] - len(labels)]:
                pairs[labels[neighbours[j] - len(labels)], own[i]] += counts[j]


@kernel
def _exact_growth(x: float, a: float) -> float:
    """(x + a) log(x + a) - x log x - a."""
    if a <= 0:
        return 0.0
    return a * np.log(x + a) - a + (x * np.log1p(a / x) if x > 0 else 0.0)


@kernel
def _propose(
    ranks: Int64s,
    weights: Float32s,
    squares: Float32s,
    products: Float32s,
    offsets: Ints,
    neighbours: Ints,
    counts: Int64s,
    labels: Int32s,
    cells: Float32s,
    logs: Float32s,
    totals: Float64s,
    lengths: Float32s,
    pull: np.float32,
    chosen: Int32s,
    gains: Float64s,
    masses: Float64s,
    seen: Float32s,
    touched: Int32s,
    pulls: Float32s,
    scores: Float32s,
    shortlist: Int32s,
) -> None:
    """A first-order score shortlists a few classes, and only those get the full gain."""
    classes, ids = len(lengths), len(labels)
    width = classes + FIXED
    for row in range(len(ranks)):
        word, weight, square = ranks[row], weights[row], squares[row]
        old, found, loop, after, before = labels[word], 0, 0.0, 0.0, 0.0
        for j in range(offsets[row], offsets[row + 1]):
            is_left = neighbours[j] >= ids
            other = neighbours[j] - ids * is_left
            before += counts[j] * is_left
            after += counts[j] * (not is_left)
            if other == word:
                loop = counts[j]
            else:
                context = labels[other] + width * is_left
                touched[found] = context
                found += seen[context] == 0
                seen[context] += counts[j]

        # How much longer each vector sum is with the word than without, in a form where nothing cancels.
        twice = np.float32(2 / (_WORD_SCALE * _CENTROID_SCALE))
        for c in range(classes):
            more = weight * (twice * products[row, c] * lengths[c] + weight * square)
            pulls[c] = pull * more / (np.sqrt(max(lengths[c] * lengths[c] + more, np.float32(0))) + lengths[c])
            scores[c] = pulls[c]
        less = weight * (twice * products[row, old] * lengths[old] - weight * square)
        pulls[old] = pull * less / (np.sqrt(max(lengths[old] * lengths[old] - less, 0.0)) + lengths[old] + 1e-9)

        for i in range(found):
            context = np.uint32(touched[i])
            amount = seen[context]
            for c in range(classes):
                scores[c] += amount * logs[context, c]
        # The first order misjudges a word that is large beside the classes, so a frequent one tries more.
        room, listed, least = _SHORTLIST if after < _FREQUENT_MASS else _LONG_SHORTLIST, 0, np.float32(-np.inf)
        shortlist[0] = old
        for c in range(classes):
            if scores[c] > least and c != old:
                listed = place = min(listed + 1, room)
                while place > 1 and scores[c] > scores[shortlist[place - 1]]:
                    shortlist[place] = shortlist[place - 1]
                    place -= 1
                shortlist[place] = c
                if listed == room:
                    least = scores[shortlist[room]]

        staying, best = 0.0, -np.inf
        for place in range(listed + 1):
            c, is_own = shortlist[place], place == 0
            gain = pulls[c] - _exact_growth(totals[0, c] - is_own * after, after)
            gain -= _exact_growth(totals[1, c] - is_own * before, before)
            within = seen[c] + seen[width + c] + loop  # these all land in one cell
            gain += _exact_growth(cells[c, c] - is_own * within, within)
            for i in range(found):
                context = touched[i]
                if context != c and context != width + c:
                    cell = cells[c, context]  # less what the word itself put there
                    if is_own:
                        cell -= seen[context]
                    elif context == old:
                        cell -= seen[width + c]
                    elif context == width + old:
                        cell -= seen[c]
                    gain += _growth(max(cell, np.float32(0)), seen[context])
            if is_own:
                staying = gain
            if gain > best:
                chosen[row], best = c, gain
        gains[row], masses[row] = (best - staying) / GRAINS, after
        for i in range(found):
            seen[touched[i]] = 0
