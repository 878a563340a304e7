"""Dynamic programs over projective trees with one root, in cubic time, and the kernels that run them on sentences.

A head takes its dependents on each side from the nearest outwards, then stops. Side 0 is the left; valence is 0
until a side has a dependent, then 1.

Three tables of half-trees make a chart. `growing[side, h, end]` holds h with dependents that cover the words up to
`end`; `stopped` is the same once h has stopped; `linked[h, d]` has just taken d, and lacks d's far side.
A result is `used[valence, h, d]`, how much each arc is used, with the root's share on the diagonal of valence 0.

The kernels share this file because they call one another, and the compiler's cache only watches a kernel's own.
"""

from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s, Float64s, Int32s, Int64s
from distcat.compiled import kernel
from distcat.learn.model import UNIT

_LEAST = 1e-290  # a sum below this has lost its precision
_LONGEST_SUM = 200  # the sum over a longer sentence's trees would not be worth trying


class Factors(NamedTuple):
    """Of a tree's score. Heads and dependents are tags here."""

    root: Float64s  # [tag]
    stop: Float64s  # [head, side, valence]
    arc: Float64s  # [head, side, valence, dependent]
    reach: Float64s  # [distance]


@kernel
def _lay_out(tags: Int32s, factors: Factors, prior: Float32s, arcs: Float64s, stops: Float64s) -> None:
    """One sentence's factors, by position. `prior`, unless it is empty, starts with one more for each of its arcs."""
    root, stop, arc, reach = factors
    for h in range(len(tags)):
        for valence in range(2):
            for d in range(len(tags)):
                arcs[valence, h, d] = arc[tags[h], int(d > h), valence, tags[d]] * reach[abs(h - d)]
            for side in range(2):
                stops[side, valence, h] = stop[tags[h], side, valence]
        arcs[0, h, h] = root[tags[h]]
        if len(prior):
            for d in range(len(tags)):
                arcs[0, h, d] *= prior[h * len(tags) + d]
                arcs[1, h, d] *= prior[h * len(tags) + d]


@kernel
def _take_logarithms(n: int, arcs: Float64s, stops: Float64s) -> None:
    for valence in range(2):
        for h in range(n):
            for d in range(n):
                arcs[valence, h, d] = np.log(max(arcs[valence, h, d], _LEAST))
            for side in range(2):
                stops[side, valence, h] = np.log(max(stops[side, valence, h], _LEAST))


@kernel
def _all_trees(n: int, arcs: Float64s, stops: Float64s, chart: Float64s, used: Float64s) -> float:
    """Inside-outside. The sum over trees; 0, with `used` undefined, if that is too small to hold."""
    growing, stopped, linked = chart[0], chart[1], chart[2, 0]
    for h in range(n):
        for side in range(2):
            growing[side, h, h] = 1.0
            stopped[side, h, h] = stops[side, 0, h]
    for width in range(1, n):
        for start in range(n - width):
            for side in range(2):
                step = 2 * side - 1
                h = start + width * (1 - side)
                end = h + step * width
                later = 0.0
                for k in range(1, width):
                    later += growing[side, h, h + step * k] * stopped[1 - side, end, h + step * (k + 1)]
                # Until the outside pass, `used` keeps the inside sums of the arcs.
                used[0, h, end] = arcs[0, h, end] * stopped[1 - side, end, h + step]
                used[1, h, end] = arcs[1, h, end] * later
                linked[h, end] = used[0, h, end] + used[1, h, end]
                inside = 0.0
                for k in range(1, width + 1):
                    inside += linked[h, h + step * k] * stopped[side, h + step * k, end]
                growing[side, h, end] = inside
                stopped[side, h, end] = inside * stops[side, 1, h]
    total = 0.0
    for h in range(n):
        total += arcs[0, h, h] * stopped[0, h, 0] * stopped[1, h, n - 1]
    if total < _LEAST:
        return 0.0

    out_growing, out_stopped, out_linked = chart[3], chart[4], chart[2, 1]
    for h in range(n):
        for end in range(n):
            out_growing[0, h, end] = out_growing[1, h, end] = 0.0
            out_stopped[0, h, end] = out_stopped[1, h, end] = out_linked[h, end] = 0.0
        out_stopped[0, h, 0] = arcs[0, h, h] * stopped[1, h, n - 1] / total
        out_stopped[1, h, n - 1] = arcs[0, h, h] * stopped[0, h, 0] / total
        used[0, h, h] = out_stopped[0, h, 0] * stopped[0, h, 0]
        used[1, h, h] = 0.0
    for width in range(n - 1, 0, -1):
        for start in range(n - width):
            for side in range(2):
                step = 2 * side - 1
                h = start + width * (1 - side)
                end = h + step * width
                outside = out_growing[side, h, end] + out_stopped[side, h, end] * stops[side, 1, h]
                for k in range(1, width + 1):
                    d = h + step * k
                    out_linked[h, d] += outside * stopped[side, d, end]
                    out_stopped[side, d, end] += outside * linked[h, d]
                outside = out_linked[h, end]
                used[0, h, end] *= outside
                used[1, h, end] *= outside
                out_stopped[1 - side, end, h + step] += outside * arcs[0, h, end]
                outside *= arcs[1, h, end]
                for k in range(1, width):
                    edge = h + step * k
                    out_growing[side, h, edge] += outside * stopped[1 - side, end, edge + step]
                    out_stopped[1 - side, end, edge + step] += outside * growing[side, h, edge]
    return total


@kernel
def _best_tree(n: int, arcs: Float64s, stops: Float64s, chart: Float64s, used: Float64s) -> float:
    """The greatest sum of scores that a tree has."""
    growing, stopped, linked = chart[0], chart[1], chart[2, 0]
    last_dependent, inner_edge = chart[3, 0], chart[3, 1]
    for h in range(n):
        for side in range(2):
            stopped[side, h, h] = stops[side, 0, h]
        for d in range(n):
            used[0, h, d] = used[1, h, d] = 0.0
    for width in range(1, n):
        for start in range(n - width):
            for side in range(2):
                step = 2 * side - 1
                h = start + width * (1 - side)
                end = h + step * width
                best, choice = arcs[0, h, end] + stopped[1 - side, end, h + step], h
                for k in range(1, width):
                    edge = h + step * k
                    score = arcs[1, h, end] + growing[side, h, edge] + stopped[1 - side, end, edge + step]
                    if score > best:
                        best, choice = score, edge
                linked[h, end], inner_edge[h, end] = best, choice
                best, choice = best + stopped[side, end, end], end
                for k in range(1, width):
                    d = h + step * k
                    score = linked[h, d] + stopped[side, d, end]
                    if score > best:
                        best, choice = score, d
                growing[side, h, end], last_dependent[h, end] = best, choice
                stopped[side, h, end] = best + stops[side, 1, h]
    best, top = -np.inf, 0
    for h in range(n):
        score = arcs[0, h, h] + stopped[0, h, 0] + stopped[1, h, n - 1]
        if score > best:
            best, top = score, h

    used[0, top, top] = 1.0
    heads, ends = chart[4, 0].ravel(), chart[4, 1].ravel()  # a stack of the half-trees still to read
    heads[0], ends[0], heads[1], ends[1] = top, 0, top, n - 1
    waiting = 2
    while waiting:
        waiting -= 1
        h, end = int(heads[waiting]), int(ends[waiting])
        while end != h:
            d = int(last_dependent[h, end])
            edge = int(inner_edge[h, d])
            used[int(edge != h), h, d] = 1.0
            heads[waiting], ends[waiting] = d, end
            heads[waiting + 1], ends[waiting + 1] = d, edge + (1 if d > h else -1)
            waiting += 2
            end = edge
    return best


@kernel
def _workspace(offsets: Int64s) -> tuple[Float64s, Float64s, Float64s, Float64s]:
    n = 2
    for sentence in range(len(offsets) - 1):
        n = max(n, offsets[sentence + 1] - offsets[sentence])
    return np.empty((2, n, n)), np.empty((2, 2, n)), np.empty((5, 2, n, n)), np.empty((2, n, n))


@kernel
def _weigh(n: int, arcs: Float64s, stops: Float64s, chart: Float64s, used: Float64s, hard: bool) -> float:
    """The logarithm of the sum over trees. The best tree stands in if `hard`, or if the sum underflows."""
    total = 0.0 if hard else _all_trees(n, arcs, stops, chart, used)
    if total > 0.0:
        return np.log(total)
    _take_logarithms(n, arcs, stops)
    return _best_tree(n, arcs, stops, chart, used)


@kernel
def arc_marginals(prior: Float32s, offsets: Int64s) -> tuple[Float32s, float]:
    """Each arc's probability when only `prior` scores trees, and the logarithm of the sum over them all."""
    arcs, stops, chart, used = _workspace(offsets)
    marginals, logarithm, at = np.empty_like(prior), 0.0, 0
    for sentence in range(len(offsets) - 1):
        n = offsets[sentence + 1] - offsets[sentence]
        for h in range(n):
            stops[0, 0, h] = stops[0, 1, h] = stops[1, 0, h] = stops[1, 1, h] = 1.0
            for d in range(n):
                arcs[0, h, d] = arcs[1, h, d] = prior[at + h * n + d]
        logarithm += _weigh(n, arcs, stops, chart, used, n == 1) if n else 0.0
        for h in range(n):
            for d in range(n):
                marginals[at + h * n + d] = used[0, h, d] + used[1, h, d]
        at += n * n
    return marginals, logarithm


@kernel
def count_decisions(
    tags: Int32s,
    offsets: Int64s,
    repeats: Int64s,
    factors: Factors,
    prior: Float32s,
    weight: float,
    hard: bool,
    counts: tuple[Int64s, Int64s, Int64s],
) -> int:
    """Add expected counts, and return the log-likelihood over `weight`, in UNITs. Each sentence is rounded by itself.

    The counts are `stop_counts[head, side, valence, goes on]` and `attach_counts[head, side, dependent]`.
    """
    root_counts, stop_counts, attach_counts = counts
    arcs, stops, chart, used = _workspace(offsets)
    likelihood = 0
    for sentence in range(len(repeats)):
        words, times = tags[offsets[sentence] : offsets[sentence + 1]], repeats[sentence]
        n = len(words)
        _lay_out(words, factors, prior, arcs, stops)
        prior = prior[n * n :]
        likelihood += times * int(np.rint(_weigh(n, arcs, stops, chart, used, hard) / weight * UNIT))
        for h in range(n):
            root_counts[words[h]] += times * int(used[0, h, h] * UNIT + 0.5)
            for side in range(2):
                firsts = laters = 0
                for d in range(side * (h + 1), n if side else h):
                    first, later = int(used[0, h, d] * UNIT + 0.5), int(used[1, h, d] * UNIT + 0.5)
                    attach_counts[words[h], side, words[d]] += times * (first + later)
                    firsts += first
                    laters += later
                stop_counts[words[h], side, 0, 0] += times * max(UNIT - firsts, 0)
                stop_counts[words[h], side, 0, 1] += times * firsts
                stop_counts[words[h], side, 1, 0] += times * firsts
                stop_counts[words[h], side, 1, 1] += times * laters
    return likelihood


@kernel
def choose_heads(tags: Int32s, offsets: Int64s, factors: Factors, prior: Float32s, by_posterior: bool) -> Int64s:
    """Each word's head, counted from 1 in its sentence, or 0 for the root.

    The tree is the most probable one or, `by_posterior`, the one with the most heads expected to be right.
    """
    arcs, stops, chart, used = _workspace(offsets)
    heads = np.zeros(len(tags), np.int64)
    for sentence in range(len(offsets) - 1):
        start, n = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        _lay_out(tags[start : start + n], factors, prior, arcs, stops)
        prior = prior[n * n :]
        if n < 2:
            continue
        if by_posterior and n <= _LONGEST_SUM and _all_trees(n, arcs, stops, chart, used) > 0.0:
            for h in range(n):
                stops[0, 0, h] = stops[0, 1, h] = stops[1, 0, h] = stops[1, 1, h] = 0.0
                for d in range(n):
                    arcs[0, h, d] = arcs[1, h, d] = used[0, h, d] + used[1, h, d]
        else:
            _take_logarithms(n, arcs, stops)
        _best_tree(n, arcs, stops, chart, used)
        for h in range(n):
            for d in range(n):
                if d != h and used[0, h, d] + used[1, h, d] > 0.0:
                    heads[start + d] = h + 1
    return heads
