"""Cues to whether a substring is a word, from the expected counts of an E-step.

A string must not vouch for itself, so one of its occurrences is left out of its count, and its own spelling out of the
lexicon's.
"""

from collections.abc import Iterator

import numpy as np

from distcat.arrays import Array, Float32s, Float64s, Int32s, Int64s
from distcat.compiled import kernel
from distcat.segmentation.model.cues import SURE, Evidence, best_splits

USAGE_CUES = 33
_DISCOUNT = 0.3
# The columns of the sums over words: those that start with a string, end with it, and hold it anywhere.
_STARTS, _ENDS, _HOLDS = range(3)


def usage_cues(evidence: Evidence, expected: Float64s, rows: Int64s) -> Iterator[Array | float]:
    """`expected` has been thinned as the evidence was."""
    substrings, seen = evidence.substrings, evidence.counts
    counts = expected.astype(np.float32)
    kinds = np.minimum(counts, 1)  # how far each is in the lexicon
    tokens, types = float(expected.sum()), float(kinds.sum(dtype=np.float64))
    in_text, in_lexicon = (
        _sum_over_words(values, substrings.parents, substrings.shortened) for values in (counts, kinds)
    )
    shares = counts / (evidence.thinning * evidence.occurrences)
    count, kind, share, information = counts[rows], kinds[rows], shares[rows], evidence.information[rows]
    own = share * seen[rows]
    is_long = substrings.lengths[rows] > 1

    spelling = np.empty((2, len(rows)), np.float32)
    short = slice(len(substrings.alphabet), np.searchsorted(substrings.lengths, 4))
    variety = np.bincount(substrings.parents[short], np.minimum(in_lexicon[short, _HOLDS], 1), short.stop).astype(float)
    tails = evidence.tails
    _spell(rows, kinds, in_lexicon, variety, substrings.parents, substrings.lasts, tails[1], tails[2], types, spelling)
    elsewhere = np.maximum(count - evidence.thinning * (share + _DISCOUNT), 1e-30)
    # As under a Pitman-Yor process, and against the chance of the symbols alone.
    likely = np.logaddexp(np.log(elsewhere), spelling[1] + np.float32(np.log(types / 2))) - np.log(tokens)
    yield from (np.log(evidence.total / tokens), likely + information, *(spelling + information))
    yield from (np.log(np.minimum(own, SURE) + 0.01), np.log(np.minimum(own - share, SURE).clip(0) + 0.05))
    yield from (share, np.log(share + 0.002) - np.log(1.002 - np.minimum(share, 1)), np.log(own / tokens + 1e-6))

    for side, ends, inner in ((_STARTS, evidence.heads, substrings.parents), (_ENDS, tails, substrings.shortened)):
        affixed = np.maximum(in_lexicon[rows, side] - kind, 0)
        yield from (np.log(affixed / types + 1e-4), np.log1p(np.minimum(affixed, SURE)))
        yield from ((in_text[rows, side] - count) / seen[rows], shares[inner[rows]] * is_long)
        for end in ends:
            at_side, anywhere = (np.maximum(in_lexicon[end[rows], column] - kind, 0) for column in (side, _HOLDS))
            yield np.log((at_side + 0.3) / (anywhere + 1))
    yield (in_text[rows, _HOLDS] - count) / seen[rows]

    # The best two words, and the best word with a suffix or a prefix, that it could be instead.
    frequent = np.log((counts + np.float32(0.02)) / np.float32(tokens))
    free = np.log((counts + np.float32(0.05)) / (seen + 1))
    as_prefix, as_suffix = (np.log((in_lexicon[:, side] - kinds).clip(0.3) / types) for side in (_STARTS, _ENDS))
    closes, opens = (np.log((in_text[:, side] + np.float32(0.2)) / (seen + 1)) for side in (_ENDS, _STARTS))
    known = np.log(np.minimum(counts, 3) + np.float32(0.05))
    common = np.log(np.minimum(counts, 30) + np.float32(0.05))
    closing, opening = (np.minimum(ratios, 0) for ratios in (evidence.closing, evidence.opening))
    splits = [
        (frequent, frequent),
        (free, free),
        (known, as_suffix),
        (as_prefix, known),
        (closes, opens),
        (common, common + 2 * opening),
        (common + 2 * closing, common),
    ]
    lefts, rights = (np.stack(side, 1, dtype=np.float32) for side in zip(*splits, strict=True))
    best = best_splits(substrings, rows, lefts, rights)
    yield from ((likely - best[0]).clip(-12, 12) * is_long, *best[1:])
    yield from ((np.log(seen[rows] / tokens) - best[0]) * is_long, substrings.lengths[rows] * tokens / evidence.total)


@kernel
def _sum_over_words(values: Float32s, parents: Int32s, shortened: Int32s) -> Float32s:
    """Longer strings come later, so each sum is whole before it is passed on."""
    sums = np.zeros((len(values), 3), np.float32)
    for row in range(len(values) - 1, -1, -1):
        sums[row, _STARTS] += values[row]
        sums[row, _ENDS] += values[row]
        sums[row, _HOLDS] += sums[row, _ENDS]
        if parents[row] >= 0:
            sums[parents[row], _STARTS] += sums[row, _STARTS]
            sums[shortened[row], _ENDS] += sums[row, _ENDS]
            sums[parents[row], _HOLDS] += sums[row, _HOLDS]
    return sums


@kernel
def _mixed(hits: float, context: float, own: float, variety: float, shorter: float) -> float:
    """Witten-Bell interpolation."""
    weight = 1 + 2 * variety
    return (max(hits - own, 0) + weight * shorter) / (max(context - own, 0) + weight)


@kernel
def _spell(
    rows: Int64s,
    kinds: Float32s,
    sums: Float32s,
    variety: Float64s,
    parents: Int32s,
    lasts: Int32s,
    pairs: Int32s,
    triples: Int32s,
    types: float,
    spelling: Float32s,
) -> None:
    """The log probability of each spelling under a unigram and a trigram model of the lexicon's."""
    letters, alphabet = types, 0
    while alphabet < len(parents) and parents[alphabet] < 0:
        letters, alphabet = letters + sums[alphabet, _HOLDS] + 0.5, alphabet + 1
    for place in range(len(rows)):
        node = rows[place]
        own, last, pair, alone = kinds[node], lasts[node], pairs[node], types / letters
        chance = _mixed(sums[last, _ENDS], sums[last, _HOLDS], own, variety[last], alone)
        if pair != last:
            chance = _mixed(sums[pair, _ENDS], sums[pair, _HOLDS], own, variety[pair], chance)
        while node >= 0:
            stem, last = parents[node], lasts[node]
            step = (max(sums[last, _HOLDS] - own, 0) + 0.5) / letters
            alone *= step
            if stem < 0:
                step = _mixed(sums[node, _STARTS], types, own, alphabet / 4, step)
            else:
                before, pair = lasts[stem], pairs[stem]
                step = _mixed(sums[pairs[node], _HOLDS], sums[before, _HOLDS], own, variety[before], step)
                column = _STARTS if pair == before else _HOLDS
                step = _mixed(sums[triples[node], column], sums[pair, column], own, variety[pair], step)
            chance, node = chance * step, stem
        spelling[0, place], spelling[1, place] = np.log(alone + 1e-300), np.log(chance + 1e-300)
