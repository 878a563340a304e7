"""The default links: a small network reads both directions' posteriors around each cell that might be a link.

Each direction gives a word one link at most, so neither finds that an article or a case particle goes with its
neighbour's partner. The network does, from cues that name no word or language. benchmarks/fit_links.py fits it.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import as_file, files
from typing import NamedTuple

import numpy as np

from distcat.alignment.model.support import Vocabularies, Vocabulary, are_symbols
from distcat.arrays import Float32s, Floats, Int32s, Int64s, lengths_of
from distcat.compiled import kernel
from distcat.simd import VECTOR_SIZE, larger, load, load_one, spread, total
from distcat.store.location import Location
from distcat.store.tables import read_arrays

WEIGHTS = files("distcat.alignment.model") / "decoder.parquet"
HIDDEN = 4 * VECTOR_SIZE

TRAITS = ("null", "symbols", "opens", "closes", "frequent", "rare")  # of a word
_OF_A_CELL = ("posterior", "posterior root", "advised", "emission")
_OF_A_TOKEN = ("unlinked", "links", "best link", "length ratio")
_AROUND = ("1", "2", "3", "through", "links", "null", "symbols")
# The cues of one side, as the generated one. Those of a cell are the source's, the target's, and the shared ones.
SIDE_CUES = (*_OF_A_CELL, *_OF_A_TOKEN, *TRAITS, *(f"{way} {cue}" for way in ("before", "after") for cue in _AROUND))
SHARED_CUES = ("before before", "before after", "after before", "after after", "mean root", "bias")
CUES = 2 * len(SIDE_CUES) + len(SHARED_CUES)

_SIDE, _TRAITS, _REACH = len(SIDE_CUES), len(TRAITS), 3
_LEAST_MEAN, _LEAST_PULL = np.float32(0.02), np.float32(0.1)


class Side(NamedTuple):
    """What is known of a batch's tokens on one side, and of its cells when that side is generated."""

    offsets: Int64s
    traits: Float32s  # (tokens, traits)
    unlinked: Float32s
    posteriors: Float32s
    advised: Float32s  # the posteriors after hearing the other direction
    emissions: Float32s


class Network(NamedTuple):
    hidden: Float32s  # (cues, hidden units)
    output: Float32s

    def log_odds(self, cues: Float32s) -> Float32s:
        _apply(self, cues, found := np.empty(len(cues), np.float32))
        return found


@cache
def shipped() -> Network:
    with as_file(WEIGHTS) as path:
        return Network(**read_arrays(Location.of(path)))


class Decoder(NamedTuple):
    network: Network
    traits: list[Float32s]  # for each side, (ids, traits)

    @classmethod
    def of(cls, network: Network, vocabularies: Vocabularies, nulls: Sequence[Floats]) -> "Decoder":
        return cls(network, list(map(_traits, vocabularies, nulls)))


def _traits(vocabulary: Vocabulary, nulls: Floats) -> Float32s:
    """Each is from 0 to 1. A ratio to what is usual becomes odds, so that the usual is a half."""
    seen, shares = vocabulary.seen, vocabulary.shares()
    usual = (vocabulary.edges.sum(axis=1, keepdims=True) + 1) / (vocabulary.counts.sum() + 1)
    ratios = nulls / shares, *(np.append(vocabulary.edges, usual, axis=1) / usual + 2) / (seen + 2)
    null, opens, closes = (ratio / (1 + ratio) for ratio in ratios)
    symbols, frequent = np.append(are_symbols(vocabulary.words), False), np.clip(np.log(shares * 1e4) / 6, 0, 1)
    return np.stack([null, symbols, opens, closes, frequent, seen**-0.5], axis=1, dtype=np.float32)


def candidates(source: Side, target: Side) -> tuple[Int32s, Float32s]:
    """The cells that might be links, in order, and their cues."""
    lengths = lengths_of(source.offsets) + 2 * _REACH, lengths_of(target.offsets) + 2 * _REACH
    grid = np.empty((lengths[0] * lengths[1]).max(), np.float32)
    tokens = np.empty((2, max(side.max() for side in lengths), 4), np.float32)
    room = 4 * (len(source.unlinked) + len(target.unlinked))
    while True:
        cells, cues = np.empty(room, np.int32), np.empty((room, CUES), np.float32)
        if (found := _describe(source, target, grid, tokens, cells, cues)) <= room:
            return cells[:found], cues[:found]
        room = found


@kernel
def _describe(source: Side, target: Side, grid: Float32s, tokens: Float32s, cells: Int32s, cues: Float32s) -> int:
    """`grid` takes a pair's mean posteriors, and `tokens` its words' sums, bests and first traits, with margins."""
    start, found, one, zero = 0, 0, np.float32(1), np.float32(0)
    for pair in range(len(source.offsets) - 1):
        n, m = source.offsets[pair + 1] - source.offsets[pair], target.offsets[pair + 1] - target.offsets[pair]
        width = m + 2 * _REACH
        for k in range((n + 2 * _REACH) * width):
            grid[np.uint64(k)] = 0
        for s in range(2):
            traits, first = (target.traits, target.offsets[pair]) if s else (source.traits, source.offsets[pair])
            for k in range((m if s else n) + 2 * _REACH):
                is_inside = _REACH <= k < (m if s else n) + _REACH
                tokens[s, k, 0] = tokens[s, k, 1] = zero
                tokens[s, k, 2] = traits[first + k - _REACH, 0] if is_inside else zero
                tokens[s, k, 3] = traits[first + k - _REACH, 1] if is_inside else one
        for i in range(n):
            row, most, links = np.uint64(i + _REACH), zero, zero
            for j in range(m):
                cell, column = np.uint64(start + i * m + j), np.uint64(j + _REACH)
                mean = (source.advised[cell] + target.advised[cell]) * np.float32(0.5)
                grid[np.uint64((i + _REACH) * width + j + _REACH)] = mean
                links, most = links + mean, max(most, mean)
                tokens[1, column, 0] += mean
                tokens[1, column, 1] = max(tokens[1, column, 1], mean)
            tokens[0, row, 0], tokens[0, row, 1] = links, most
        ratio = np.float32(np.log((n + 2) / (m + 2)))
        for i in range(n):
            free = one - tokens[0, i + _REACH, 1]
            for j in range(m):
                at = (i + _REACH) * width + j + _REACH
                down = max(grid[np.uint64(at - width)], grid[np.uint64(at + width)])
                down = max(
                    down, max(grid[np.uint64(at - 2 * width)], grid[np.uint64(at + 2 * width)]) * np.float32(0.2)
                )
                across = max(grid[np.uint64(at - 1)], grid[np.uint64(at + 1)])
                across = max(across, max(grid[np.uint64(at - 2)], grid[np.uint64(at + 2)]) * np.float32(0.2))
                pull = max(down * free, across * (one - tokens[1, np.uint64(j + _REACH), 1]))
                if grid[np.uint64(at)] < _LEAST_MEAN and pull < _LEAST_PULL:
                    continue
                found += 1
                if found > len(cells):
                    continue
                cell, row = start + i * m + j, np.uint64(found - 1)
                cells[row] = cell
                for s in range(2):
                    posterior = target.posteriors[cell] if s else source.posteriors[cell]
                    token = target.offsets[pair] + j if s else source.offsets[pair] + i
                    k, step, place = s * _SIDE, 1 if s else width, (j if s else i) + _REACH
                    emission = target.emissions[cell] if s else source.emissions[cell]
                    cues[row, k], cues[row, k + 1] = posterior, np.sqrt(np.sqrt(posterior))
                    cues[row, k + 2] = target.advised[cell] if s else source.advised[cell]
                    cues[row, k + 3] = np.sqrt(np.sqrt(min(emission, one)))
                    cues[row, k + 4] = target.unlinked[token] if s else source.unlinked[token]
                    cues[row, k + 5], cues[row, k + 6] = min(tokens[s, place, 0], one + one), tokens[s, place, 1]
                    cues[row, k + 7] = max(-one, min(one, -ratio if s else ratio))
                    for trait in range(_TRAITS):
                        cues[row, k + 8 + trait] = target.traits[token, trait] if s else source.traits[token, trait]
                    k += 8 + _TRAITS
                    for way in (-1, 1):
                        through, passing = zero, one  # the link of the nearest word that has one
                        for distance in range(1, _REACH + 1):
                            cues[row, k + distance - 1] = near = grid[np.uint64(at + way * distance * step)]
                            through += passing * near
                            passing *= one - tokens[s, np.uint64(place + way * distance), 1]
                        beside = np.uint64(place + way)
                        cues[row, k + 3], cues[row, k + 4] = through, tokens[s, beside, 1]
                        cues[row, k + 5], cues[row, k + 6] = tokens[s, beside, 2], tokens[s, beside, 3]
                        k += 7
                k = 2 * _SIDE
                cues[row, k], cues[row, k + 1] = grid[at - width - 1], grid[at - width + 1]
                cues[row, k + 2], cues[row, k + 3] = grid[at + width - 1], grid[at + width + 1]
                cues[row, k + 4], cues[row, k + 5] = np.sqrt(np.sqrt(grid[at])), one
        start += n * m
    return found


@kernel
def _apply(network: Network, cues: Float32s, found: Float32s) -> None:
    """Not BLAS, whose sums would depend on the size of the batch."""
    hidden, output, zero = network.hidden, network.output, spread(np.float32(0))
    for row in range(len(cues)):
        a = b = c = d = zero
        for k in range(CUES):
            cue, at = load_one(cues, row * CUES + k), k * HIDDEN
            a, b = a + cue * load(hidden, at), b + cue * load(hidden, at + VECTOR_SIZE)
            c, d = c + cue * load(hidden, at + 2 * VECTOR_SIZE), d + cue * load(hidden, at + 3 * VECTOR_SIZE)
        a = larger(a, zero) * load(output, 0) + larger(b, zero) * load(output, VECTOR_SIZE)
        c = larger(c, zero) * load(output, 2 * VECTOR_SIZE) + larger(d, zero) * load(output, 3 * VECTOR_SIZE)
        found[row] = total(a + c)
