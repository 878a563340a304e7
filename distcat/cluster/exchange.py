"""Exchange: move each item in turn to the class that best explains its neighbours and its spelling."""

import numpy as np
from numpy.typing import NDArray

from distcat.arrays import Float32s, Float64s, Int32s, Int64s, Ints
from distcat.cluster.evidence import EMPHASIS, GRAINS, SMOOTHING, Evidence
from distcat.compiled import kernel

UNPLACED = -1
_VECTOR_SIZE = 8  # class rows are padded to whole vectors
_SETTLED = 200  # sweeps end when fewer than one item in this many moves


def exchange(evidence: Evidence, labels: Ints, classes: int, sweeps: int, inertia: Float64s | None = None) -> Int32s:
    """Better labels. Unplaced items get a class, and no class loses its last item.

    An item leaves its class only for a gain above its `inertia`, in nats.
    """
    items, rows = evidence.items, evidence.neighbours
    contexts, table, spelt = _tables(evidence, labels, classes)
    width = table.shape[1]
    totals = np.bincount(contexts[: items + 1], evidence.mass, width).astype(np.int32)
    types = np.bincount(contexts[:items], minlength=width).astype(np.float32)
    least_gains = np.zeros(items, np.float32) if inertia is None else inertia.astype(np.float32)
    given = rows.indptr, rows.indices, rows.data, evidence.mass, evidence.spelling, evidence.weights, evidence.sizes
    state = contexts, table, totals, spelt, types, np.zeros(items, np.int32)
    scratch = np.zeros(2 * width + 2, np.int32), np.zeros(2 * width + 1, np.uint32), *np.zeros((2, width), np.float32)
    for _ in range(sweeps):
        if _sweep(classes, least_gains, *given, *state, *scratch) <= items // _SETTLED:
            break
    return contexts[:items].astype(np.int32)


def class_pairs(evidence: Evidence, labels: Ints, classes: int) -> Float64s:
    """Damped class-bigram counts, (classes + 1, classes + 1) with the boundary last."""
    return _tables(evidence, labels, classes)[1][: classes + 1, : classes + 1].T.copy() / GRAINS


def _tables(evidence: Evidence, labels: Ints, classes: int) -> tuple[NDArray[np.uint32], Int32s, Float32s]:
    """The `contexts`, `table` and `spelt` of a sweep."""
    boundary, waiting, rows = classes, classes + 1, evidence.neighbours
    width = -(-(classes + 2) // _VECTOR_SIZE) * _VECTOR_SIZE
    placed = np.append(np.where(labels == UNPLACED, waiting, labels), boundary)
    contexts = np.concatenate((placed, placed + width)).astype(np.uint32)
    table, spelt = np.zeros((2 * width, width), np.int32), np.zeros((evidence.sizes.sum(), width), np.float32)
    _tally(rows.indptr, rows.indices, rows.data, evidence.spelling, contexts, table, spelt)
    return contexts, table, spelt


@kernel
def _log(x: np.float32) -> np.float32:
    """The logarithm of a positive number to 3e-4, in operations that vectorise."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23
    t = np.int32(bits - (exponent << 23)).view(np.float32) - np.float32(1)
    series = np.float32(0.355656) - np.float32(0.225818) * t
    series = np.float32(0.999489) + t * (np.float32(-0.502300) + t * series)
    return np.float32(np.int32(exponent)) * np.float32(0.6931472) + t * series


@kernel
def _between(x: np.float32, a: np.float32) -> np.float32:
    share = (np.float32(0.5) * x + np.float32(0.0736) * a) / (x + np.float32(0.2) * a)
    return x + share * a


@kernel
def _growth(x: np.float32, a: np.float32) -> np.float32:
    """(x + a) log(x + a) - x log x - a, to within a / 50.

    That is `a` times the logarithm of a point between x and x + a: one logarithm, and nothing to cancel.
    """
    return a * _log(_between(x, a))


@kernel
def _tally(
    offsets: Int32s,
    neighbours: Int32s,
    counts: Int32s,
    spelling: Int32s,
    contexts: NDArray[np.uint32],
    table: Int32s,
    spelt: Float32s,
) -> None:
    for item in range(len(offsets) - 1):
        own = contexts[item]
        for j in range(offsets[item], offsets[item + 1]):
            table[contexts[neighbours[j]], own] += counts[j]
    for item in range(len(spelling)):
        for t in range(spelling.shape[1]):
            if spelling[item, t] >= 0:
                spelt[spelling[item, t], contexts[item]] += 1


@kernel
def _sweep(
    classes: int,
    inertia: Float32s,
    offsets: Int32s,
    neighbours: Int32s,
    counts: Int32s,
    mass: Int32s,
    spelling: Int32s,
    weights: Float32s,
    sizes: Int64s,
    contexts: NDArray[np.uint32],  # of each column of `neighbours`
    table: Int32s,  # (2 * width, width)
    totals: Int32s,
    spelt: Float32s,  # (features, width)
    types: Float32s,
    rests: Int32s,
    seen: Int32s,
    touched: NDArray[np.uint32],
    gain: Float32s,
    points: Float32s,
) -> int:
    """One pass over the items; returns how many moved.

    A context is a class on the right or, `width` further on, on the left. `table` is context by class, so each
    class bigram stands in it twice and both sides of an item read whole rows. Unsigned indices spare a check for
    negative ones, and the body is one function because a call would count references to arrays that threads share.
    """
    items, width = len(spelling), len(totals)
    moved = 0
    for item in range(items):
        old = int(contexts[item])
        if old < classes and (types[old] == 1 or inertia[item] == np.inf):
            continue
        if rests[item] > 0:
            rests[item] -= 1
            continue
        # As its own neighbour, the item has two spare contexts, which count as seen already.
        contexts[item], contexts[item + items + 1], found = 2 * width, 2 * width + 1, 0
        seen[2 * width] = seen[2 * width + 1] = 1
        for j in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
            context = contexts[np.uint32(neighbours[j])]
            touched[np.uint64(found)] = context
            found += seen[context] == 0
            seen[context] += counts[j]
        loop = seen[2 * width] - 1

        label = old
        for sign in (-1, 1):  # out of the old class, then into the best
            if sign > 0:
                for c in range(width):
                    gain[c] = np.float32(-2) * _growth(np.float32(totals[c]), np.float32(mass[item]))
                for i in range(found):
                    context = touched[i]
                    amount = np.float32(seen[context])
                    for c in range(width):  # `_growth` in two loops, whose shorter steps the processor can overlap
                        points[c] = _between(np.float32(table[context, c]), amount)
                    for c in range(width):
                        gain[c] += amount * _log(points[c])
                # Neighbours on both sides within the item's own class all land in one cell.
                for i in range(classes if loop else found):
                    c = i if loop else int(touched[i])
                    if c < classes and (loop or seen[width + c]):
                        cell, after, before = np.float32(table[c, c]), np.float32(seen[c]), np.float32(seen[width + c])
                        gain[c] += _growth(cell, after + before + np.float32(loop))
                        gain[c] -= (_growth(cell, after) if after else 0) + (_growth(cell, before) if before else 0)
                emphasis = np.float32(max(1.0, mass[item] / GRAINS)) ** np.float32(EMPHASIS)
                for c in range(width):
                    gain[c] = gain[c] * np.float32(1 / GRAINS) + emphasis * _log(types[c] + np.float32(0.5))
                for t in range(len(weights)):
                    feature, weight, unseen = spelling[item, t], emphasis * weights[t], np.float32(SMOOTHING * sizes[t])
                    if feature >= 0:
                        for c in range(width):
                            gain[c] += weight * _log((spelt[feature, c] + np.float32(SMOOTHING)) / (types[c] + unseen))
                if old < classes:
                    gain[old] += inertia[item]
                best = second = np.float32(-np.inf)
                for c in range(classes):
                    label = c if gain[c] > best else label
                    best, second = max(best, gain[c]), max(second, min(best, gain[c]))
                if label == old:  # a clear winner is not asked again at once
                    rests[item] = min(3.0, (np.float64(best) - second) / (1.0 + 0.1 / GRAINS * mass[item]))

            for i in range(found):
                context = touched[i]
                change, left = sign * seen[context], np.int64(context >= width)
                table[context, np.uint64(label)] += change
                table[np.uint64(label + width - left * width), np.uint64(context - left * width)] += change
            table[label, label] += sign * loop
            table[width + label, label] += sign * loop
            totals[label] += sign * mass[item]
            types[label] += sign
            for t in range(len(weights)):
                if spelling[item, t] >= 0:
                    spelt[spelling[item, t], label] += sign

        for i in range(found):
            seen[touched[i]] = 0
        contexts[item], contexts[item + items + 1] = label, label + width
        moved += label != old
    return moved
