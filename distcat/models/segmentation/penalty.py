"""Fitting the length penalty without gold: train at several strengths, and compare description lengths."""

from collections.abc import Callable
from functools import cache

import numpy as np

from distcat.arrays import Array
from distcat.models.segmentation.description import Description

_NOTCHES_TO_DOUBLE = 4
_WEAKEST, _STRONGEST = -16, 16
_CLOSE, _NEAR = 0.03, 0.13  # nats a symbol


def fit_length_penalty(symbol_counts: Array, try_strength: Callable[[float], Description]) -> float:
    """The strength whose words describe the text best.

    Coding words alone rewards joining set phrases, so the strongest penalty that comes close to the shortest such code
    wins. Coding them in context has no such bias, and its best strength is preferred; but only if that is near for
    words alone too, because this code may instead go on gaining down to syllables and letters.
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
    close = best
    for notch in range(best, _STRONGEST):
        excess = described(notch).alone - described(best).alone
        if excess > _NEAR:
            break
        if excess <= _CLOSE:
            close = notch
        if described(notch + 1).in_context >= described(notch).in_context:
            return _strength(notch)
    return _strength(close)


def _strength(notch: int) -> float:
    return round(2 ** (notch / _NOTCHES_TO_DOUBLE), 3)
