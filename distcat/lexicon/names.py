"""Names for categories. They belong to the run folder, not to a version, since numbers keep their meaning."""

from distcat.store.run import Version


def category_names(version: Version) -> dict[int, str]:
    """The names that seeds gave."""
    return {category: name for name, category in version.manifest.facts["names"].items()}


def category_labels(version: Version) -> list[str]:
    """Each category's name, or else its number."""
    names = category_names(version)
    return [names.get(category, str(category)) for category in range(version.manifest.facts["classes"])]
