"""Forward-backward where any word may take any category: many sentences to each matrix product, in float32.

Tables are flat, in rows of `width`: the number of states, padded with zeros to whole vectors.
"""

import numpy as np

from distcat.arrays import Float32s, Float64s, Int32s, Int64s
from distcat.compiled import kernel
from distcat.learn.model import UNIT
from distcat.simd import VECTOR_SIZE, larger, load, load_one, spread, store, total

_TILE = 6  # rows of a product that fit in the registers at once
_SENTENCES_AT_ONCE = 4 * _TILE
_FLOOR = np.float32(1e-15)  # products of two such numbers are still normal floats, so arithmetic stays fast


def expect(
    ids: Int32s, offsets: Int64s, emissions: Float64s, transitions: Float64s, emitted: Int64s, moved: Int64s
) -> int:
    """Add expected counts to `emitted` and `moved`, and return the log-likelihood, in UNITs.

    Emissions are (words, states), and transitions (states + 1, states + 1) with the sentence boundary last.
    No sentence is empty.
    """
    states = emissions.shape[1]
    width, floored = -(-states // VECTOR_SIZE) * VECTOR_SIZE, np.maximum(transitions, _FLOOR)
    inner, edges = np.zeros((width, width), np.float32), np.zeros((2, width), np.float32)
    inner[:states, :states], edges[:, :states] = floored[:-1, :-1], (floored[-1, :-1], floored[:-1, -1])
    order = np.argsort(-np.diff(offsets), kind="stable")
    lengths = np.diff(offsets)[order]
    words, own_ids, own_emissions = _gather(ids, emissions, width)
    counts, pairs, at_edges = np.zeros_like(own_emissions), np.zeros((width, width)), np.zeros((2, width))
    room = np.zeros((3, int(lengths[:_SENTENCES_AT_ONCE].sum()) + _TILE, width), np.float32)
    tables = own_emissions, inner, inner.T.copy(), edges
    logarithm = _run(own_ids, offsets[order], lengths, *tables, room[0], room[1], room[2], counts, pairs, at_edges)
    _scatter(words, counts, emitted)
    transited = np.zeros(moved.shape)
    transited[:-1, :-1] = (pairs * inner)[:states, :states]
    transited[-1, :-1], transited[:-1, -1] = at_edges[:, :states]
    moved += np.rint(transited * UNIT).astype(np.int64)
    return round(logarithm * UNIT) if np.isfinite(logarithm) else 0


@kernel
def _gather(ids: Int32s, emissions: Float64s, width: int) -> tuple[Int32s, Int32s, Float32s]:
    """The batch's own words, its tokens as indices into them, and their emissions."""
    places = np.zeros(len(emissions), np.int32)
    words, own_ids = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    found = 0
    for token in range(len(ids)):
        if not places[ids[token]]:
            words[found] = ids[token]
            found += 1
            places[ids[token]] = found
        own_ids[token] = places[ids[token]] - 1
    table = np.zeros((found, width), np.float32)
    for place in range(found):
        row = emissions[words[place]]
        for k in range(len(row)):
            table[place, k] = row[k] + 1e-30
    return words[:found], own_ids, table


@kernel
def _scatter(words: Int32s, counts: Float32s, emitted: Int64s) -> None:
    for place in range(len(words)):
        row = emitted[words[place]]
        for k in range(len(row)):
            row[k] += np.int64(counts[place, k] * np.float64(UNIT) + 0.5)


@kernel
def _multiply(
    left: Float32s,
    left_at: int,
    down: int,
    along: int,
    right: Float32s,
    right_at: int,
    out: Float32s,
    out_at: int,
    rows: int,
    depth: int,
    adds: bool,
) -> None:
    """out = left @ right, or with `adds` out += it, writing up to a whole tile of rows.

    `down` and `along` are the left side's steps between rows and within one, so it can be read transposed.
    """
    width, zero = out.shape[1], spread(0.0)
    for row in range(0, rows, _TILE):
        for column in range(0, width, VECTOR_SIZE):
            at = out_at + row * width + column
            a = b = c = d = e = f = zero
            if adds:
                a, b, c = load(out, at), load(out, at + width), load(out, at + 2 * width)
                d, e, f = load(out, at + 3 * width), load(out, at + 4 * width), load(out, at + 5 * width)
            for k in range(depth):
                factor, i = load(right, right_at + k * width + column), left_at + row * down + k * along
                a = a + load_one(left, i) * factor
                b = b + load_one(left, i + down) * factor
                c = c + load_one(left, i + 2 * down) * factor
                d = d + load_one(left, i + 3 * down) * factor
                e = e + load_one(left, i + 4 * down) * factor
                f = f + load_one(left, i + 5 * down) * factor
            store(out, at, a)
            store(out, at + width, b)
            store(out, at + 2 * width, c)
            store(out, at + 3 * width, d)
            store(out, at + 4 * width, e)
            store(out, at + 5 * width, f)


@kernel
def _run(
    ids: Int32s,
    begins: Int64s,
    lengths: Int64s,
    emissions: Float32s,
    inner: Float32s,
    transposed: Float32s,
    edges: Float32s,
    forward: Float32s,
    scaled: Float32s,
    backward: Float32s,
    counts: Float32s,
    pairs: Float64s,
    at_edges: Float64s,
) -> float:
    """Rows are tokens, by position and then by sentence; sentences are longest first, so each position is one block."""
    width, floor = len(inner), spread(_FLOOR)
    group_pairs = np.zeros((width + _TILE, width), np.float32)
    rows = np.zeros(len(forward) + 2, np.int64)
    logarithm, running = 0.0, 1.0
    for group in range(0, len(lengths), _SENTENCES_AT_ONCE):
        longest, active = lengths[group], min(_SENTENCES_AT_ONCE, len(lengths) - group)
        for t in range(longest):
            while lengths[group + active - 1] <= t:
                active -= 1
            rows[t + 1] = rows[t] + active
            if t:
                _multiply(
                    forward, rows[t - 1] * width, width, 1, inner, 0, forward, rows[t] * width, active, width, False
                )
            for s in range(active):
                here, word, mass = (rows[t] + s) * width, ids[begins[group + s] + t] * width, spread(0.0)
                for k in range(0, width, VECTOR_SIZE):
                    joint = (load(forward, here + k) if t else load(edges, k)) * load(emissions, word + k)
                    store(forward, here + k, joint)
                    mass = mass + joint
                scale = spread(np.float32(1) / total(mass))
                for k in range(0, width, VECTOR_SIZE):
                    store(forward, here + k, larger(load(forward, here + k) * scale, floor))
                    store(scaled, here + k, load(emissions, word + k) * scale)
                running *= np.float64(total(mass))
                if not 1e-200 < running < 1e200:
                    logarithm, running = logarithm + np.log(running), 1.0
        rows[longest + 1] = rows[longest]

        for t in range(longest - 1, -1, -1):
            continuing, later = rows[t + 2] - rows[t + 1], rows[t + 1] * width
            _multiply(scaled, later, width, 1, transposed, 0, backward, 0, continuing, width, False)
            _multiply(forward, rows[t] * width, 1, width, scaled, later, group_pairs, 0, width, continuing, True)
            for s in range(rows[t + 1] - rows[t]):
                row, word = rows[t] + s, ids[begins[group + s] + t] * width
                if s >= continuing:
                    ending = np.float32(0)
                    for k in range(width):
                        ending += forward[row, k] * edges[1, k]
                    logarithm += np.log(np.float64(ending))
                    for k in range(width):
                        backward[s, k] = edges[1, k] / ending
                        at_edges[1, k] += forward[row, k] * backward[s, k]
                if not t:
                    for k in range(width):
                        at_edges[0, k] += forward[row, k] * backward[s, k]
                for k in range(0, width, VECTOR_SIZE):
                    after, here = load(backward, s * width + k), row * width + k
                    store(counts, word + k, load(counts, word + k) + load(forward, here) * after)
                    store(scaled, here, larger(load(scaled, here) * after, floor))
        for j in range(width):
            for k in range(width):
                pairs[j, k] += group_pairs[j, k]
                group_pairs[j, k] = 0
    return logarithm + np.log(running)
