"""Running a job: own the folder, store streams, redo damaged work, and leave a summary."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypedDict

from distcat.engines.execution import Engines, Execution, open_engines
from distcat.errors import DamagedFileError, DistcatError, StorageError, UserError
from distcat.io.copies import store_pipe
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.io.source import Source
from distcat.io.sources import Inputs
from distcat.job.job import Job, StopError, UnchangedError
from distcat.job.migration import warn_of_new_formats
from distcat.progress import logger, notice, warn
from distcat.settings import Config, Overrides, check_choice
from distcat.store.archive import held
from distcat.store.leases import lease
from distcat.store.location import Location
from distcat.store.privacy import denied, restrict
from distcat.store.run import REPORT, Run, RunPath
from distcat.store.summaries import InputFile, Summary
from distcat.store.work import Work


class LearningOptions(TypedDict, total=False):
    """What every learner takes, besides `until`."""

    config: Config
    settings: Overrides
    execution: Execution | None
    force: bool


@dataclass(frozen=True)
class Order:
    """A job as it is asked for. Without `out`, it runs in a temporary folder."""

    out: RunPath | None
    kind: str
    settings: ReadingSettings
    inputs: Inputs
    steps: Callable[[Job], None]
    phases: Sequence[str]
    execution: Execution | None = None
    until: str | None = None
    force: bool = False
    copied: Sequence[Location] = ()  # files that the version will hold a copy of

    def __post_init__(self) -> None:
        if self.until is not None:
            check_choice("--until", self.until, self.phases)
        if self.out is None and (self.until or (self.execution and self.execution.ray not in (None, "local"))):
            raise UserError("to stop early, or to learn on a cluster, give a run folder as --out")

    @property
    def reading(self) -> InputSettings:
        """What is stored is Parquet, whatever was read to make it."""
        stored = {"format": "auto", "column": None if self.inputs.sources else self.settings.input.column}
        return self.settings.input.model_copy(update=stored if self.inputs.store else {})

    @contextmanager
    def claimed(self, kind: str) -> Iterator[Run]:
        with Location.scratch() if self.out is None else nullcontext(self.out) as folder:
            _claim(run := Run(folder), kind, self.inputs, self.copied)
            yield run

    @contextmanager
    def leased(self, run: Run, shared: Engines | None = None) -> Iterator[Engines]:
        """The engines, for as long as the job holds its lease."""
        execution = self.execution or Execution()
        execution = replace(execution, spark=execution.spark or self.inputs.spark)
        opened = nullcontext(shared) if shared else open_engines(execution, run.folder, run.work.folder)
        with lease(run.leases, "job"), opened as engines:
            yield engines


def run_job(order: Order, shared: Engines | None = None) -> Job:
    """The finished job holds its version in memory. `shared` are the engines of a larger job."""
    inputs, reading, force = order.inputs, order.reading, order.force
    with order.claimed(order.kind) as run, order.leased(run, shared) as engines:
        with suppress(*[DamagedFileError] * force):
            run.repair()
        last = run.last_number()
        job = Job(run, order.kind, order.settings, reading, engines, order.until, force, last, run.parent(last, force))
        warn_of_new_formats(job.parent, inputs.sources, reading)
        with _summarised(job, inputs), _resumable() if order.out is not None and not shared else nullcontext():
            job.sources = stored_sources(inputs, run.work, reading)
            job.used |= {step.name for source in job.sources if (step := run.work.owner(source.location))}
            _redoing_damaged_work(job, order.steps)
            if job.version:
                job.summary.version, job.version = job.version.number, held(job.version)
    return job


def stored_sources(inputs: Inputs, work: Work, reading: InputSettings) -> list[Source]:
    if inputs.store:
        return inputs.store(work)
    return [store_pipe(source, work, reading) if source.is_pipe else source for source in inputs.sources]


def _claim(run: Run, kind: str, inputs: Inputs, copied: Sequence[Location]) -> None:
    """A new run is as private as the files; its owner may open the folder to share the model, but never the text."""
    places = [source.table or source.origin for source in inputs.sources] or [None]
    if not run.check_ownership(kind):
        with suppress(StorageError):  # someone else made the folder, and chose who may read it
            restrict(run.folder, [place for place in (*places, *copied) if place and place.is_local])
    run.claim(kind)
    for folder in (run.work.folder, run.folder / "runs"):
        restrict(folder, places)
    if run.folder.is_local and (report := Path(run.folder.url, REPORT)).is_file():
        with suppress(PermissionError):
            report.chmod(report.stat().st_mode & ~denied(report, [run.work.folder]))


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        notice("Interrupted. The work so far is kept, and the same command goes on from it.")
        raise


def _redoing_damaged_work(job: Job, steps: Callable[[Job], None]) -> None:
    while True:
        try:
            with suppress(UnchangedError):
                steps(job)
            return
        except StopError:
            notice(f"Stopped after {job.until}. The same command without --until goes on from here.")
            job.summary.outcome = "stopped"
            return
        except DamagedFileError as error:
            if error.url in job.redone or not (step := job.run.work.owner(Location(error.url))):
                raise
            warn(f"{error}. Redoing it.")
            job.redone.add(error.url)
            step.reopen()


@contextmanager
def _summarised(job: Job, inputs: Inputs) -> Iterator[None]:
    """Leave a record of the run in RUN/runs, however it ends. One that is killed stays `running`."""
    started, used = datetime.now(UTC), job.engines.meter.read()
    file = job.run.folder / f"runs/{started:%Y%m%dT%H%M%S.%f}-{uuid.uuid4().hex[:6]}.json"
    summary = job.summary = Summary(
        started=started.isoformat(timespec="seconds"),
        outcome="running",
        settings=job.settings.model_dump(mode="json"),
        inputs=[InputFile(file=source.label, bytes=source.size, stamp=source.stamp) for source in inputs.sources]
        or [InputFile(file="a stream", bytes=0, stamp=None)],
        other_inputs=[place.url for place in (*inputs.folders, *inputs.others)],
        left_out=[
            {"reason": why, "files": len(files), "first": files[0].url} for why, files in inputs.left_out.items()
        ],
    )
    file.write_json(summary.model_dump())
    try:
        yield
    except BaseException as error:
        summary.error = str(error) if isinstance(error, DistcatError) else type(error).__name__
        summary.outcome, summary.refused = "failed", isinstance(error, UserError)
        raise
    finally:
        summary.work = sorted(job.used)
        summary.seconds["total"] = round((datetime.now(UTC) - started).total_seconds(), 3)
        summary.usage["total"] = job.engines.meter.read(since=used)
        fields = summary.model_dump(mode="json", include={"outcome", "version", "counts", "drift", "quality"})
        fields |= {"event": "summary", "run": job.run.folder.url, "file": file.url}
        logger.debug("Outcome: %s", summary.outcome, extra={"fields": fields})
        with suppress(*[DistcatError] * bool(summary.error)):  # the first error is the one to show
            file.write_json(summary.model_dump(exclude={"error", "refused"} if summary.error is None else None))
