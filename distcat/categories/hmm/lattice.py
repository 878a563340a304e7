"""Forward-backward and Viterbi where each word has a few candidate categories, with first- or second-order transitions.

A state is a token's candidate, together with the previous token's if the order is 2. The sentence boundary is the
last word, and its only candidate is the last category. A sentence starts from two boundaries and ends in one.
"""

from typing import NamedTuple

import numpy as np

from distcat.arrays import Float64s, Int32s, Int64s, Ints
from distcat.compiled import kernel
from distcat.learn.model import UNIT

_Room = tuple[Int64s, Int64s, Int64s]  # what `_lay_out` fills in
at = np.uintp  # numba tests the sign of any other index


class Lattice(NamedTuple):
    starts: Int64s  # where each word's candidates start
    categories: Int32s  # of each candidate
    emissions: Float64s  # of each candidate
    transitions: Float64s  # (histories, width); a second-order history is earlier * width + later

    @classmethod
    def of(cls, starts: Ints, categories: Ints, emissions: Float64s, transitions: Float64s, width: int) -> "Lattice":
        """Adds the boundary after the given words. `width` counts the categories and the boundary."""
        return cls(
            np.concatenate((starts, starts[-1:] + 1), dtype=np.int64),
            np.concatenate((categories, [width - 1]), dtype=np.int32),
            np.concatenate((emissions, [1.0])),
            np.ascontiguousarray(transitions, np.float64).reshape(-1, width),
        )


@kernel
def _lay_out(ids: Ints, begin: int, end: int, starts: Int64s, second: bool, room: _Room) -> int:
    """For each position of a padded sentence: its first candidate, how many it has, and where its states start."""
    first, sizes, cells = room
    length = end - begin + 3
    cells[0] = 0
    for t in range(length):
        word = ids[begin + t - 2] if 2 <= t < length - 1 else len(starts) - 2
        first[t], sizes[t] = starts[word], starts[word + 1] - starts[word]
        cells[t + 1] = cells[t] + sizes[t] * (sizes[t - 1] if second and t else 1)
    return length


def _room(offsets: Int64s) -> _Room:
    longest = int(offsets[1] if len(offsets) == 2 else np.diff(offsets).max(initial=0)) + 4
    return np.zeros(longest, np.int64), np.zeros(longest, np.int64), np.zeros(longest, np.int64)


def expect(ids: Int32s, offsets: Int64s, lattice: Lattice) -> tuple[Int64s, Int64s, int]:
    """Expected counts of candidates (the boundary's last) and of transitions, and the log-likelihood, in UNITs."""
    emitted, moved = np.zeros(len(lattice.emissions), np.int64), np.zeros(lattice.transitions.shape, np.int64)
    return emitted, moved, _forward_backward(ids, offsets, lattice, _room(offsets), emitted, moved)


@kernel
def _forward_backward(ids: Ints, offsets: Int64s, lattice: Lattice, room: _Room, emitted: Int64s, moved: Int64s) -> int:
    starts, categories, emissions, transitions = lattice
    first, sizes, cells = room
    width = transitions.shape[1]
    second = transitions.shape[0] > width
    stride = width if second else 0
    forward, backward, scales = np.empty(0), np.empty(0), np.empty(len(first))
    likelihood = 0
    for sentence in range(len(offsets) - 1):
        length = _lay_out(ids, offsets[sentence], offsets[sentence + 1], starts, second, room)
        if cells[length] > len(forward):
            forward, backward = np.empty(2 * cells[length]), np.empty(2 * cells[length])
        for cell in range(cells[length]):
            forward[cell] = 0.0
        forward[cells[1]] = 1.0
        logarithm, product = 0.0, 1.0
        for t in range(2, length):
            total = 0.0
            for a in range(sizes[t - 2] if second else 1):
                for b in range(sizes[t - 1]):
                    weight = forward[cells[t - 1] + a * sizes[t - 1] + b]
                    history = categories[first[t - 2] + a] * stride + categories[first[t - 1] + b]
                    target = cells[t] + (b * sizes[t] if second else 0)
                    for c in range(sizes[t]):
                        flow = weight * transitions[history, categories[first[t] + c]] * emissions[first[t] + c]
                        forward[target + c] += flow
                        total += flow
            scales[t] = 1.0 / total
            for cell in range(cells[t], cells[t + 1]):
                forward[cell] *= scales[t]
            product *= total
            if product < 1e-100:
                logarithm, product = logarithm + np.log(product), 1.0
        likelihood += int(np.floor((logarithm + np.log(product)) * UNIT + 0.5))

        for cell in range(cells[length - 1], cells[length]):
            backward[cell] = 1.0
        for t in range(length - 1, 1, -1):
            for a in range(sizes[t - 2] if second else 1):
                for b in range(sizes[t - 1]):
                    source = cells[t - 1] + a * sizes[t - 1] + b
                    history = categories[first[t - 2] + a] * stride + categories[first[t - 1] + b]
                    target = cells[t] + (b * sizes[t] if second else 0)
                    total, weight = 0.0, forward[source] * UNIT
                    for c in range(sizes[t]):
                        category, emission = categories[first[t] + c], emissions[first[t] + c]
                        flow = transitions[history, category] * emission * backward[target + c] * scales[t]
                        total += flow
                        count = int(weight * flow + 0.5)
                        moved[history, category] += count
                        emitted[first[t] + c] += count
                    backward[source] = total
    return likelihood


def decode(ids: Int32s, offsets: Int64s, lattice: Lattice) -> Int64s:
    """Each token's candidate on its sentence's likeliest path."""
    chosen = np.empty(len(ids), np.int64)
    _viterbi(ids, offsets, lattice, _room(offsets), chosen)
    return chosen


@kernel
def _viterbi(ids: Ints, offsets: Int64s, lattice: Lattice, room: _Room, chosen: Int64s) -> None:
    """A short loop's end is hard to predict, so there are just two: over a token's states, and over their sources."""
    starts, categories, emissions, transitions = lattice
    first, sizes, cells = room
    width = transitions.shape[1]
    second = transitions.shape[0] > width
    stride = width if second else 1
    scores, sources = np.empty(0), np.empty(0, np.int32)
    for sentence in range(len(offsets) - 1):
        length = _lay_out(ids, offsets[sentence], offsets[sentence + 1], starts, second, room)
        if cells[length] > len(scores):
            scores, sources = np.empty(2 * cells[length]), np.empty(2 * cells[length], np.int32)
        scores[cells[1]], top = 1.0, 1.0
        for t in range(2, length):
            oldest, previous, own, size = first[at(t - 1 - second)], first[at(t - 1)], first[at(t)], sizes[at(t)]
            source, here, step = cells[at(t - 1)], cells[at(t)], sizes[at(t - 1)] if second else 1
            scale, top, b, c = 1.0 / top, -1.0, 0, 0
            for target in range(here, cells[at(t + 1)]):
                category, emission = at(categories[at(own + c)]), emissions[at(own + c)]
                later = categories[at(previous + b)] if second else 0
                best, came, state, a = -1.0, 0, b, oldest
                while True:
                    history = at(categories[at(a)] * stride + later)
                    score = scores[at(source + state)] * scale * transitions[history, category] * emission
                    came, best = state if score > best else came, max(best, score)
                    state, a = state + step, a + 1
                    if state >= here - source:
                        break
                scores[at(target)], sources[at(target)], top = best, came, max(top, best)
                b, c = (b + 1, 0) if c + 1 == size else (b, c + 1)
        state = 0
        while scores[cells[length - 1] + state] < top:
            state += 1
        for t in range(length - 1, 2, -1):
            state = sources[at(cells[t] + state)]
            chosen[offsets[sentence] + t - 3] = first[t - 1] + np.uint32(state) % np.uint32(sizes[t - 1])


def expect_best(ids: Int32s, offsets: Int64s, lattice: Lattice) -> tuple[Int64s, Int64s, int]:
    """As `expect`, from the likeliest path alone."""
    chosen, (histories, width) = decode(ids, offsets, lattice), lattice.transitions.shape
    path = np.insert(lattice.categories[chosen].astype(np.int64), offsets, width - 1)
    later = path[:-1]
    earlier = np.where(later == width - 1, later, np.roll(later, 1)) if histories > width else 0
    moved = np.bincount((earlier * width + later) * width + path[1:], minlength=histories * width).reshape(-1, width)
    emitted = np.bincount(chosen, minlength=len(lattice.emissions))
    used = ((emitted, lattice.emissions), (moved, lattice.transitions))
    likelihood = sum(int(n[n > 0] @ np.rint(np.log(table[n > 0]) * UNIT).astype(np.int64)) for n, table in used)
    return emitted * UNIT, moved * UNIT, likelihood
