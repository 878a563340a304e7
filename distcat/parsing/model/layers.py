"""The kernels of the arc scorer.

A row's result depends on that row alone, which BLAS does not promise, so no batch or shard size changes a tree.
Widths are whole vectors.
"""

import numpy as np

from distcat.arrays import Float32s, Int64s
from distcat.compiled import kernel
from distcat.simd import VECTOR_SIZE, larger, load, load_one, spread, store, total

FAR = 12  # greater distances count as this one
_MOST_BETWEEN = 40  # words that an arc sees itself pass over
_NEGLIGIBLE = 1e-4


@kernel
def transform(inputs: Float32s, taps: Int64s, weights: Float32s, floor: float, out: Float32s) -> None:
    """Each row of `out` is the rows of `inputs` that its `taps` name, end to end, times `weights`; at least `floor`.

    The last row of `weights` is the bias. Six rows at a time fill the registers.
    """
    last, depth, width, least = len(taps) - 1, inputs.shape[1], weights.shape[1], spread(np.float32(floor))
    for r0 in range(0, last + 1, 6):
        r1, r2, r3, r4, r5 = (
            min(r0 + 1, last),
            min(r0 + 2, last),
            min(r0 + 3, last),
            min(r0 + 4, last),
            min(r0 + 5, last),
        )
        for column in range(0, width, VECTOR_SIZE):
            s0 = s1 = s2 = s3 = s4 = s5 = load(weights, (len(weights) - 1) * width + column)
            for tap in range(taps.shape[1]):
                i0, i1, i2 = taps[r0, tap] * depth, taps[r1, tap] * depth, taps[r2, tap] * depth
                i3, i4, i5 = taps[r3, tap] * depth, taps[r4, tap] * depth, taps[r5, tap] * depth
                for k in range(depth):
                    weight = load(weights, (tap * depth + k) * width + column)
                    s0 = s0 + load_one(inputs, i0 + k) * weight
                    s1 = s1 + load_one(inputs, i1 + k) * weight
                    s2 = s2 + load_one(inputs, i2 + k) * weight
                    s3 = s3 + load_one(inputs, i3 + k) * weight
                    s4 = s4 + load_one(inputs, i4 + k) * weight
                    s5 = s5 + load_one(inputs, i5 + k) * weight
            store(out, r0 * width + column, larger(s0, least))
            store(out, r1 * width + column, larger(s1, least))
            store(out, r2 * width + column, larger(s2, least))
            store(out, r3 * width + column, larger(s3, least))
            store(out, r4 * width + column, larger(s4, least))
            store(out, r5 * width + column, larger(s5, least))


@kernel
def add_rows(rows: Int64s, values: Float32s, sums: Float32s) -> None:
    """`np.add.at`, many times faster."""
    for place in range(len(rows)):
        row, own = sums[rows[place]], values[place]
        for k in range(len(row)):
            row[k] += own[k]


@kernel
def score_arcs(roles: Float32s, offsets: Int64s, reach: Float32s, outer: Float32s, scores: Float32s) -> None:
    """Each sentence's scores[head, dependent], end to end, with the root's on the diagonal. A word's best is 0.

    `roles` is (words, 3, units): what a word brings to an arc as its head, as its dependent and as a word between.
    An arc's units are the sum of those and `reach[FAR + head - dependent]`. `outer` weighs them, by the arc's side.
    """
    units, at, zero = roles.shape[2], 0, spread(np.float32(0))
    passed = np.empty(units, np.float32)
    for sentence in range(len(offsets) - 1):
        start, n = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        for d in range(n):
            best = np.float32(-np.inf)
            for side in range(3):  # the head is before the word, is the word, or is after it
                for u in range(0, units, VECTOR_SIZE):
                    store(passed, u, load(roles, (3 * (start + d) + 1) * units + u))
                for k in range(1, (d, 1, n - 1 - d)[side] + 1):
                    h, far, sums = d + (side - 1) * k, (FAR + (side - 1) * min(k, FAR)) * units, zero
                    head = 3 * (start + h) * units
                    for u in range(0, units, VECTOR_SIZE):
                        own = load(passed, u)
                        hidden = larger(own + load(roles, head + u) + load(reach, far + u), zero)
                        sums = sums + hidden * load(outer, side * units + u)
                        if k <= _MOST_BETWEEN:
                            store(passed, u, own + load(roles, head + 2 * units + u))
                    scores[at + h * n + d] = score = total(sums)
                    best = max(best, score)
            for h in range(n):
                scores[at + h * n + d] -= best
        at += n * n


@kernel
def arc_gradients(
    roles: Float32s,
    offsets: Int64s,
    reach: Float32s,
    outer: Float32s,
    errors: Float32s,
    gradients: tuple[Float32s, Float32s, Float32s],
) -> None:
    """Add those of `roles`, `reach` and `outer`, given those of the scores. A word's `errors` must sum to 0."""
    for_roles, for_reach, for_outer = gradients
    units, at = roles.shape[2], 0
    passed, beyond = np.empty(units, np.float32), np.empty(units, np.float32)
    for sentence in range(len(offsets) - 1):
        start, n = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        for d in range(n):
            for side in range(3):
                step, farthest = side - 1, (d, 1, n - 1 - d)[side]
                while farthest and abs(errors[at + (d + step * farthest) * n + d]) < _NEGLIGIBLE:
                    farthest -= 1
                for u in range(units):
                    passed[u], beyond[u] = roles[start + d, 1, u], 0
                for k in range(1, min(farthest, _MOST_BETWEEN) + 1):
                    word = start + d + step * k
                    for u in range(units):
                        passed[u] += roles[word, 2, u]
                for k in range(farthest, 0, -1):  # inwards, so `beyond` sums the arcs that pass over this word
                    word, far = start + d + step * k, FAR + step * min(k, FAR)
                    if k <= _MOST_BETWEEN:
                        for u in range(units):
                            passed[u] -= roles[word, 2, u]
                        for u in range(units):
                            for_roles[word, 2, u] += beyond[u]
                    error = errors[at + (word - start) * n + d]
                    if abs(error) >= _NEGLIGIBLE:
                        for u in range(units):
                            hidden = max(passed[u] + roles[word, 0, u] + reach[far, u], np.float32(0))
                            back = error * outer[side, u] * np.float32(hidden > 0)
                            for_outer[side, u] += error * hidden
                            for_roles[word, 0, u] += back
                            for_reach[far, u] += back
                            beyond[u] += back
                for u in range(units):
                    for_roles[start + d, 1, u] += beyond[u]
        at += n * n
