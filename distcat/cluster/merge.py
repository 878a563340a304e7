"""The tree over the categories: always join the two whose union loses least mutual information."""

import numpy as np
from scipy.special import xlogy

from distcat.arrays import Array
from distcat.compiled import kernel


def merge_tree(pairs: Array) -> tuple[Array, Array]:
    """The joins down to one class, in SciPy's linkage numbering, and the bits of information at each number of classes.

    `pairs` counts class bigrams, with the boundary last. Each join updates all losses in O(classes²).
    """
    pairs = pairs.astype(np.float64)
    classes, total = len(pairs) - 1, max(pairs.sum(), 1.0)
    shares = pairs / total
    left, right = shares.sum(1), shares.sum(0)
    information = [xlogy(shares, shares).sum() - xlogy(left, left).sum() - xlogy(right, right).sum()]
    # Side by class by context. The boundary is context 0, so that the live contexts always come first.
    rows = np.ascontiguousarray([np.roll(side[:-1], 1, axis=1) for side in (pairs, pairs.T)])
    losses = np.zeros((classes, classes))  # below the diagonal
    own = np.zeros(classes)  # x log x, summed over each class's cells on both sides
    for a in range(classes):
        _set_losses(rows, own, losses, classes, a, a)
    nodes, merges = list(range(classes)), []
    for live in range(classes, 1, -1):
        low, high = _cheapest(losses, live)
        information.append(information[-1] - max(losses[high, low], 0.0) / total)
        merges.append(sorted((nodes[low], nodes[high])))
        _add_context(rows, own, losses, live, low + 1, -1.0)
        _add_context(rows, own, losses, live, high + 1, -1.0)
        _join(rows, own, losses, live, low, high)
        _add_context(rows, own, losses, live - 1, low + 1, 1.0)
        _set_losses(rows, own, losses, live - 1, low, live - 1)
        nodes[low], nodes[high] = 2 * classes - live, nodes[-1]
        nodes.pop()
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
def _add_context(rows: Array, own: Array, losses: Array, classes: int, context: int, sign: float) -> None:
    """Count one context in the loss of every pair of classes, or stop counting it."""
    column, terms = np.empty(classes), np.empty(classes)
    for side in range(2):
        for a in range(classes):
            x = column[a] = rows[side, a, context]
            term = terms[a] = _xlogx(x)
            own[a] += sign * term
            if x > 0:
                for b in range(a):
                    losses[a, b] -= sign * (_xlogx(x + column[b]) - term - terms[b])


@kernel
def _set_losses(rows: Array, own: Array, losses: Array, classes: int, a: int, others: int) -> None:
    """Work out afresh the loss of class `a` with each class below `others`."""
    own[a] = 0.0
    for side in range(2):
        for context in range(classes + 1):
            own[a] += _xlogx(rows[side, a, context])
    for b in range(others):
        if b != a:
            # The two sides would count the four cells within the pair twice.
            aa, ab, ba, bb = rows[0, a, a + 1], rows[0, a, b + 1], rows[0, b, a + 1], rows[0, b, b + 1]
            loss = _mixing(aa, ab) + _mixing(ba, bb) - _mixing(aa + ba, ab + bb) + own[a] + own[b]
            for side in range(2):
                first, second = 0.0, 0.0
                for context in range(classes + 1):
                    loss -= _xlogx(rows[side, a, context] + rows[side, b, context])
                    first += rows[side, a, context]
                    second += rows[side, b, context]
                loss += _mixing(first, second)
            losses[max(a, b), min(a, b)] = loss


@kernel
def _cheapest(losses: Array, classes: int) -> tuple[int, int]:
    low, high, least = 0, 1, np.inf
    for a in range(classes):
        for b in range(a):
            if losses[a, b] < least:
                low, high, least = b, a, losses[a, b]
    return low, high


@kernel
def _join(rows: Array, own: Array, losses: Array, classes: int, low: int, high: int) -> None:
    """The union takes the lower place, and the last class moves into the higher."""
    last = classes - 1
    own[high] = own[last]
    for side in range(2):
        for context in range(classes + 1):
            rows[side, low, context] += rows[side, high, context]
            rows[side, high, context] = rows[side, last, context]
        for a in range(last):
            rows[side, a, low + 1] += rows[side, a, high + 1]
            rows[side, a, high + 1] = rows[side, a, last + 1]
    for b in range(last):
        losses[max(b, high), min(b, high)] = losses[last, b]
