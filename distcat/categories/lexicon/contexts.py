"""Every word's neighbours, as `induce` leaves them in the run folder."""

from dataclasses import dataclass

import pyarrow as pa

from distcat.arrays import Ints
from distcat.categories.stored import CategoryFacts
from distcat.cluster.profiles import Sides
from distcat.store.location import Location
from distcat.store.run import Version
from distcat.store.tables import read_arrays
from distcat.store.work import Step


@dataclass(frozen=True)
class Band:
    """Some words of one partition, in order."""

    words: pa.Array
    items: Ints
    counts: Ints
    neighbours: Sides  # word by item, with the boundary last


@dataclass(frozen=True)
class Contexts:
    """A file for each partition and band. The shortlist's words fall in bands by rank; the last band is the tail."""

    step: Step
    parts: range
    ends: list[int]

    @classmethod
    def whole(cls, step: Step) -> "Contexts":
        """With all its words in the first band of one partition."""
        return cls(step, range(1), [0])

    @classmethod
    def added(cls, version: Version) -> "Contexts | None":
        """Those of the words that top-ups have brought."""
        name = CategoryFacts.of(version).contexts.added
        return cls.whole(Step(version.run.work.folder / name)) if name else None

    @property
    def tail(self) -> int:
        return len(self.ends)

    def file(self, part: int, band: int) -> Location:
        return self.step / f"part-{part:05}-band-{band:02}.parquet"

    def read(self, part: int, band: int) -> Band:
        stored = read_arrays(self.file(part, band))
        return Band(stored["words"], stored["items"], stored["counts"], Sides(stored["left"], stored["right"]))
