"""The root, stop and attach distributions, with features that let alike tags and contexts share what they learn."""

from functools import partial, reduce

import numpy as np
import scipy.sparse as sp

from distcat.learn.distribution import Distribution
from distcat.parsing.model.grammar import Inventory


def _feature_matrices(inventory: Inventory) -> dict[str, sp.csr_array]:
    """A feature picks one view of each part of a decision, so the matrices are Kronecker products of the views."""
    noun, verb = inventory.is_in("noun"), inventory.is_in("verb")
    tag = sp.csr_array(np.column_stack([np.eye(len(inventory)), noun, verb, noun | verb]))
    side = valence = sp.csr_array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])  # itself, or ignored
    parts = {"root": [tag], "stop": [tag, side, valence, sp.eye_array(2)], "attach": [tag, side, tag]}
    return {name: sp.csr_array(reduce(partial(sp.kron, format="csr"), views)) for name, views in parts.items()}


def distributions(inventory: Inventory, has_features: bool, penalty: float) -> dict[str, Distribution]:
    tags = len(inventory)
    shapes = {"root": (1, tags), "stop": (4 * tags, 2), "attach": (2 * tags, tags)}
    groups = {name: np.arange(conditions + 1) * outcomes for name, (conditions, outcomes) in shapes.items()}
    if not has_features:
        return {name: Distribution(groups[name]) for name in groups}
    return {name: Distribution(groups[name], matrix, penalty) for name, matrix in _feature_matrices(inventory).items()}
