"""A version with its run folder's answers laid over it."""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary, WeakValueDictionary

from distcat.categories.answers.anchors import Anchors
from distcat.categories.answers.grouping import Grouping
from distcat.categories.answers.log import Log
from distcat.categories.answers.records import Record
from distcat.store.run import Run, Version


class Overlay:
    """The answers of one moment. Each part is worked out when first needed."""

    def __init__(self, version: Version, records: Sequence[Record], earlier: "Overlay | None" = None) -> None:
        self.version, self.records = version, records
        self.anchors: Anchors = earlier.anchors if earlier else Anchors(version)

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping(self.version, self.anchors, self.records)


_logs = WeakKeyDictionary[Run, Log]()
_in_use = WeakValueDictionary[int, Overlay]()  # by the identity of its version, which it keeps alive


def log_of(run: Run) -> Log:
    return _logs.setdefault(run, Log(run.folder))


def overlay_of(version: Version) -> Overlay:
    """With the answers as they are now. While anyone holds the result, its work is not done again."""
    records, earlier = log_of(version.run).records(), _in_use.get(id(version))
    if earlier and earlier.records is records:
        return earlier
    overlay = _in_use[id(version)] = Overlay(version, records, earlier)
    return overlay
