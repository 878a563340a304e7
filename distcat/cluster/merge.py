"""Joining classes two at a time, by the mutual information that each join loses."""

import numpy as np
from scipy.special import xlogy

from distcat.arrays import Array
from distcat.compiled import kernel


class Merger:
    """Class-bigram counts, with what joining any two classes would lose, kept current in O(classes²) a join.

    A joined class takes the lower of the two places, and the last class moves into the other.
    """

    def __init__(self, pairs: Array) -> None:
        self.classes = len(pairs) - 1
        # Side, class, context; the boundary is context 0, so class c is context c + 1.
        self._rows = np.stack([np.roll(side[:-1], 1, axis=1) for side in (pairs, pairs.T)]).astype(np.float64)
        self._losses = np.zeros((2, self.classes, self.classes))  # below the diagonal only
        self._overlap = np.zeros((self.classes, self.classes))
        _start(self._rows, self._losses, self._overlap)

    def side_losses(self) -> Array:
        """What each join loses about right neighbours, and about left ones, in nats; set below the diagonal."""
        return self._losses[:, : self.classes, : self.classes]

    def cheapest(self) -> tuple[int, int, float]:
        """The two classes whose join loses least mutual information, and that loss times the total count."""
        return _cheapest(self._losses, self._overlap, self.classes)

    def join(self, low: int, high: int) -> None:
        _join(self._rows, self._losses, self._overlap, self.classes, low, high)
        self.classes -= 1


def merge_tree(pairs: Array) -> tuple[Array, Array]:
    """The joins down to one class, in SciPy's linkage numbering, and the bits of information before and after each."""
    pairs = pairs.astype(np.float64)
    classes, total = len(pairs) - 1, max(pairs.sum(), 1.0)
    shares = pairs / total
    left, right = shares.sum(1), shares.sum(0)
    information = [xlogy(shares, shares).sum() - xlogy(left, left).sum() - xlogy(right, right).sum()]
    merger, nodes, merges = Merger(pairs), list(range(classes)), []
    for node in range(classes, 2 * classes - 1):
        low, high, loss = merger.cheapest()
        merger.join(low, high)
        merges.append(sorted((nodes[low], nodes[high])))
        nodes[low], nodes[high] = node, nodes[-1]
        nodes.pop()
        information.append(information[-1] - max(loss, 0.0) / total)
    return np.array(merges, np.int32).reshape(-1, 2), np.maximum(information, 0) / np.log(2)


def tree_paths(merges: Array) -> list[str]:
    """The Brown bit string of each class: its way down from the root."""
    classes = len(merges) + 1
    paths = [""] * (2 * classes - 1)
    for step in reversed(range(len(merges))):
        for bit, child in enumerate(merges[step]):
            paths[child] = paths[classes + step] + str(bit)
    return paths[:classes]


@kernel
def _xlogx(x: float) -> float:
    """x log x to double precision, in operations that vectorise."""
    bits = np.float64(x + 1e-300).view(np.int64)
    biased = np.uint64(bits + 0x00095F619980C433) >> np.uint64(52)
    mantissa = np.int64(bits - ((np.int64(biased) - 1023) << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    series = 1 / 11 + q * (1 / 13 + q * (1 / 15 + q / 17))
    series = 1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * series))))
    return x * (np.int32(np.int64(biased) - 1023) * 0.6931471805599453 + 2 * s * series)


@kernel
def _mixing(x: float, y: float) -> float:
    return _xlogx(x + y) - _xlogx(x) - _xlogx(y)


@kernel
def _add_context(rows: Array, losses: Array, classes: int, context: int, sign: float) -> None:
    """Count one context in the loss of every pair of classes, or stop counting it."""
    column, terms = np.empty(classes), np.empty(classes)
    for side in range(2):
        for a in range(classes):
            x = column[a] = rows[side, a, context]
            term = terms[a] = _xlogx(x)
            if x > 0:
                row = losses[side, a]
                for b in range(a):
                    row[b] -= sign * (_xlogx(x + column[b]) - term - terms[b])


@kernel
def _set_overlap(rows: Array, overlap: Array, a: int, b: int) -> None:
    """Both sides count the four cells within a pair; this is what to add to their sum to count them once."""
    aa, ab, ba, bb = rows[0, a, a + 1], rows[0, a, b + 1], rows[0, b, a + 1], rows[0, b, b + 1]
    overlap[max(a, b), min(a, b)] = _mixing(aa, ab) + _mixing(ba, bb) - _mixing(aa + ba, ab + bb)


@kernel
def _start(rows: Array, losses: Array, overlap: Array) -> None:
    classes = len(overlap)
    for a in range(classes):
        _set_losses(rows, losses, overlap, classes, a, a)


@kernel
def _set_losses(rows: Array, losses: Array, overlap: Array, classes: int, a: int, others: int) -> None:
    """Work out afresh the losses of class `a` with each class below `others`."""
    for b in range(others):
        if b != a:
            for side in range(2):
                first, second = rows[side, a], rows[side, b]
                shared, first_total, second_total = 0.0, 0.0, 0.0
                for context in range(classes + 1):
                    shared += _mixing(first[context], second[context])
                    first_total += first[context]
                    second_total += second[context]
                losses[side, max(a, b), min(a, b)] = _mixing(first_total, second_total) - shared
            _set_overlap(rows, overlap, a, b)


@kernel
def _cheapest(losses: Array, overlap: Array, classes: int) -> tuple[int, int, float]:
    low, high, least = 0, 1, np.inf
    for a in range(classes):
        for b in range(a):
            loss = losses[0, a, b] + losses[1, a, b] + overlap[a, b]
            if loss < least:
                low, high, least = b, a, loss
    return low, high, least


@kernel
def _join(rows: Array, losses: Array, overlap: Array, classes: int, low: int, high: int) -> None:
    last = classes - 1
    _add_context(rows, losses, classes, low + 1, -1.0)
    _add_context(rows, losses, classes, high + 1, -1.0)
    for side in range(2):
        for context in range(classes + 1):
            rows[side, low, context] += rows[side, high, context]
            rows[side, high, context] = rows[side, last, context]
        for a in range(last):
            rows[side, a, low + 1] += rows[side, a, high + 1]
            rows[side, a, high + 1] = rows[side, a, last + 1]
    for b in range(last):
        if b != high and high != last:
            for side in range(2):
                losses[side, max(b, high), min(b, high)] = losses[side, last, b]
            overlap[max(b, high), min(b, high)] = overlap[last, b]
    _add_context(rows, losses, last, low + 1, 1.0)
    _set_losses(rows, losses, overlap, last, low, last)
