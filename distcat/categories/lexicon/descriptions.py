"""What each category is like: its size, words, affixes and neighbours."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Floats, Ints
from distcat.categories.answers.overlay import Overlay, overlay_of
from distcat.categories.answers.tables import taught_categories
from distcat.categories.stored import CATEGORIES, stored_pairs
from distcat.store.run import Version
from distcat.store.tables import read_table
from distcat.text.sentences import numbers
from distcat.text.spelling import suffixes

_TYPICAL_WORDS = 12
_NEIGHBOURS = 4
_SUFFIXES = 5
_LONGEST_SUFFIX = 4
_SHORTEST_STEM = 2
_LEAST_WORDS, _LEAST_SHARE, _LEAST_LIFT = 5, 0.05, 2  # what makes a suffix telling


def category_table(version: Version, overlay: Overlay | None = None) -> pa.Table:
    """The stored table, with the names and other answers. Release 0.2 stored no universal tags."""
    table, overlay = read_table(version.file(CATEGORIES)), overlay or overlay_of(version)
    for name, kind in {"upos": pa.string(), "upos_share": pa.float64(), "why": pa.string()}.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.nulls(len(table), kind))
    table, names = taught_categories(overlay, table), overlay.grouping.names
    return table.add_column(1, "name", pa.array(map(names.get, range(len(table))), pa.string()))


def merged_transitions(version: Version) -> Floats:
    """The same, after people's merges. A category that was split off has none, since only a run counts them."""
    stored, grouping = stored_pairs(version), overlay_of(version).grouping
    places, pairs = np.append(grouping.into[: len(stored) - 1], grouping.classes), np.zeros((grouping.classes + 1,) * 2)
    np.add.at(pairs, np.ix_(places, places), stored)
    return pairs


def describe_categories(version: Version, only: int | None = None) -> list[dict[str, Any]]:
    """All of them, or `only` one, which is quicker."""
    from distcat.categories.lexicon.similarity import Profiles  # SciPy is slow to import

    overlay, profiles = overlay_of(version), Profiles(version)
    rows, pairs = category_table(version).to_pylist(), merged_transitions(version)
    categories = overlay.grouping.of_tokens(profiles.words, slice(None), profiles.categories)
    wanted = range(len(rows)) if only is None else [only]
    endings = telling_suffixes(profiles.words, categories, len(rows))
    beginnings = telling_prefixes(profiles.words, categories, len(rows))
    return [
        rows[own]
        | {"typical": typical, "prefixes": beginnings[own], "suffixes": endings[own]}
        | {"before": _commonest(pairs[:, own]), "after": _commonest(pairs[own])}
        for own, typical in zip(wanted, profiles.typical(_TYPICAL_WORDS, categories, wanted), strict=True)
    ]


def _commonest(counts: Floats) -> list[dict[str, Any]]:
    """None stands for the sentence boundary."""
    return [
        {"category": int(other) if other < len(counts) - 1 else None, "share": round(counts[other] / counts.sum(), 4)}
        for other in np.argsort(-counts, kind="stable")[:_NEIGHBOURS]
        if counts[other]
    ]


def telling_prefixes(words: pa.Array, categories: Ints, classes: int) -> list[list[dict[str, Any]]]:
    mirrored = telling_suffixes(pc.utf8_reverse(words), categories, classes)
    return [[{"prefix": entry["suffix"][::-1], "share": entry["share"]} for entry in own] for own in mirrored]


def telling_suffixes(words: pa.Array, categories: Ints, classes: int) -> list[list[dict[str, Any]]]:
    """For each category, endings that are far commoner among its words than among the others."""
    forms, sizes = pc.utf8_lower(words), np.bincount(categories, minlength=classes)
    candidates = []
    for length in range(1, _LONGEST_SUFFIX + 1):
        is_long = numbers(pc.utf8_length(forms)) >= length + _SHORTEST_STEM
        encoded = suffixes(forms.filter(is_long), length).dictionary_encode()
        ids = numbers(encoded.indices).astype(np.int64)
        pairs, support = np.unique(ids * classes + categories[is_long], return_counts=True)
        suffix, own = np.divmod(pairs, classes)
        shares = support / sizes[own]
        lifts = shares / ((np.bincount(ids)[suffix] - support + 1) / (len(words) - sizes[own] + 1))
        for i in np.flatnonzero((support >= _LEAST_WORDS) & (shares >= _LEAST_SHARE) & (lifts >= _LEAST_LIFT)):
            candidates.append((shares[i] * np.log(lifts[i]), encoded.dictionary[suffix[i]].as_py(), own[i], shares[i]))

    chosen: list[list[dict[str, Any]]] = [[] for _ in range(classes)]
    for _, ending, category, share in sorted(candidates, key=lambda one: (-one[0], -len(one[1]), one[1])):
        taken = [entry["suffix"] for entry in chosen[category]]
        if len(taken) < _SUFFIXES and not any(ending.endswith(other) or other.endswith(ending) for other in taken):
            chosen[category].append({"suffix": ending, "share": round(float(share), 4)})
    return chosen
