"""Which words of a category go with those that a person splits off."""

import numpy as np
import pyarrow as pa

from distcat.categories.answers.learner import Learner
from distcat.text.sentences import STRING, places_among


def words_alike(learner: Learner, chosen: list[str], members: pa.Array) -> list[str]:
    """Those members that lie more than halfway from the rest to the chosen words. One word shows no likeness."""
    examples = pa.array(chosen, STRING)
    rest = members.filter(places_among(members, examples) < 0)
    if (size := len(examples)) < 2 or len(rest) < 2:
        return []
    described = learner.describe(pa.concat_arrays([examples, rest.cast(STRING)]))
    features = described.matrix(described.columns())
    is_chosen, own = np.arange(features.shape[0]) < size, features.multiply(features).sum(1)
    # Each word's mean likeness to the others of either side, leaving itself out.
    near, far = (
        (features @ features[side].sum(0) - own * side) / (side.sum() - side) for side in (is_chosen, ~is_chosen)
    )
    leanings = near - far
    high, low = leanings[:size].mean(), leanings[size:].mean()
    return rest.filter(leanings[size:] > (high + low) / 2).to_pylist() if high > max(low, 0) else []
