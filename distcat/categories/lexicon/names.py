"""Names for categories. They belong to the run folder, and show in each version where the number keeps its meaning.

Each edit adds a numbered file that holds all the names. It is written create-only, so no writer undoes another.
"""

import unicodedata
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from distcat.categories.stored import CATEGORIES, CategoryFacts
from distcat.errors import DamagedFileError, UserError
from distcat.store.location import Location
from distcat.store.run import Run, Version, file_numbers
from distcat.store.tables import read_table

_LONGEST_NAME = 80


class _Given(BaseModel):
    """A name, and the category as it was when a user named it."""

    name: str
    category: int
    classes: int
    words: list[str]  # its most frequent
    version: int = 0  # the newest at the time

    def fits(self, examples: list[list[str]]) -> bool:
        """Words come and go over reruns, but another number of classes may split, join or replace the category."""
        if self.category >= len(examples):
            return False
        now, then = set(examples[self.category]), set(self.words)
        if len(examples) == self.classes:
            return now == then or bool(now & then)
        return 2 * len(now & then) > max(len(now), len(then))


def _edit_file(run: Run, edit: int) -> Location:
    return run.folder / "names" / f"{edit:06}.json"


def _given_names(run: Run) -> tuple[int, list[_Given]]:
    """The number of the last edit, and the names that users had given by then, oldest first."""
    if not (edit := max(file_numbers(run.folder / "names"), default=0)):
        return 0, []
    file = _edit_file(run, edit)
    try:
        return edit, TypeAdapter(list[_Given]).validate_python(file.read_json())
    except ValidationError:
        raise DamagedFileError(file.url, "it is not a list of names") from None


def _examples(version: Version) -> list[list[str]]:
    return read_table(version.file(CATEGORIES), ["examples"])["examples"].to_pylist()


def _fitting(version: Version, given: list[_Given]) -> list[_Given]:
    """Later ones override earlier ones, so those given at this number of classes come last."""
    examples, facts = _examples(version) if given else [], CategoryFacts.of(version)

    def is_older_than_a_seed(one: _Given) -> bool:
        rivals = (name for name, category in facts.names.items() if name == one.name or category == one.category)
        return any(one.version < facts.seeded_since.get(name, 0) for name in rivals)

    fitting = (one for one in given if one.fits(examples) and not is_older_than_a_seed(one))
    return sorted(fitting, key=lambda one: one.classes == len(examples))


def _over_seeds(version: Version, fitting: list[_Given]) -> dict[int, str]:
    names = {category: name for name, category in CategoryFacts.of(version).names.items()}
    for one in fitting:
        names = {category: name for category, name in names.items() if name != one.name} | {one.category: one.name}
    return names


def category_names(version: Version) -> dict[int, str]:
    """The names that users gave, and for other categories those that seeds gave."""
    return _over_seeds(version, _fitting(version, _given_names(version.run)[1]))


def lapsed_names(version: Version) -> list[str]:
    """Names whose categories this version draws otherwise or seeds, and that have not been given again."""
    given = _given_names(version.run)[1]
    shown = _over_seeds(version, fitting := _fitting(version, given))
    seeded = shown.keys() - {one.category for one in fitting}
    return sorted(
        {one.name for one in given if one.category not in shown or one.category in seeded} - set(shown.values())
    )


def find_category(version: Version, category: int | str) -> int:
    """The number of a category that is given by number or by name."""
    label, classes = _tidy(str(category)), CategoryFacts.of(version).classes
    numbers = {str(number): number for number in range(classes)}
    numbers |= {name: number for number, name in category_names(version).items()}
    if label not in numbers:
        raise UserError(f"there is no category {category!r}: give a name or a number from 0 to {classes - 1}")
    return numbers[label]


def set_name(version: Version, category: int, name: str | None) -> None:
    """None takes away the name that a user gave."""
    name = None if name is None else checked_name(_tidy(name))
    examples = _examples(version)
    then: Any = {"classes": len(examples), "words": examples[category], "version": version.run.last_number()}
    new = [_Given(name=name, category=category, **then)] if name else []
    while True:
        edit, given = _given_names(version.run)
        shown = _over_seeds(version, fitting := _fitting(version, given))
        if holders := [other for other, taken in shown.items() if taken == name and other != category]:
            raise UserError(f"category {holders[0]} is already called {name!r}")
        replaced = [one for one in fitting if one.category == category and (not name or one.classes == len(examples))]
        if name is None and category in shown and not replaced:
            raise UserError(f"the name {shown[category]!r} comes from the seeds; change them, or give another name")
        names = [one for one in given if one not in replaced] + new
        if names == given or _edit_file(version.run, edit + 1).create_json([one.model_dump() for one in names]):
            return


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def checked_name(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UserError(f"a name must have from 1 to {_LONGEST_NAME} characters")
    if name.isdigit():
        raise UserError(f"{name!r} would be taken for a category's number; choose another name")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise UserError(f"a name must be one line of text, without control characters: {name!r}")
    return name
