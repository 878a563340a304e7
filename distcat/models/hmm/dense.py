"""Forward-backward where any word may take any category: many sentences to each matrix product, in float32."""

import numpy as np

from distcat.arrays import Array
from distcat.compiled import kernel
from distcat.learn.model import UNIT

_SENTENCES_AT_ONCE = 64
_FLOOR = np.float32(1e-15)  # products of two such numbers are still normal floats, so arithmetic stays fast


def expect(ids: Array, offsets: Array, emissions: Array, transitions: Array, emitted: Array, moved: Array) -> int:
    """Add expected counts to `emitted` (word by state) and `moved`, and return the log-likelihood, in UNITs.

    `transitions` has the sentence boundary as its last row and column. No sentence is empty.
    """
    states = emissions.shape[1]
    padded = np.zeros((states + 1, -(-states // 8) * 8), np.float32)  # whole vector registers
    padded[:, :states] = np.maximum(transitions[:, :states], _FLOOR)
    inner, ends = np.zeros((padded.shape[1],) * 2, np.float32), np.zeros(padded.shape[1], np.float32)
    inner[:states], ends[:states] = padded[:states], np.maximum(transitions[:states, states], _FLOOR)
    order = np.argsort(-np.diff(offsets), kind="stable")
    begins, lengths = offsets[order], np.diff(offsets)[order]
    sums = np.zeros((len(inner) + 2, len(inner)))  # transitions, then starts, then ends
    forward, scaled, backward = np.zeros((3, int(lengths[:_SENTENCES_AT_ONCE].sum()), len(inner)), np.float32)
    tables = emissions, padded[states], inner, inner.T.copy(), ends
    logarithm = _run(ids, begins, lengths, *tables, forward, scaled, backward, emitted, sums)
    counts = np.zeros(moved.shape)
    counts[:states, :states] = (sums[:-2] * inner)[:states, :states]
    counts[states, :states], counts[:states, states] = sums[-2:, :states]
    moved += np.rint(counts * UNIT).astype(np.int64)
    return round(logarithm * UNIT) if np.isfinite(logarithm) else 0


@kernel
def _run(
    ids: Array,
    begins: Array,
    lengths: Array,
    emissions: Array,
    opening: Array,
    inner: Array,
    transposed: Array,
    closing: Array,
    forward: Array,
    scaled: Array,
    backward: Array,
    emitted: Array,
    sums: Array,
) -> float:
    """Rows are tokens, by position and then by sentence; sentences are longest first, so each position is one block."""
    states, width = emissions.shape[1], len(inner)
    pairs, product = np.zeros((width, width), np.float32), np.zeros((width, width), np.float32)
    rows = np.zeros(lengths[0] + 2 if len(lengths) else 0, np.int64)
    logarithm = 0.0
    for group in range(0, len(lengths), _SENTENCES_AT_ONCE):
        longest, active = lengths[group], min(_SENTENCES_AT_ONCE, len(lengths) - group)
        running = 1.0
        for t in range(longest):
            while lengths[group + active - 1] <= t:
                active -= 1
            rows[t + 1] = rows[t] + active
            if t:
                np.dot(forward[rows[t - 1] : rows[t - 1] + active], inner, forward[rows[t] : rows[t + 1]])
            for s in range(active):
                here, weights = forward[rows[t] + s], scaled[rows[t] + s]
                before, emission = here if t else opening, emissions[ids[begins[group + s] + t]]
                for k in range(states):
                    weights[k] = max(np.float32(emission[k]), _FLOOR * _FLOOR)
                total = np.float32(0)
                for k in range(width):
                    total += before[k] * weights[k]
                scale = np.float32(1) / total
                for k in range(width):
                    weights[k] *= scale
                if not t:
                    for k in range(width):
                        here[k] = opening[k]
                for k in range(width):
                    here[k] = max(here[k] * weights[k], _FLOOR)
                running *= np.float64(total)
                if running < 1e-200:
                    logarithm, running = logarithm + np.log(running), 1.0
        logarithm += np.log(running)
        rows[longest + 1] = rows[longest]

        for t in range(longest - 1, -1, -1):
            active, continuing = rows[t + 1] - rows[t], rows[t + 2] - rows[t + 1]
            if continuing:
                later = scaled[rows[t + 1] : rows[t + 2]]
                np.dot(later, transposed, backward[:continuing])
                np.dot(forward[rows[t] : rows[t] + continuing].T, later, product)
                for j in range(width):
                    for k in range(width):
                        pairs[j, k] += product[j, k]
            for s in range(active):
                here, weights, after = forward[rows[t] + s], scaled[rows[t] + s], backward[s]
                if s >= continuing:
                    total = np.float32(0)
                    for k in range(width):
                        total += here[k] * closing[k]
                    logarithm += np.log(np.float64(total))
                    for k in range(width):
                        after[k] = closing[k] / total
                        sums[width + 1, k] += here[k] * after[k]
                counts = emitted[ids[begins[group + s] + t]]
                for k in range(states):
                    counts[k] += np.int32(min(here[k] * after[k], np.float32(1)) * np.float32(UNIT) + np.float32(0.5))
                if not t:
                    for k in range(width):
                        sums[width, k] += here[k] * after[k]
                for k in range(width):
                    weights[k] = max(weights[k] * after[k], _FLOOR)
        for j in range(width):
            for k in range(width):
                sums[j, k] += pairs[j, k]
                pairs[j, k] = 0
    return logarithm
