"""Model 1 and the HMM aligner as models for the shared trainers. One model holds both directions."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp

from distcat.alignment.model.chain import BUCKETS, NEAR, REACH
from distcat.alignment.model.features import pair_features
from distcat.alignment.model.inference import Inference, Tables
from distcat.alignment.model.support import DIRECTIONS, Layout, Support
from distcat.alignment.settings import AlignmentSettings
from distcat.arrays import Bools, Float64s, offsets_of
from distcat.learn.distribution import Distribution
from distcat.learn.model import Model

_SMOOTHING = 0.01
_FIRST_FIT_STEPS = 8
# Before any evidence, the likeliest jump is one word on.
_JUMP_PRIOR = np.append(-0.4 * np.abs(np.arange(NEAR) - REACH - 1.0), (-1.5, -1.5))
_SHARED_JUMP_VALUE = 3.0  # above 1, so that the penalty falls mostly on what one word does differently


def warm_up_model(support: Support, settings: AlignmentSettings) -> Model:
    """Plain Model 1, from a uniform start."""
    tables, start = _null_tables(support), {}
    for direction, (name, layout) in enumerate(zip(DIRECTIONS, support.layouts, strict=True)):
        size = support.vocabularies[1 - direction].size
        tables[f"{name}.words"] = Distribution(layout.groups)
        start[f"{name}.words"] = layout.table(np.zeros(1), np.log(size + 1 - np.diff(layout.groups)))
        start[f"{name}.null"] = np.zeros(size)
    return Model(tables, start, Inference.of(support, settings.null, agreement=settings.agreement))


def final_tables(
    support: Support, settings: AlignmentSettings, in_dictionary: Bools
) -> tuple[dict[str, Distribution], Inference]:
    train = settings.train
    # The product of two posteriors is no gradient, and that of two best alignments leaves too little to learn from.
    agreement = settings.agreement and train.trainer == "em"
    inference = Inference.of(support, settings.null, settings.jump_contexts, agreement)
    penalty = train.penalty(int(support.vocabularies[0].counts.sum()))
    features = pair_features(support, settings, in_dictionary) if train.features else None
    tables = _null_tables(support)
    for direction, (name, layout) in enumerate(zip(DIRECTIONS, support.layouts, strict=True)):
        if features:
            # With no weights a word translates as any other, by frequency: rare words cannot soak up links.
            shares = support.vocabularies[1 - direction].shares[support.pairs[1 - direction]]
            base = layout.table(np.log(shares), 0.0)
            rows = _in_rows(features[direction], layout)
            tables[f"{name}.words"] = Distribution(layout.groups, rows, penalty, base=base)
        else:
            tables[f"{name}.words"] = Distribution(layout.groups)
        if settings.model == "hmm":
            tables[f"{name}.jumps"] = _jump_table(inference.jump_shape(direction), penalty if features else None)
    return tables, inference


def fit_start(tables: Mapping[str, Distribution], counts: Tables) -> dict[str, Float64s]:
    """Weights that fit another model's expected counts. A table that it lacks starts from its prior."""
    start = {name: np.zeros(table.weight_shape) for name, table in tables.items()}
    return start | {name: tables[name].maximise(start[name], counts[name], _FIRST_FIT_STEPS) for name in counts}


def pair_counts(support: Support, counts: Tables) -> Float64s:
    """Expected links, (2 directions, pairs)."""
    layouts = zip(DIRECTIONS, support.layouts, strict=True)
    return np.stack([counts[f"{name}.words"][layout.rows] for name, layout in layouts])


def counts_after_pruning(support: Support, pruned: Support, kept: Bools, counts: Tables) -> dict[str, Float64s]:
    """The counts of dropped pairs go to the row of their word's unlisted pairs."""
    moved, links = dict(counts), pair_counts(support, counts)
    for direction, name in enumerate(DIRECTIONS):
        unlisted = counts[f"{name}.words"][support.layouts[direction].groups[:-1]]
        dropped = np.bincount(support.pairs[direction][~kept], links[direction][~kept], len(unlisted))
        moved[f"{name}.words"] = pruned.layouts[direction].table(links[direction][kept], unlisted + dropped)
    return moved


def _null_tables(support: Support) -> dict[str, Distribution]:
    generated = zip(DIRECTIONS, support.vocabularies[::-1], strict=True)
    return {f"{name}.null": Distribution(np.array([0, side.size]), smoothing=_SMOOTHING) for name, side in generated}


def _in_rows(features: sp.csr_array, layout: Layout) -> sp.csr_array:
    """The pairs' features in the table's order. The rows of unlisted pairs have none."""
    ordered = features[np.argsort(layout.rows)]
    offsets = offsets_of(layout.table(np.diff(features.indptr), 0)).astype(np.int64)
    return sp.csr_array((ordered.data, ordered.indices, offsets), (layout.groups[-1], features.shape[1]))


def _jump_table(shape: tuple[int, int, int], penalty: float | None) -> Distribution:
    """Its features are the bucket alone, with the word to generate, and with the word to leave."""
    generated, given, bucket = np.indices(shape).reshape(3, -1)
    groups, base = np.arange(0, len(bucket) + 1, BUCKETS), _JUMP_PRIOR[bucket]
    if penalty is None:
        return Distribution(groups, base=base, smoothing=_SMOOTHING)
    columns = np.stack([0 * given, 1 + generated, 1 + shape[0] + given], axis=1) * BUCKETS + bucket[:, None]
    content = np.tile((_SHARED_JUMP_VALUE, 1, 1), len(bucket)), columns.ravel(), 3 * np.arange(len(bucket) + 1)
    return Distribution(groups, sp.csr_array(content), penalty, base=base)
