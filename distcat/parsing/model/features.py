"""The root, stop and attach distributions, with features that let alike tags and contexts share what they learn."""

from functools import partial, reduce

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Float64s
from distcat.learn.distribution import Distribution
from distcat.parsing.model.grammar import Inventory

_LEAST_SHARE = 0.15


def _feature_matrices(inventory: Inventory, shares: Float64s | None) -> dict[str, sp.csr_array]:
    """A feature picks one view of each part of a decision, so the matrices are Kronecker products of the views."""
    noun, verb = inventory.is_in("noun"), inventory.is_in("verb")
    likely = [] if shares is None else [shares * (shares >= _LEAST_SHARE)]
    tag = sp.csr_array(np.column_stack([np.eye(len(inventory)), *likely, noun, verb, noun | verb]))
    side = valence = sp.csr_array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])  # itself, or ignored
    parts = {"root": [tag], "stop": [tag, side, valence, sp.eye_array(2)], "attach": [tag, side, tag]}
    return {name: sp.csr_array(reduce(partial(sp.kron, format="csr"), views)) for name, views in parts.items()}


def distributions(
    inventory: Inventory, has_features: bool, penalty: float, shares: Float64s | None = None
) -> dict[str, Distribution]:
    """With `shares`, the probabilities of each symbol's universal tags, weights of 0 choose symbols by frequency."""
    tags = len(inventory)
    shapes = {"root": (1, tags), "stop": (4 * tags, 2), "attach": (2 * tags, tags)}
    groups = {name: np.arange(conditions + 1) * outcomes for name, (conditions, outcomes) in shapes.items()}
    if not has_features:
        return {name: Distribution(groups[name]) for name in groups}
    frequency = np.log1p(inventory.counts)
    bases = {} if shares is None else {"root": frequency, "attach": np.tile(frequency, 2 * tags)}
    matrices = _feature_matrices(inventory, shares)
    return {name: Distribution(groups[name], matrices[name], penalty, base=bases.get(name)) for name in groups}
