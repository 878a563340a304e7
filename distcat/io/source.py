"""One input: a file or a pipe, and how to read it."""

import io
import os
from dataclasses import dataclass

from distcat.errors import UserError
from distcat.io.conditions import Condition
from distcat.store.location import Location

PathLike = str | os.PathLike[str]
Partitions = tuple[tuple[str, str | None], ...]
STANDARD_INPUT = "-"


@dataclass(frozen=True)
class Source:
    """A file, whose size and stamp show when it must be read again; or a pipe, which has no stamp."""

    location: Location
    name: str  # its path below the folder that the user named
    size: int
    stamp: str | None
    format: str
    compression: str | None
    label: str  # what messages call it
    partitions: Partitions = ()
    table: Location | None = None  # the Delta table that it belongs to; as a pipe, it stands for that table's rows
    predicate: str | None = None  # which of those rows, in SQL
    conditions: tuple[Condition, ...] = ()  # which of its rows are read
    is_divisible: bool = True  # its format lets workers read ranges of it
    is_by_sentence: bool = False  # each row is one sentence, as it was in the file that it was copied from
    stream: io.RawIOBase | None = None  # of a file in an archive, which is read as a pipe is

    @property
    def is_pipe(self) -> bool:
        return self.stamp is None

    @property
    def origin(self) -> Location | None:
        """The file or the Delta table in which its text lies. That of any other pipe lies nowhere."""
        return self.table if self.is_pipe else self.location

    def check_unchanged(self) -> None:
        if not self.is_pipe and not (
            (now := self.location.stat()) and (now.size, now.stamp) == (self.size, self.stamp)
        ):
            raise UserError(f"{self.label} changed while it was being read; run again once it is complete")
