"""What every trained model can do: be loaded, saved and pickled, whatever becomes of its run folder."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import pyarrow as pa

from distcat.arguments import checked
from distcat.errors import UserError
from distcat.io.output import write_file
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.io.sources import find_sources
from distcat.io.streams import batched
from distcat.job.job import Job
from distcat.job.migration import warn_of_new_formats
from distcat.registry import module_of
from distcat.store.archive import held, is_saved_model, open_model
from distcat.store.location import Location
from distcat.store.run import LEXICON, RunPath, Version, is_of_the_model
from distcat.store.work import digest
from distcat.text.sentences import Sentences


class TrainingText(NamedTuple):
    """What the run that returned a model was given. A pipe has become a file."""

    sources: list[Source]
    settings: InputSettings
    shards: list[Location]

    @classmethod
    def of(cls, job: Job) -> "TrainingText":
        return cls(job.sources, job.reading, job.corpus.locations if job.corpus else [])


@checked
class TrainedModel:
    KIND: ClassVar[str]

    def __init__(self, version: Version, training_text: TrainingText | None = None) -> None:
        self.version, self._training_text = version, training_text

    @classmethod
    @checked
    def load(cls, path: RunPath, version: int | None = None) -> Self:
        """Open a saved file or a run folder, as `distcat.load` does, and refuse any other kind of model."""
        return cls(open_model(path, version, cls.KIND))

    def save(self, path: RunPath) -> None:
        """Write the model as one file of Parquet and JSON. It holds no code, and replaces only another saved model."""
        target = Location.of(path)
        if (present := target.stat()) and present.size and not is_saved_model(target):
            raise UserError(f"{target} is not a saved model; write somewhere else")
        write_file(target, [self.as_bytes()], self.origins)

    def as_bytes(self) -> bytes:
        return held(self.version).archive(self._more_files())

    @property
    def origins(self) -> list[Location]:
        """The files on this machine that it was read from, which no copy may be more readable than."""
        folder = self.version.run.folder
        places = (folder, folder / self.version.manifest.folder / LEXICON)
        return [place for place in places if place.is_local and Path(place.url).is_file()]

    def _more_files(self) -> dict[str, bytes]:
        return {}

    def _input(
        self, paths: PathLike | Iterable[PathLike] | None, settings: InputSettings
    ) -> tuple[list[Source], InputSettings]:
        if paths is not None:
            warn_of_new_formats(self.version, sources := find_sources(paths, settings), settings)
            return sources, settings
        # What was not a file was kept in the run folder, which may have been a temporary one.
        if not self._training_text or not all(source.location.stat() for source in self._training_text.sources):
            raise UserError("name the files to read: the model's training text is not at hand")
        return self._training_text[:2]

    def __getstate__(self) -> dict[str, object]:
        derived = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in derived} | {"_training_text": None}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}, learnt from {self.version.facts.tokens:,} tokens>"

    def _repr_html_(self) -> str:
        return str(module_of(self.KIND, "notebook").model_html(self, repr(self).strip("<>")))


@checked
class SegmentingModel(TrainedModel, ABC):
    """One that can be the tokeniser of another."""

    @property
    def identity(self) -> str:
        """A digest of all that its tokens depend on, wherever and whenever it was learnt."""
        manifest = self.version.manifest
        files = {name: checksum for name, checksum in manifest.files.items() if is_of_the_model(name)}
        return digest(files, manifest.requests[0])

    def __call__(self, line: str) -> list[str]:
        """What `segment` gives for one line."""
        return self.segment([line])[0]

    def pipe(self, lines: Iterable[str], *, batch_size: int = 1000) -> Iterator[list[str]]:
        """Call the model on each line of a stream, `batch_size` of them at a time."""
        return chain.from_iterable(map(self.segment, batched(lines, batch_size)))

    @abstractmethod
    def segment(self, lines: Iterable[str]) -> list[list[str]]: ...

    @abstractmethod
    def tokens(self, sentences: pa.Array) -> Sentences:
        """Those of each sentence, spelt as they are there. None spans a space, unless spaces part its symbols."""
