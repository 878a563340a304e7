"""The models that were learnt for the values of a column."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Generic, TypeVar

from distcat.engines.local import LocalEngine
from distcat.errors import DamagedFileError, DistcatError, UserError
from distcat.job.by_column.folders import Value, folder_name, shortened, value_in
from distcat.job.model import TrainedModel
from distcat.store.archive import held, open_model
from distcat.store.run import Run, RunPath, Version

Model = TypeVar("Model", bound=TrainedModel, covariant=True)


class Models(Mapping[Value, Model], Generic[Model]):
    """A dictionary of the model for each value of `column`. Values are strings, or None for a null.

    Each model is read from its run folder when it is first used. After learning, `failures` has the error of each value
    that failed; its earlier model, if it had one, is still here.
    """

    column: str
    failures: dict[Value, DistcatError]

    def __init__(self, column: str, versions: dict[Value, Version], make: Callable[[Version], Model]) -> None:
        self.column, self.failures = column, {}
        self.versions, self._make = versions, make
        self._made: dict[Value, Model] = {}

    def __getitem__(self, value: Value) -> Model:
        if (key := shortened(value) if isinstance(value, str) else value) not in self._made:
            self._made[key] = self._make(held(self.versions[key]))
        return self._made[key]

    def __contains__(self, value: object) -> bool:
        return (shortened(value) if isinstance(value, str) else value) in self.versions

    def __iter__(self) -> Iterator[Value]:
        return iter(self.versions)

    def __len__(self) -> int:
        return len(self.versions)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_made": dict(self)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {len(self):,} values of {self.column}>"


def newest_versions(run: Run, column: str, skips_damaged: bool = False) -> dict[Value, Version]:
    """Of the values that have one."""

    def newest_of(own: Run) -> Version | None:
        with suppress(*[DamagedFileError] * skips_damaged):
            return own.newest()
        return None

    runs = [own for own in run.members() if own.folder.name == folder_name(column, value_in(own.folder.name))]
    newest = LocalEngine(16).map(newest_of, runs)
    return {value_in(version.run.folder.name): version for version in newest if version}


def open_by_column(
    path: RunPath, kind: str | None, version: int | None, by: str | None
) -> tuple[str, dict[Value, Version]] | None:
    """The column to choose by and each value's newest version, unless the path is that of a single model."""
    if (column := (run := Run(path)).column()) is None:
        if by is not None:
            raise UserError(f"--by chooses among models that were learnt with it, and {run.folder} is no such folder")
        return None
    if version is not None:
        raise UserError(f"each model in {run.folder} has its own versions; for --version, name one's folder")
    if not (versions := newest_versions(run, column)):
        raise UserError(f"{run.folder} has no published model yet")
    return by or column, {value: own.of_kind(kind or own.manifest.kind) for value, own in versions.items()}


def open_models(
    make: Callable[[Version], Model], kind: str, path: RunPath, version: int | None, by: str | None
) -> Model | Models[Model]:
    found = open_by_column(path, kind, version, by)
    return Models(*found, make) if found else make(open_model(path, version, kind))
