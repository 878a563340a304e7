"""The dynamic programs of one direction, in which each generated word comes from a given word or from the null word.

A cell is a (source word, target word) pair of one sentence pair. A batch's cells lie flat, source word by source word.

The HMM's state is the last given word that generated anything: place 0 before the sentence, 1 to n in it. The null word
leaves the state as it is, and a last jump goes to place n + 1. A jump's width is a multinomial draw: one bucket for
each width up to REACH, and one on either side for the wider ones, which fall off geometrically. So time is linear in
the cells. Jumps that leave the sentence are lost, not renormalised, which keeps EM and the gradient exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distcat.arrays import Float64s, Int32s, Int64s
from distcat.compiled import kernel
from distcat.learn.model import UNIT

REACH = 7
NEAR = 2 * REACH + 1
FAR_BACK, FAR_AHEAD = NEAR, NEAR + 1
BUCKETS = NEAR + 2
DECAY = 0.9
EDGE = 0  # the jump context of the place before a sentence, and of the step after its last word


class Lattice(NamedTuple):
    """A batch, as one direction sees it. No sentence is empty."""

    emissions: Float64s  # for each cell, including the probability of not choosing the null word
    nulls: Float64s  # for each generated word, including the probability of choosing it
    given_offsets: Int64s
    generated_offsets: Int64s
    given_contexts: Int32s  # for each word, its row of the jump table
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
def _place_contexts(lattice: Lattice, pair: int) -> NDArray[np.uint32]:
    start = lattice.given_offsets[pair]
    contexts = np.full(lattice.given_offsets[pair + 1] - start + 1, EDGE, np.uint32)
    for place in range(1, len(contexts)):
        contexts[place] = lattice.given_contexts[start + place - 1]
    return contexts


@kernel
def model1(lattice: Lattice, hard: bool, links: Float64s, unlinked: Float64s) -> int:
    """Fill in the posteriors of each cell and of each word's null link. Returns the log-likelihood in UNITs."""
    emissions, start, total = lattice.emissions, 0, 0
    for pair in range(len(lattice.given_offsets) - 1):
        given, generated, first, given_step, generated_step = _measure(lattice, pair)
        likelihood = 0.0
        for j in range(generated):
            row, null = start + j * generated_step, lattice.nulls[first + j] * given
            mass, most, best = null, null, -1
            for i in range(given):
                emission = emissions[row + i * given_step]
                mass += emission
                if emission > most:
                    most, best = emission, i
            for i in range(given):
                links[row + i * given_step] = 1.0 * (i == best) if hard else emissions[row + i * given_step] / mass
            unlinked[first + j] = 1.0 * (best < 0) if hard else null / mass
            likelihood += np.log((most if hard else mass) / given)
        total += round(likelihood * UNIT)
        start += given * generated
    return total


@kernel
def forward_backward(
    lattice: Lattice, jumps: Float64s, links: Float64s, unlinked: Float64s, jump_counts: Int64s
) -> int:
    """As `model1`, and add the expected jumps in UNITs to `jump_counts`, unless it is empty.

    `jumps` is indexed by the context of the word to generate, that of the given word to leave, and the bucket.
    """
    emissions, start, total = lattice.emissions, 0, 0
    for pair in range(len(lattice.given_offsets) - 1):
        given, generated, first, given_step, generated_step = _measure(lattice, pair)
        contexts = _place_contexts(lattice, pair)
        states = np.zeros((generated + 1, given + 1))  # before each word
        arrivals = np.zeros((generated + 1, given + 2 + 2 * REACH))  # place k is at k + REACH
        scales = np.empty(generated + 1)

        states[0, 0], likelihood = 1.0, 0.0
        for j in range(generated + 1):
            table = jumps[lattice.generated_contexts[first + j] if j < generated else EDGE]
            state, arrival = states[j], arrivals[j]
            for i in range(given + 1):
                weight, context = state[i], contexts[i]
                for bucket in range(NEAR):
                    arrival[np.uint64(i + bucket)] += weight * table[context, bucket]
            ahead = back = 0.0
            for i in range(given + 1 - REACH):
                ahead = ahead * DECAY + state[i] * table[contexts[i], FAR_AHEAD]
                arrival[i + NEAR] += (1 - DECAY) * ahead
                back = back * DECAY + state[given - i] * table[contexts[given - i], FAR_BACK]
                arrival[given - i - 1] += (1 - DECAY) * back
            if j == generated:
                scales[j] = arrival[given + 1 + REACH]
            else:
                row, null, after = start + j * generated_step, lattice.nulls[first + j], states[j + 1]
                mass = after[0] = state[0] * null
                for i in range(given):
                    after[i + 1] = state[i + 1] * null + arrival[i + 1 + REACH] * emissions[row + i * given_step]
                    mass += after[i + 1]
                for i in range(given + 1):
                    after[i] /= mass
                scales[j] = mass
            likelihood += np.log(scales[j])

        future = np.zeros(given + 1)  # the scaled probability of all that follows each state
        landing = np.zeros(given + 2 + 2 * REACH)  # the same for a jump that lands at each place
        far_ahead, far_back = np.zeros(given + 1), np.zeros(given + 1)
        for j in range(generated, -1, -1):
            step_context = lattice.generated_contexts[first + j] if j < generated else EDGE
            table, state, null = jumps[step_context], states[j], 0.0
            landing[given + 1 + REACH] = 1 / scales[j] if j == generated else 0.0
            if j < generated:
                row, null, stayed = start + j * generated_step, lattice.nulls[first + j] / scales[j], 0.0
                for i in range(given):
                    landing[i + 1 + REACH] = emissions[row + i * given_step] * future[i + 1] / scales[j]
                    links[row + i * given_step] = arrivals[j, i + 1 + REACH] * landing[i + 1 + REACH]
                for i in range(given + 1):
                    stayed += state[i] * future[i]
                unlinked[first + j] = stayed * null
            ahead = back = 0.0
            for i in range(given + 1 - REACH):
                ahead = ahead * DECAY + (1 - DECAY) * landing[given + 1 - i + REACH]
                far_ahead[given - i - REACH] = ahead
                back = back * DECAY + (1 - DECAY) * landing[i + REACH - 1]
                far_back[i + REACH] = back
            for i in range(given + 1):
                context = contexts[i]
                ahead, back = table[context, FAR_AHEAD] * far_ahead[i], table[context, FAR_BACK] * far_back[i]
                leaving = ahead + back
                for bucket in range(NEAR):
                    leaving += table[context, bucket] * landing[np.uint64(i + bucket)]
                future[i] = future[i] * null + leaving
                weight = state[i] * UNIT
                if len(jump_counts) and weight * leaving >= 0.5:  # below that, all would round to zero
                    jump_counts[step_context, context, FAR_AHEAD] += int(weight * ahead + 0.5)
                    jump_counts[step_context, context, FAR_BACK] += int(weight * back + 0.5)
                    for bucket in range(NEAR):
                        jumped = weight * table[context, bucket] * landing[np.uint64(i + bucket)]
                        jump_counts[step_context, context, bucket] += int(jumped + 0.5)
        total += round(likelihood * UNIT)
        start += given * generated
    return total


@kernel
def viterbi(lattice: Lattice, jumps: Float64s, links: Float64s, unlinked: Float64s, jump_counts: Int64s) -> int:
    """As `forward_backward`, for the best alignment alone. It always counts, and its outputs must start at zero."""
    emissions, start, total = lattice.emissions, 0, 0
    for pair in range(len(lattice.given_offsets) - 1):
        given, generated, first, given_step, generated_step = _measure(lattice, pair)
        contexts = _place_contexts(lattice, pair)
        origins = np.zeros((generated + 1, given + 2), np.int64)  # of the best jump to each place; -1 for a null link
        state, arrival = np.zeros(given + 2), np.zeros(given + 2)

        state[0], likelihood = 1.0, 0.0
        for j in range(generated + 1):
            table = jumps[lattice.generated_contexts[first + j] if j < generated else EDGE]
            for place in range(given + 2):
                arrival[place] = 0.0
                for i in range(max(0, place - REACH), min(given, place + REACH) + 1):
                    score = state[i] * table[contexts[i], place - i + REACH]
                    if score > arrival[place]:
                        arrival[place], origins[j, place] = score, i
            for bucket in range(FAR_BACK, BUCKETS):
                best, origin = 0.0, 0
                for k in range(given + 1 - REACH):
                    i, place = (k, k + REACH + 1) if bucket == FAR_AHEAD else (given - k, given - k - REACH - 1)
                    best *= DECAY
                    score = state[i] * table[contexts[i], bucket] * (1 - DECAY)
                    if score > best:
                        best, origin = score, i
                    if place > 0 and best > arrival[place]:
                        arrival[place], origins[j, place] = best, origin
            most = arrival[given + 1] if j == generated else 0.0
            if j < generated:
                for i in range(given + 1):
                    linked = arrival[i] * emissions[start + j * generated_step + (i - 1) * given_step] if i else 0.0
                    state[i] *= lattice.nulls[first + j]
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
            step_context = lattice.generated_contexts[first + j] if j < generated else EDGE
            jump_counts[step_context, contexts[origin], bucket] += UNIT
            place = origin
        total += round(likelihood * UNIT)
        start += given * generated
    return total
