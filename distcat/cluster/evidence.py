"""What clustering knows of each item: its damped neighbour counts and its spelling."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.cluster.head import Head
from distcat.compiled import kernel
from distcat.corpus.spelling import suffixes
from distcat.settings.cluster import ClusterSettings

SMOOTHING = 0.1  # added to the count of each spelling feature in each class
_GRAIN = 2.0**-16  # weights are multiples of this, so adding and removing them leaves no rounding error
_MOST_TOKENS = 2e6  # a larger corpus is scaled down to this, or contexts would drown spelling


@dataclass(frozen=True)
class Evidence:
    neighbours: sp.csr_array  # a row for each item and the boundary: its right neighbours, then its left ones
    mass: Array  # half of each row's sum
    spelling: Array  # item by template: a feature's number, or -1 where it is unknown
    weights: Array  # of each template
    sizes: Array  # how many features each template has

    @property
    def items(self) -> int:
        return len(self.spelling)

    @property
    def features(self) -> int:
        return int(self.sizes.sum())


def spelling_templates(forms: pa.Array, shapes: Array) -> list[pa.Array]:
    """The value of each template for each lower-case form."""
    return [pa.array(shapes, pa.uint8()), suffixes(forms, 2), suffixes(forms, 3)]


def template_weights(settings: ClusterSettings) -> Array:
    return (settings.spelling_weight * np.array([1.0, 0.5, 0.5])).astype(np.float32)


def count_scale(head: Head) -> float:
    return min(1.0, _MOST_TOKENS / max(int(head.counts.sum()), 1))


def gather_evidence(head: Head, settings: ClusterSettings) -> Evidence:
    bigrams = head.bigrams
    damped = (bigrams.data * count_scale(head)).astype(np.float32) ** np.float32(settings.damping)
    damped = np.maximum(np.round(damped / _GRAIN), 1) * np.float32(_GRAIN)
    right = sp.csr_array((damped, bigrams.indices, bigrams.indptr), bigrams.shape)
    neighbours = sp.hstack([right, right.T.tocsr()], format="csr")
    neighbours.indices, neighbours.indptr = neighbours.indices.astype(np.int32), neighbours.indptr.astype(np.int32)
    mass = np.maximum(neighbours @ np.full(neighbours.shape[1], 0.5), _GRAIN)
    columns = [values.dictionary_encode() for values in spelling_templates(head.forms, head.shapes)]
    sizes = np.array([len(column.dictionary) for column in columns])
    spelling = np.stack([column.indices.to_numpy() for column in columns], 1) + (np.cumsum(sizes) - sizes)
    return Evidence(neighbours, mass, spelling.astype(np.int32), template_weights(settings), sizes)


def class_pairs(evidence: Evidence, labels: Array, classes: int) -> Array:
    """Damped class-bigram counts, the boundary last."""
    pairs, rows = np.zeros((classes + 1, classes + 1)), evidence.neighbours
    _add_pairs(rows.indptr, rows.indices, rows.data, np.append(labels, classes).astype(np.int32), pairs)
    return pairs


@kernel
def _add_pairs(offsets: Array, neighbours: Array, counts: Array, labels: Array, pairs: Array) -> None:
    for item in range(len(labels)):
        for j in range(offsets[item], offsets[item + 1]):
            if neighbours[j] < len(labels):
                pairs[labels[item], labels[neighbours[j]]] += counts[j]
