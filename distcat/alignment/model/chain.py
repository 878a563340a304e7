"""The dynamic programs of one direction, in which each generated word comes from a given word or from the null word.

A cell is a (source word, target word) pair of one sentence pair. A batch's cells lie flat, source word by source word.

The HMM's state is the last given word that generated anything: place 0 before the sentence, 1 to n in it. The null word
leaves the state as it is, and a last jump goes to place n + 1. A jump's width is a multinomial draw: one bucket for
each width up to REACH, and one on either side for the wider ones, which fall off geometrically. So time is linear in
the cells. Jumps that leave the sentence are lost, not renormalised, which keeps EM and the gradient exact.
"""

from typing import NamedTuple

import numpy as np

from distcat.alignment.model.jumps import BUCKETS, EDGE, FAR_AHEAD, FAR_BACK, NEAR, REACH, Factors
from distcat.arrays import Float32s, Int32s, Int64s, lengths_of
from distcat.compiled import kernel
from distcat.learn.model import UNIT
from distcat.simd import VECTOR_SIZE, load, load_one, spread, store, total

DECAY = 0.9
_LEAST = np.float32(1e-18)  # of any jump and any emission, so that no sentence is too long for float32
_DECAY, _ONE, _ZERO = np.float32(DECAY), np.float32(1), np.float32(0)
_ROWS = 3 * BUCKETS + 7  # of scratch, besides four for each step


class Lattice(NamedTuple):
    """A batch, as one direction sees it. No sentence is empty."""

    emissions: Float32s  # for each cell
    nulls: Float32s  # for each generated word, including the odds of choosing the null word
    given_offsets: Int64s
    generated_offsets: Int64s
    given_contexts: Int32s  # for each word, its row of the jumps' factors
    generated_contexts: Int32s
    is_reverse: bool  # the given words are the target's


@kernel
def _measure(lattice: Lattice, pair: int) -> tuple[int, int, int, int, int]:
    """A pair's two lengths, its first generated word, and how far apart its cells lie along either side."""
    given = lattice.given_offsets[pair + 1] - lattice.given_offsets[pair]
    first = lattice.generated_offsets[pair]
    generated = lattice.generated_offsets[pair + 1] - first
    return given, generated, first, 1 if lattice.is_reverse else generated, given if lattice.is_reverse else 1


@kernel
def model1(lattice: Lattice, hard: bool, links: Float32s, unlinked: Float32s) -> int:
    """Fill in the posteriors of each cell and of each word's null link. Returns the log-likelihood in UNITs."""
    emissions, start, sum_of_logs = lattice.emissions, 0, 0
    for pair in range(len(lattice.given_offsets) - 1):
        given, generated, first, given_step, generated_step = _measure(lattice, pair)
        likelihood = 0.0
        for j in range(generated):
            row, null = start + j * generated_step, np.float64(lattice.nulls[first + j] + _LEAST) * given
            mass, best = null, -1
            for i in range(given):
                emission = emissions[np.uint64(row + i * given_step)]
                if not hard:
                    mass += emission
                elif emission > mass:
                    mass, best = emission, i
            scale = np.float32(1 / mass)
            for i in range(given):
                cell = np.uint64(row + i * given_step)
                links[cell] = np.float32(i == best) if hard else emissions[cell] * scale
            unlinked[first + j] = 1.0 * (best < 0) if hard else null / mass
            likelihood += np.log(mass / given)
        sum_of_logs += round(likelihood * UNIT)
        start += given * generated
    return sum_of_logs


def scratch_for(lattice: Lattice) -> Float32s:
    given, generated = lengths_of(lattice.given_offsets), lengths_of(lattice.generated_offsets)
    return np.empty(((given + 3 * VECTOR_SIZE) * (_ROWS + 4 * (generated + 2))).max(), np.float32)


@kernel
def forward_backward(
    lattice: Lattice, jumps: Factors, links: Float32s, unlinked: Float32s, counts: Factors, work: Float32s
) -> int:
    """As `model1`, and add the expected uses of the jumps' factors to `counts`, in UNITs, unless they are empty.

    `work` is cut into rows with a number for each place, and with zeros between them for the jumps that miss.
    """
    start, sum_of_logs, is_counted, by_step = 0, 0, len(counts.steps) > 0, jumps.steps
    for pair in range(len(lattice.given_offsets) - 1):
        given, generated, first, given_step, generated_step = _measure(lattice, pair)
        contexts = lattice.given_contexts[lattice.given_offsets[pair] :]
        width = (given + 1 + VECTOR_SIZE) // VECTOR_SIZE * VECTOR_SIZE
        size = width + VECTOR_SIZE
        moving = VECTOR_SIZE
        future, landing, from_left, from_right = moving + size, moving + 2 * size, moving + 3 * size, moving + 4 * size
        to_left, to_right, by_place = moving + 5 * size, moving + 6 * size, moving + 7 * size
        place_uses, step_uses = by_place + BUCKETS * size, by_place + 2 * BUCKETS * size
        states = by_place + 3 * BUCKETS * size  # each step has its states, arrivals, emissions and normalisers
        for k in range(states + 4 * size * (generated + 1)):
            work[np.uint64(k)] = 0
        for i in range(given + 1):
            context = contexts[i - 1] if i else EDGE
            for bucket in range(BUCKETS):
                work[np.uint64(by_place + bucket * size + i)] = jumps.places[np.uint64(context), np.uint64(bucket)]
        for j in range(generated + 1):
            step = np.uint64(lattice.generated_contexts[first + j] if j < generated else EDGE)
            emitted, normalisers = states + (4 * j + 2) * size, states + (4 * j + 3) * size
            work[normalisers] = jumps.normalisers[step, EDGE]
            for i in range(given):
                work[np.uint64(normalisers + 1 + i)] = jumps.normalisers[step, np.uint64(contexts[i])]
            for i in range(given if j < generated else 0):
                cell = np.uint64(start + j * generated_step + i * given_step)
                work[np.uint64(emitted + 1 + i)] = lattice.emissions[cell] + _LEAST
        work[states], work[states + (4 * generated + 2) * size + given + 1] = 1, 1

        likelihood = 0.0
        for j in range(generated + 1):
            factors = BUCKETS * (lattice.generated_contexts[first + j] if j < generated else EDGE)
            state, null = states + 4 * j * size, lattice.nulls[first + j] + _LEAST if j < generated else _ZERO
            for k in range(0, width, VECTOR_SIZE):
                store(work, moving + k, load(work, state + k) * load(work, state + 3 * size + k))
            ahead = back = _ZERO
            for i in range(given + 1 - REACH):
                left, right = np.uint64(moving + i), np.uint64(moving + given - i)
                ahead = ahead * _DECAY + work[left] * work[np.uint64(by_place + FAR_AHEAD * size + i)]
                back = back * _DECAY + work[right] * work[np.uint64(by_place + FAR_BACK * size + given - i)]
                work[np.uint64(from_left + i + REACH + 1)] = ahead * (_ONE - _DECAY)
                work[np.uint64(from_right + given - i - REACH - 1)] = back * (_ONE - _DECAY)
            mass = spread(_ZERO)
            for k in range(0, width, VECTOR_SIZE):
                arrival = spread(_LEAST)
                for bucket in range(NEAR):
                    origin = k + REACH - bucket
                    jumped = load(work, by_place + bucket * size + origin) * load_one(by_step, factors + bucket)
                    arrival = arrival + load(work, moving + origin) * jumped
                arrival = arrival + load(work, from_left + k) * load_one(by_step, factors + FAR_AHEAD)
                arrival = arrival + load(work, from_right + k) * load_one(by_step, factors + FAR_BACK)
                after = load(work, state + k) * spread(null) + arrival * load(work, state + 2 * size + k)
                store(work, state + size + k, arrival)
                store(work, state + 4 * size + k, after)
                mass = mass + after
            scale = _ONE / total(mass)
            for k in range(0, width, VECTOR_SIZE):
                store(work, state + 4 * size + k, load(work, state + 4 * size + k) * spread(scale))
            work[state + size + width] = scale  # nothing reads the space after the arrivals
            likelihood -= np.log(np.float64(scale))

        work[future + given + 1] = 1  # the scaled probability of all that follows each state
        for j in range(generated, -1, -1):
            step = np.uint64(lattice.generated_contexts[first + j] if j < generated else EDGE)
            state, factors = (
                states + 4 * j * size,
                BUCKETS * (lattice.generated_contexts[first + j] if j < generated else EDGE),
            )
            scale = work[state + size + width]
            null = (lattice.nulls[first + j] + _LEAST) * scale if j < generated else _ZERO
            stayed = landed = spread(_ZERO)
            for k in range(0, width, VECTOR_SIZE):
                onward = load(work, state + 2 * size + k) * spread(scale) * load(work, future + k)
                store(work, landing + k, onward)
                store(work, state + size + k, onward * load(work, state + size + k))  # now the links' posteriors
                stayed, landed = stayed + load(work, state + k) * load(work, future + k), landed + onward
            if j < generated:
                unlinked[first + j] = total(stayed) * null
            ahead = back = _ZERO
            for i in range(given + 1 - REACH):
                ahead = ahead * _DECAY + work[np.uint64(landing + given + 1 - i)]
                back = back * _DECAY + work[np.uint64(landing + i - 1)]
                work[np.uint64(to_right + given - i - REACH)] = ahead * (_ONE - _DECAY)
                work[np.uint64(to_left + i + REACH)] = back * (_ONE - _DECAY)
            least = spread(total(landed) * _LEAST)
            for k in range(0, width, VECTOR_SIZE):
                normaliser, leaving = load(work, state + 3 * size + k), spread(_ZERO)
                weight = load(work, state + k) * normaliser
                for bucket in range(BUCKETS):
                    ends = landing + bucket - REACH if bucket < NEAR else to_left if bucket == FAR_BACK else to_right
                    row = bucket * size + k
                    jumped = load(work, by_place + row) * load_one(by_step, factors + bucket) * load(work, ends + k)
                    leaving = leaving + jumped
                    if is_counted:
                        used, tally = weight * jumped, step_uses + bucket * size
                        store(work, place_uses + row, load(work, place_uses + row) + used)
                        store(work, tally, load(work, tally) + used if k else used)
                store(work, future + k, load(work, future + k) * spread(null) + leaving * normaliser + least)
                store(work, state + 3 * size + k, weight * leaving)  # now the normalisers' uses
            for bucket in range(BUCKETS if is_counted else 0):
                counts.steps[step, np.uint64(bucket)] += _in_units(total(load(work, step_uses + bucket * size)))

        for j in range(generated):
            for i in range(given):
                cell = np.uint64(start + j * generated_step + i * given_step)
                links[cell] = work[np.uint64(states + (4 * j + 1) * size + 1 + i)]
        for j in range(generated + 1 if is_counted else 0):
            step = np.uint64(lattice.generated_contexts[first + j] if j < generated else EDGE)
            uses = states + (4 * j + 3) * size
            counts.normalisers[step, EDGE] += _in_units(work[uses])
            for i in range(given):
                counts.normalisers[step, np.uint64(contexts[i])] += _in_units(work[np.uint64(uses + 1 + i)])
        for i in range(given + 1 if is_counted else 0):
            place = np.uint64(contexts[i - 1] if i else EDGE)
            for bucket in range(BUCKETS):
                counts.places[place, np.uint64(bucket)] += _in_units(work[np.uint64(place_uses + bucket * size + i)])
        sum_of_logs += round(likelihood * UNIT)
        start += given * generated
    return sum_of_logs


@kernel
def _in_units(amount: np.float32) -> int:
    return int(amount * np.float32(UNIT) + np.float32(0.5))


@kernel
def _jump(jumps: Factors, step: int, place: int, bucket: int) -> float:
    return np.float64(jumps.steps[step, bucket]) * jumps.places[place, bucket] * jumps.normalisers[step, place]


@kernel
def viterbi(lattice: Lattice, jumps: Factors, links: Float32s, unlinked: Float32s, counts: Factors) -> int:
    """As `forward_backward`, for the best alignment alone. It always counts, and its outputs must start at zero."""
    emissions, start, sum_of_logs = lattice.emissions, 0, 0
    for pair in range(len(lattice.given_offsets) - 1):
        given, generated, first, given_step, generated_step = _measure(lattice, pair)
        contexts = np.full(given + 1, EDGE)
        for i in range(given):
            contexts[i + 1] = lattice.given_contexts[lattice.given_offsets[pair] + i]
        origins = np.zeros((generated + 1, given + 2), np.int64)  # of the best jump to each place; -1 for a null link
        state, arrival = np.zeros(given + 2), np.zeros(given + 2)

        state[0], likelihood = 1.0, 0.0
        for j in range(generated + 1):
            step = lattice.generated_contexts[first + j] if j < generated else EDGE
            for place in range(given + 2):
                arrival[place] = 0.0
                for i in range(max(0, place - REACH), min(given, place + REACH) + 1):
                    score = state[i] * _jump(jumps, step, contexts[i], place - i + REACH)
                    if score > arrival[place]:
                        arrival[place], origins[j, place] = score, i
            for bucket in range(FAR_BACK, BUCKETS):
                best, origin = 0.0, 0
                for k in range(given + 1 - REACH):
                    i, place = (k, k + REACH + 1) if bucket == FAR_AHEAD else (given - k, given - k - REACH - 1)
                    best *= DECAY
                    score = state[i] * _jump(jumps, step, contexts[i], bucket) * (1 - DECAY)
                    if score > best:
                        best, origin = score, i
                    if place > 0 and best > arrival[place]:
                        arrival[place], origins[j, place] = best, origin
            most = arrival[given + 1] if j == generated else 0.0
            if j < generated:
                for i in range(given + 1):
                    cell = start + j * generated_step + (i - 1) * given_step
                    linked = arrival[i] * (emissions[cell] + _LEAST) if i else 0.0
                    state[i] *= lattice.nulls[first + j] + _LEAST
                    if linked > state[i]:
                        state[i] = linked
                    else:
                        origins[j, i] = -1
                    most = max(most, state[i])
                for i in range(given + 1):
                    state[i] /= most
            likelihood += np.log(most)

        place = given + 1
        for j in range(generated, -1, -1):
            origin = origins[j, place]
            if origin < 0:
                unlinked[first + j] = 1.0
                continue
            if j < generated:
                links[start + j * generated_step + (place - 1) * given_step] = 1.0
            width = place - origin
            bucket = width + REACH if abs(width) <= REACH else FAR_AHEAD if width > 0 else FAR_BACK
            step = lattice.generated_contexts[first + j] if j < generated else EDGE
            counts.steps[step, bucket] += UNIT
            counts.places[contexts[origin], bucket] += UNIT
            counts.normalisers[step, contexts[origin]] += UNIT
            place = origin
        sum_of_logs += round(likelihood * UNIT)
        start += given * generated
    return sum_of_logs
