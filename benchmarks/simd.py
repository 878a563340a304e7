"""What the LLVM intrinsics buy in the dense E-step, on english-mix: python benchmarks/simd.py DATA

The plain version is the same algorithm in float32, with BLAS for the products and numba's own loops for the rest.
It gets the best of several group sizes. Both run in turn on one core, and the least CPU time counts.
"""

import argparse
import gzip
import time
from functools import partial
from pathlib import Path

import numpy as np
import scipy.linalg  # noqa: F401  (numba calls its BLAS, which must be loaded before threads are limited)
from common import print_header, print_row
from threadpoolctl import threadpool_limits

from distcat.categories.hmm import dense
from distcat.categories.hmm.expectation import cut_batches
from distcat.compiled import kernel
from distcat.learn.model import UNIT
from distcat.text.sentences import Sentences

FLOOR = np.float32(1e-15)
GROUPS = (24, 64, 256)


@kernel
def plain_group(ids, begins, lengths, emissions, inner, transposed, edges, room, counts, pairs, at_edges):
    """Forward-backward on a group of sentences, longest first. Rows are tokens, by position and then by sentence."""
    forward, scaled, backward, width = room[0], room[1], room[2], len(inner)
    rows, active, logarithm, running = np.zeros(lengths[0] + 2, np.int64), len(lengths), 0.0, 1.0
    for t in range(lengths[0]):
        while lengths[active - 1] <= t:
            active -= 1
        rows[t + 1] = rows[t + 2] = rows[t] + active
        if t:
            np.dot(forward[rows[t - 1] : rows[t - 1] + active], inner, forward[rows[t] : rows[t + 1]])
        else:
            forward[:active] = edges[0]
        for s in range(active):
            row, word, mass = np.uint64(rows[t] + s), np.uint64(ids[begins[s] + t]), np.float32(0)
            for k in range(width):
                mass += forward[row, k] * emissions[word, k]
            scale = np.float32(1) / mass
            for k in range(width):
                scaled[row, k] = emissions[word, k] * scale
            for k in range(width):
                forward[row, k] = max(forward[row, k] * scaled[row, k], FLOOR)
            running *= mass
            if not 1e-200 < running < 1e200:
                logarithm, running = logarithm + np.log(running), 1.0
    for t in range(lengths[0] - 1, -1, -1):
        continuing, later = rows[t + 2] - rows[t + 1], scaled[rows[t + 1] : rows[t + 2]]
        if continuing:
            np.dot(later, transposed, backward[:continuing])
            pairs += np.dot(forward[rows[t] : rows[t] + continuing].T, later)
        for s in range(rows[t + 1] - rows[t]):
            row, word = np.uint64(rows[t] + s), np.uint64(ids[begins[s] + t])
            if s >= continuing:
                ending = np.dot(forward[row], edges[1])
                logarithm += np.log(ending)
                for k in range(width):
                    backward[s, k] = edges[1, k] / ending
                    at_edges[1, k] += forward[row, k] * backward[s, k]
            for k in range(0 if t else width):
                at_edges[0, k] += forward[row, k] * backward[s, k]
            for k in range(width):
                counts[word, k] += forward[row, k] * backward[s, k]
            for k in range(width):
                scaled[row, k] = max(scaled[row, k] * backward[s, k], FLOOR)
    return logarithm + np.log(running)


def plain(group, ids, offsets, emissions, transitions, emitted, moved):
    """As `dense.expect`, whose steps without intrinsics it shares."""
    states = emissions.shape[1]
    width = -(-states // 16) * 16
    inner, edges = np.zeros((width, width), np.float32), np.zeros((2, width), np.float32)
    inner[:states, :states], edges[:, :states] = transitions[:-1, :-1], (transitions[-1, :-1], transitions[:-1, -1])
    order = np.argsort(-np.diff(offsets), kind="stable")
    begins, lengths = offsets[order], np.diff(offsets)[order]
    words, ids, emissions = dense._gather(ids, emissions, width)
    counts, pairs, at_edges = np.zeros_like(emissions), np.zeros((width, width), np.float32), np.zeros((2, width))
    room = np.empty((3, lengths[:group].sum(), width), np.float32)
    rest = emissions, inner, inner.T.copy(), edges, room, counts, pairs, at_edges
    starts = range(0, len(order), group)
    logarithm = sum(plain_group(ids, begins[s : s + group], lengths[s : s + group], *rest) for s in starts)
    dense._scatter(words, counts, emitted)
    moved[:-1, :-1] += np.rint((pairs * inner)[:states, :states] * UNIT).astype(np.int64)
    firsts, lasts = np.rint(at_edges[:, :states] * UNIT).astype(np.int64)
    moved[-1, :-1] += firsts
    moved[:-1, -1] += lasts
    return round(logarithm * UNIT)


def compare(sentences: Sentences, states: int, repeats: int) -> None:
    random = np.random.default_rng(0)
    emissions = random.dirichlet(np.ones(len(sentences.words)), states).T.copy()
    transitions = random.dirichlet(np.ones(states + 1), states + 1)
    batches = cut_batches(sentences.ids, sentences.offsets)

    def timed(expect):
        emitted, moved = np.full(emissions.shape, 0), np.full(transitions.shape, 0)
        start = time.process_time()
        likelihood = sum(expect(*batch, emissions, transitions, emitted, moved) for batch in batches)
        return time.process_time() - start, (emitted / UNIT, moved / UNIT, likelihood / UNIT)

    versions = [dense.expect, *(partial(plain, group) for group in GROUPS)]
    wanted, *others = (timed(version)[1] for version in versions)
    for results in others:
        for found, right in zip(results, wanted, strict=True):
            np.testing.assert_allclose(found, right, rtol=1e-3, atol=1e-4)
    own, *plains = np.min([[timed(version)[0] for version in versions] for _ in range(repeats)], axis=0)
    millions = len(sentences.ids) / 1e6
    print_row(f"{states} states", millions / own, millions / min(plains), f"{min(plains) / own:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--states", type=int, nargs="+", default=[12, 17, 45, 128])
    parser.add_argument("--repeats", type=int, default=7)
    given = parser.parse_args()
    with gzip.open(given.data / "english-mix.txt.gz", "rt", encoding="utf-8") as file:
        sentences = Sentences.of([line.split() for line in file.readlines(1_500_000)])
    print_header("HMM", "intrinsics, million tokens/s", "plain, million tokens/s", "times as fast")
    with threadpool_limits(1):
        for states in given.states:
            compare(sentences, states, given.repeats)


if __name__ == "__main__":
    main()
