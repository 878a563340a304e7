"""Which words each stage takes."""

import numpy as np


def stage_ends(words: int, first: int, stages: int) -> list[int]:
    """The rank at which each stage ends: `first`, then evenly spaced in log rank up to all the words."""
    if stages == 1 or words <= first:
        return [words]
    return sorted({round(rank) for rank in np.geomspace(first, words, stages)})
