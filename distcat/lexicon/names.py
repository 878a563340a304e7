"""Names for categories. They belong to the run folder, not to a version, since numbers keep their meaning.

Each edit adds a numbered file that holds all the names. It is written create-only, so no writer undoes another.
"""

import unicodedata

from distcat.errors import DamagedFileError, UserError
from distcat.store.location import Location
from distcat.store.run import Run, Version

_LONGEST_NAME = 80


def _edit_file(run: Run, edit: int) -> Location:
    return run.folder / "names" / f"{edit:06}.json"


def _given_names(run: Run) -> tuple[int, dict[int, str]]:
    """The number of the last edit, and the names that users had given by then."""
    stems = (child.name.removesuffix(".json") for child in (run.folder / "names").children())
    if not (edit := max((int(stem) for stem in stems if stem.isdecimal()), default=0)):
        return 0, {}
    names = (file := _edit_file(run, edit)).read_json()
    if not isinstance(names, dict) or not all(key.isdecimal() and isinstance(names[key], str) for key in names):
        raise DamagedFileError(file.url, "it does not map numbers to names")
    return edit, {int(category): name for category, name in names.items()}


def _over_seeds(version: Version, given: dict[int, str]) -> dict[int, str]:
    facts = version.manifest.facts
    given = {category: name for category, name in given.items() if category < facts["classes"]}
    return {category: name for name, category in facts["names"].items() if name not in given.values()} | given


def category_names(version: Version) -> dict[int, str]:
    """The names that users gave, and for other categories those that seeds gave."""
    return _over_seeds(version, _given_names(version.run)[1])


def category_labels(version: Version) -> list[str]:
    """Each category's name, or else its number."""
    names = category_names(version)
    return [names.get(category, str(category)) for category in range(version.manifest.facts["classes"])]


def find_category(version: Version, category: int | str) -> int:
    """The number of a category that is given by number or by name."""
    label, classes = _tidy(str(category)), version.manifest.facts["classes"]
    numbers = {str(number): number for number in range(classes)}
    numbers |= {name: number for number, name in category_names(version).items()}
    if label not in numbers:
        raise UserError(f"there is no category {category!r}: give a name or a number from 0 to {classes - 1}")
    return numbers[label]


def set_name(version: Version, category: int, name: str | None) -> None:
    """None takes away the name that a user gave."""
    name = None if name is None else _checked(_tidy(name))
    while True:
        edit, given = _given_names(version.run)
        shown = _over_seeds(version, given)
        if holders := [other for other, taken in shown.items() if taken == name and other != category]:
            raise UserError(f"category {holders[0]} is already called {name!r}")
        if name is None and category in shown and category not in given:
            raise UserError(f"the name {shown[category]!r} comes from the seeds; change them, or give another name")
        names = {other: taken for other, taken in given.items() if other != category and taken != name}
        names |= {} if name is None else {category: name}
        if names == given or _edit_file(version.run, edit + 1).create_json(dict(sorted(names.items()))):
            return


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _checked(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UserError(f"a name must have from 1 to {_LONGEST_NAME} characters")
    if name.isdigit():
        raise UserError(f"{name!r} would be taken for a category's number; choose another name")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise UserError(f"a name must be one line of text, without control characters: {name!r}")
    return name
