"""What clustering knows of each item: its damped neighbour counts and its spelling."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s, Int32s, Int64s, UInt8s
from distcat.cluster.settings import ClusterSettings
from distcat.cluster.shortlist import Shortlist, ampleness
from distcat.text.spelling import prefixes, suffixes

SMOOTHING = 0.2  # added to the count of each spelling feature in each class
EMPHASIS = 0.22  # a word's spelling counts its mass to this power, so frequent words do not ignore theirs
GRAINS = 512  # damped counts are whole numbers of these parts of a token, so sums of them are exact
_LONG_WORD = 8
_AMPLE_EASING = 0.43  # a large corpus's counts are less a matter of chance, so its damping goes this far towards none
_MOST_MASS = 1e6  # a larger corpus is scaled down to this many damped tokens, or contexts would drown spelling


@dataclass(frozen=True)
class Evidence:
    neighbours: sp.csr_array  # int32, a row for each item and the boundary: its right neighbours, then its left ones
    mass: Int32s  # half of each row's sum
    spelling: Int32s  # (items, templates): a feature's number, or -1 where it is unknown
    weights: Float32s  # of each template
    sizes: Int64s  # how many features each template has

    @property
    def items(self) -> int:
        return len(self.spelling)


def whole_words(forms: pa.Array, words: int) -> pa.Array:
    """The forms, with null for each pool: its suffix says nothing of how its words begin or how long they are."""
    return pa.concat_arrays([forms[:words], pa.nulls(len(forms) - words, forms.type)])


def capped_lengths(forms: pa.Array) -> pa.Array:
    return pc.min_element_wise(pc.utf8_length(forms), _LONG_WORD, skip_nulls=False)


def spelling_templates(forms: pa.Array, shapes: UInt8s, words: int) -> list[pa.Array]:
    """Each template's value for lower-case forms, of which the first `words` are whole words and the rest suffixes."""
    whole = whole_words(forms, words)
    endings = [suffixes(forms, length) for length in (1, 2, 3)]
    return [pa.array(shapes, pa.uint8()), *endings, prefixes(whole, 2), capped_lengths(whole)]


def template_weights(settings: ClusterSettings) -> Float32s:
    return (settings.spelling_weight * np.array([1.7, 0.4, 0.35, 0.25, 0.25, 0.4])).astype(np.float32)


def damp(bigrams: sp.csr_array, damping: float) -> sp.csr_array:
    """Counts raised to a power, in grains; their sum fits 32 bits."""
    damped = bigrams.data.astype(np.float32) ** np.float32(damping)
    damped *= np.float32(GRAINS * min(1.0, _MOST_MASS / max(damped.sum(dtype=np.float64), 1.0)))
    grains = np.maximum(damped.round(), 1).astype(np.int32)
    return sp.csr_array((grains, bigrams.indices, bigrams.indptr), bigrams.shape)


def gather_evidence(shortlist: Shortlist, settings: ClusterSettings) -> Evidence:
    eased = _AMPLE_EASING * ampleness(shortlist.counts.sum()) * (1 - settings.damping)
    right = damp(shortlist.bigrams, settings.damping + eased)
    neighbours = sp.hstack([right, right.T.tocsr()], format="csr")
    neighbours.indices, neighbours.indptr = neighbours.indices.astype(np.int32), neighbours.indptr.astype(np.int32)
    mass = np.maximum(neighbours.sum(1) // 2, 1).astype(np.int32)
    templates = spelling_templates(shortlist.forms, shortlist.shapes, shortlist.words)
    columns = [values.dictionary_encode() for values in templates]
    sizes = np.array([len(column.dictionary) for column in columns])
    values = np.stack([column.indices.fill_null(-1).to_numpy() for column in columns], 1)
    spelling = np.where(values < 0, -1, values + (np.cumsum(sizes) - sizes))
    return Evidence(neighbours, mass, spelling.astype(np.int32), template_weights(settings), sizes)
