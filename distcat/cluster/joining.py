"""Joining a run's narrow classes into categories, by how alike they look.

Likelihood would rather split nouns by gender than keep a class for adverbs, so it is a poor guide to what belongs
together. The odds that two classes are one part of speech come instead from cues that hold across languages.
"""

import numpy as np

from distcat.arrays import Float32s, Float64s, Int32s, Int64s
from distcat.cluster.cues import Cues
from distcat.cluster.shortlist import ampleness
from distcat.cluster.traits import MEASURES
from distcat.cluster.weights import Weights, narrowness

# Each is for broad and for narrow categories.
_SIZE_ODDS = (-0.1, 0.0)  # how much less likely two large classes are to be one category than their cues say
_AMPLE_SIZE_ODDS = (0.0, 0.5)  # and less still if much text kept them apart
_SIZE_COST = (0.15, 0.25)  # a wrong join of large classes costs more
_OPEN_ODDS = (0.0, 4.0)  # narrow categories gain by keeping function words apart, and joining rare ones
_AMPLE_ENDING_ODDS = (0.0, 6.0)  # with much text, classes of one ending join, and uses.py finds their uses
_TYPICAL_SIZE, _TYPICAL_RARITY, _TYPICAL_ENDINGS = -4.0, 0.3, 0.15
_OPEN_RARITY = 0.25
_PAIRS_AT_ONCE = 8192


def log_odds(cues: Cues, weights: Weights, classes: int) -> Float32s:
    """That two classes have the same tag, in a tag set with about so many `classes`."""
    odds = np.zeros((len(cues.shares),) * 2, np.float32)
    for start in range(0, len(cues.firsts), _PAIRS_AT_ONCE):
        chosen = slice(start, start + _PAIRS_AT_ONCE)
        rows = cues.rows(chosen)
        scores = sum(share * grain.joining(rows) for share, grain in weights.blend(classes))
        odds[cues.firsts[chosen], cues.seconds[chosen]] = scores
    return odds + odds.T


def join_alike(odds: Float32s, cues: Cues, tokens: float, classes: int, names: Int64s | None = None) -> Int32s:
    """Each class's category, once `classes` are left.

    Classes with the same name (-1 is none) always join, and take that number; those with different names never do.
    """

    def weight(ends: tuple[float, float]) -> float:
        return float(np.interp(narrowness(classes), [0, 1], ends))

    shares, rare = cues.shares.copy(), np.sqrt(cues.profiles[:, MEASURES.index("rare")], dtype=np.float64)
    leaning = odds + weight(_OPEN_ODDS) * (np.outer(rare, rare) - _TYPICAL_RARITY)
    if ample := ampleness(tokens):
        openness = np.minimum(rare**2 / _OPEN_RARITY, 1)  # "he" and "the" end alike by chance
        alike = (cues.endings @ cues.endings.T).toarray() - _TYPICAL_ENDINGS
        leaning += ample * weight(_AMPLE_ENDING_ODDS) * np.outer(openness, openness) * alike
    names = np.full(len(shares), -1) if names is None else names.copy()
    size_odds = weight(_SIZE_ODDS) + ample * weight(_AMPLE_SIZE_ODDS)
    return _average_linkage(leaning, shares, names, classes, size_odds, weight(_SIZE_COST))


def _average_linkage(
    odds: Float64s, shares: Float64s, names: Int64s, classes: int, size_odds: float, size_cost: float
) -> Int32s:
    """The group of each class, always joining the two least likely to misplace many tokens."""

    def costs(row: int) -> Float64s:
        size = np.log(shares[row] * shares / (shares[row] + shares))
        cost = size_cost * size - np.logaddexp(0, odds[row] - size_odds * (size - _TYPICAL_SIZE))
        if names[row] >= 0:
            cost = np.where(names < 0, cost, np.where(names == names[row], -np.inf, np.inf))
        return np.where((groups == places) & (places != row), cost, np.inf)

    places = np.arange(len(shares))
    groups = places.copy()
    cost = np.stack([costs(row) for row in range(len(shares))])
    for _ in range(len(shares) - classes):
        kept, gone = sorted(divmod(int(cost.argmin()), len(cost)))
        odds[kept] = odds[:, kept] = np.average(odds[[kept, gone]], 0, shares[[kept, gone]])
        shares[kept] += shares[gone]
        groups[groups == gone] = kept
        names[kept] = max(names[kept], names[gone])
        cost[gone] = cost[:, gone] = np.inf
        cost[kept] = cost[:, kept] = costs(kept)
    keys = np.where(names[groups] >= 0, names[groups] - len(names), groups)
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)
