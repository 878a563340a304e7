"""Fitting the length penalty without gold: train at several strengths, and compare description lengths."""

from collections.abc import Callable
from functools import cache

import numpy as np

from distcat.arrays import Int64s
from distcat.segmentation.model.description import Description

_NOTCHES_TO_DOUBLE = 4
_WEAKEST, _STRONGEST = -16, 16
_AGREEMENT = 0.08  # nats a symbol that either of the two codes may lose at the other's best strength
_NOISE = 0.003  # nats a symbol: a smaller gain comes and goes with the seed


def fit_length_penalty(symbol_counts: Int64s, try_strength: Callable[[float], Description]) -> float:
    """The strength whose words describe the text most briefly.

    Coding words alone leans towards joining set phrases, which coding them in context does not. But that code may go on
    gaining down to syllables and letters, so its best strength is taken only where the two codes nearly agree.
    """

    @cache
    def described(notch: int) -> Description:
        return try_strength(_strength(notch))

    # A symbol that carries more information makes a long word less likely, so the penalty must be stronger to matter.
    shares = symbol_counts / symbol_counts.sum()
    entropy = max(-float(shares @ np.log(shares)), 1.0)
    best = min(round(_NOTCHES_TO_DOUBLE * np.log2((entropy / 4) ** 2)), _STRONGEST)
    while True:
        # Weak penalties all give words of the greatest length, a plateau; looking two notches up gets off it.
        nearby = [notch for notch in (best, best - 1, best + 1, best + 2) if _WEAKEST <= notch <= _STRONGEST]
        if (shortest := min(nearby, key=lambda notch: described(notch).alone)) == best:
            break
        best = shortest
    for notch in range(best, _STRONGEST):
        here, there = described(notch), described(best)
        if max(here.alone - there.alone, there.in_context - here.in_context) > _AGREEMENT:
            break
        if described(notch + 1).in_context >= here.in_context - _NOISE:
            return _strength(notch)
    is_tied = best < _STRONGEST and described(best + 1).alone < described(best).alone + _NOISE
    return _strength(best + is_tied)  # against the first code's leaning


def _strength(notch: int) -> float:
    return round(2 ** (notch / _NOTCHES_TO_DOUBLE), 3)
