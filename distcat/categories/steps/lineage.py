"""What a run takes over from the version before it: the categories and their numbers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Array
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.tokenising import reads_alike
from distcat.categories.stored import HEAD, CategoryFacts
from distcat.cluster.items import Items
from distcat.progress import notice
from distcat.store.run import Version
from distcat.store.tables import read_arrays
from distcat.store.work import digest
from distcat.text.sentences import STRING, places_among

_SHAPING_SETTINGS = ("classes", "seed", "start", "head", "stages", "cluster")
_LEAST_SHARE_KNOWN = 0.5


class Clusters(NamedTuple):
    """A row for each item. A rerun starts from these."""

    labels: Array
    alternatives: sp.csr_array

    @classmethod
    def undisputed(cls, labels: Array, classes: int) -> "Clusters":
        return cls(labels, sp.csr_array((len(labels), classes)))

    def take(self, items: Array) -> "Clusters":
        return Clusters(self.labels[items], self.alternatives[items])


def obstacle(parent: Version, settings: CategorySettings, seeds_digest: str) -> str | None:
    """Why the parent's categories do not answer what is now asked, if they do not."""
    facts = CategoryFacts.of(parent)
    now, before = settings.model_dump(mode="json"), dict(parent.manifest.settings)
    if not reads_alike(settings.text, parent):
        return "the setting text changed"
    if "cluster" in before:  # release 0.2 placed no words
        before["cluster"] = {"place_words": settings.cluster.place_words} | before["cluster"]
    # Only exchange over every word needs vectors, and it can carry on with any.
    if "cluster" in before and (settings.cluster.vectors != 0 or not facts.exchanges):
        before["cluster"] = before["cluster"] | {"vectors": settings.cluster.vectors}
    if changed := [name for name in _SHAPING_SETTINGS if now[name] != before.get(name)]:
        return f"the setting {changed[0]} changed"
    if seeds_digest != facts.seeds:
        return "the seeds changed"
    # Training on from the last model would add to the rounds of a random or a staged start every night.
    return None if settings.start == "consensus" else f"start is {settings.start!r}"


def can_carry_on(parent: Version, items: Items, settings: CategorySettings, seeds: dict[str, str]) -> bool:
    is_known = old_categories(parent, items.words[: max(200, 4 * settings.classes)]) >= 0
    reason = "most frequent words are new" if is_known.mean() < _LEAST_SHARE_KNOWN else None
    names = CategoryFacts.of(parent).names
    unplaced = pa.array([word for word, name in seeds.items() if name not in names], STRING)
    if arrived := unplaced.filter(pc.is_in(unplaced, items.words)).to_pylist():
        reason = f"the seed {arrived[0]!r} has entered the corpus, and its name needs a category"
    if reason := obstacle(parent, settings, digest(seeds)) or reason:
        notice(f"Clustering afresh, since {reason}.")
    return not reason


def old_categories(parent: Version, words: pa.Array) -> Array:
    """The categories of words in the parent's shortlist, and -1 for others."""
    stored = read_arrays(parent.verified(HEAD))
    return np.append(stored["categories"], -1)[places_among(words, stored["words"])]


def stored_items(version: Version) -> Items:
    stored = read_arrays(version.verified(HEAD))
    return Items(stored["words"], stored["pools"], stored["words"][:0])


def inherited_clusters(parent: Version, items: Items) -> Clusters:
    """New words and new pools have the label -1."""
    stored = read_arrays(parent.verified(HEAD))
    pools = places_among(items.pools, stored["pools"])
    rows = np.append(places_among(items.words, stored["words"]), np.where(pools < 0, -1, len(stored["words"]) + pools))
    alternatives = sp.vstack([stored["rivals"], sp.csr_array((1, stored["rivals"].shape[1]))], "csr")
    return Clusters(np.append(stored["labels"], -1), alternatives).take(rows)


def numbering(items: Items, counts: Array, categories: Array, classes: int, parent: Version | None) -> Array:
    """The number to publish each new category under: the parent's that it shares most tokens with, or else by size."""
    if parent is None:
        return np.argsort(np.argsort(-np.bincount(categories, counts, classes), kind="stable"))
    from scipy.optimize import linear_sum_assignment  # slow to import

    old = old_categories(parent, items.words)
    both = np.flatnonzero((old >= 0) & (old < classes))
    shared = np.bincount(categories[both] * classes + old[both], counts[both], classes**2).reshape(classes, -1)
    return linear_sum_assignment(shared, maximize=True)[1]


def seeded_since(names: dict[str, int], parent: Version | None, number: int) -> dict[str, int]:
    """The version from which each seed's name has been on its category. Only a name given later overrides it."""
    facts = CategoryFacts.of(parent) if parent else None
    return {
        name: facts.seeded_since.get(name, 0) if facts and facts.names.get(name) == own else number
        for name, own in names.items()
    }
