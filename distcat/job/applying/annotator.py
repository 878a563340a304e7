"""What each kind of model supplies, so that its results can be written as a table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

import pyarrow as pa

from distcat.io.blocks import Records
from distcat.io.pieces import Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.job.applying.columns import Columns
from distcat.job.model import TrainedModel


class Annotation(NamedTuple):
    columns: Columns
    unknown: int = 0  # of the tokens, those that the model has never met
    tokens: int = 0
    texts: pa.Array | None = None  # of a file without columns, each row as it was written
    warning: str | None = None  # the driver gives the first


class Annotator(ABC):
    """A model with its options. It is sent to each worker once, so it leaves the model to hold all that is large."""

    VERBS: ClassVar[tuple[str, str]]  # as in Tagging and Tagged
    COLUMNS: ClassVar[tuple[str, ...]]  # all that it may add, in order
    model: TrainedModel

    @abstractmethod
    def load(self) -> object:
        """Load the model, so that threads share it. Returns all else that the results depend on, for `digest`."""

    def check(self, sources: list[Source], settings: InputSettings) -> list[Source]:
        return sources

    def text_columns(self, settings: InputSettings) -> Sequence[str | None]:
        return [settings.column]

    @abstractmethod
    def of_records(self, records: Records, reading: Reading) -> Annotation:
        """A row for each record."""

    @abstractmethod
    def of_file(self, reading: Reading) -> Iterator[Annotation]:
        """A row for each sentence or line, of a format without columns."""

    def warn_if_unknown(self, unknown: int, tokens: int) -> None:  # noqa: B027
        """Of all the text, on the driver."""
