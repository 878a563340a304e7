"""The tree over the categories: always join the two whose union loses least mutual information."""

import numpy as np

from distcat.arrays import Float64s, Int32s, Int64s, Ints
from distcat.compiled import kernel


def merge_tree(pairs: Int64s | Float64s) -> Int32s:
    """The joins down to one class, in SciPy's linkage numbering.

    `pairs` counts class bigrams, (classes + 1, classes + 1) with the boundary last; the joins are (classes - 1, 2).
    A join updates only the losses of classes that share one of its contexts.
    """
    classes = len(pairs) - 1
    # Context by class, for the left and the right. The boundary comes first, so that the live classes follow it.
    counts = np.roll(pairs.astype(np.float64), 1, (0, 1))
    sides = np.ascontiguousarray([counts, counts.T])
    totals = sides.sum(1)
    losses = np.zeros(counts.shape)  # below the diagonal
    for a in range(1, classes + 1):
        losses[a, :a] = _losses_with(sides, totals, a, a)
    nodes, merges = list(range(-1, classes)), []
    for last in range(classes, 1, -1):
        live = slice(last + 1)
        low, high = _cheapest(losses, last)
        merges.append(sorted((nodes[low], nodes[high])))
        _count_contexts(losses, sides[:, (low, high), live].reshape(4, -1), -1.0)
        # The union takes the lower place, and the last class moves into the higher.
        for table in (sides[:, live, live].T, sides[:, live, live].swapaxes(0, 1), totals.T):
            table[low] += table[high]
            table[high] = table[last]
            table[last] = 0
        losses[high, :high], losses[high:last, high] = losses[last, :high], losses[last, high:last]
        _count_contexts(losses, sides[:, low, :last], 1.0)
        fresh = _losses_with(sides, totals, low, last)
        losses[low, :low], losses[low:last, low] = fresh[:low], fresh[low:]
        nodes[low], nodes[high] = 2 * classes - last, nodes[-1]
        nodes.pop()
    return np.array(merges, np.int32).reshape(-1, 2)


def tree_paths(merges: Ints) -> list[str]:
    """The Brown bit string of each class: its way down from the root."""
    classes = len(merges) + 1
    paths = [""] * (2 * classes - 1)
    for step in reversed(range(len(merges))):
        for bit, child in enumerate(merges[step]):
            paths[child] = paths[classes + step] + str(bit)
    return paths[:classes]


def _entropy_terms(x: Float64s) -> Float64s:
    return x * np.log(x + 1e-300)


def _mixing(x: Float64s, y: Float64s) -> Float64s:
    return _entropy_terms(x + y) - _entropy_terms(x) - _entropy_terms(y)


def _losses_with(sides: Float64s, totals: Float64s, a: int, others: int) -> Float64s:
    """The loss of joining class `a` to each class below `others`."""
    # The two sides would count the four cells within the pair twice.
    aa, ab, ba, bb = sides[0, a, a], sides[0, a, :others], sides[1, a, :others], sides[0].diagonal()[:others]
    losses = _mixing(aa, ab) + _mixing(ba, bb) - _mixing(aa + ba, ab + bb)
    losses += _mixing(totals[:, [a]], totals[:, :others]).sum(0)
    for side in range(2):
        _credit_shared(losses, sides[side], sides[1 - side, a])
    return losses


def _count_contexts(losses: Float64s, contexts: Float64s, sign: float) -> None:
    """Count some contexts in the loss of every pair of classes, or stop counting them."""
    for counts in contexts:
        present = np.flatnonzero(counts)
        _credit_pairs(losses, present, counts[present], _entropy_terms(counts[present]), np.empty(len(present)), sign)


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
def _credit_shared(losses: Float64s, table: Float64s, own: Float64s) -> None:
    for context in range(len(own)):
        if own[context] > 0:
            x, term = own[context], _xlogx(own[context])
            for b in range(len(losses)):
                losses[b] -= _xlogx(x + table[context, b]) - term - _xlogx(table[context, b])


@kernel
def _credit_pairs(
    losses: Float64s, classes: Int64s, counts: Float64s, terms: Float64s, scratch: Float64s, sign: float
) -> None:
    for i in range(len(classes)):
        for j in range(i):  # apart from the scattered writes, so that it vectorises
            scratch[j] = _xlogx(counts[i] + counts[j]) - terms[i] - terms[j]
        for j in range(i):
            losses[classes[i], np.uint64(classes[j])] -= sign * scratch[j]


@kernel
def _cheapest(losses: Float64s, last: int) -> tuple[int, int]:
    low, high, least = 1, 2, np.inf
    for a in range(2, last + 1):
        for b in range(1, a):
            if losses[a, b] < least:
                low, high, least = b, a, losses[a, b]
    return low, high
