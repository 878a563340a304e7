"""Names for categories, which are answers like any other."""

from distcat.categories.answers.overlay import log_of, overlay_of
from distcat.categories.answers.records import Record, checked_name, tidy
from distcat.errors import UserError
from distcat.store.run import Version


def category_names(version: Version) -> dict[int, str]:
    """The names that users gave, and for other categories those that seeds gave."""
    return dict(overlay_of(version).grouping.names)


def lapsed_names(version: Version) -> list[str]:
    """Names whose categories this version draws otherwise or seeds, and that have not been given again."""
    grouping = overlay_of(version).grouping
    return sorted({record.tag for record in grouping.lapsed if record.kind == "name"} - set(grouping.names.values()))


def find_category(version: Version, category: int | str) -> int:
    """The number of a category that is given by number or by name."""
    return overlay_of(version).grouping.number(category)


def set_name(version: Version, category: int, name: str | None, by: str | None = None) -> list[Record]:
    """The new answer, if there is one. None retracts the names that users gave."""
    grouping, log, last = overlay_of(version).grouping, log_of(version.run), version.run.last_number()
    given = [record for record, own in grouping.named if own == category]
    if name is None:
        if category in grouping.names and not given:
            raise UserError(
                f"the name {grouping.names[category]!r} comes from the seeds; change them, or give another name"
            )
        log.append([], [record.id for record in given], last, by)
        return []
    record = Record("name", checked_name(tidy(name)), category=grouping.anchor(category))
    log.append(new := [] if given and given[-1].tag == record.tag else [record], [], last, by)
    return new
