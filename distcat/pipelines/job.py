"""What every learning command does around its own steps: own the folder, resume, train, publish, report."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from distcat.corpus.shards import ShardFormat
from distcat.corpus.source import Source
from distcat.corpus.streams import store_pipe
from distcat.engines.execution import Engines, Execution, open_engines
from distcat.errors import DamagedFileError, DistcatError, UserError
from distcat.learn.model import Model
from distcat.learn.trainers import Training, train
from distcat.pipelines.sharding import Sharded, make_shards
from distcat.progress import notice
from distcat.settings.base import Section
from distcat.settings.choices import check_choice
from distcat.settings.text import InputSettings
from distcat.settings.training import TrainingSettings
from distcat.store.leases import lease
from distcat.store.location import Location
from distcat.store.run import Run, RunPath, Version
from distcat.store.tables import write_table
from distcat.store.work import Journal, Step, digest

_LEAST_SHARE_KEPT = 0.5


class _StopError(Exception):
    """The step named by `until` is done."""


@dataclass
class Job:
    run: Run
    kind: str
    settings: Section
    engines: Engines
    until: str | None
    force: bool
    last: int  # the number of the newest version when the job began
    parent: Version | None  # that version, unless it is damaged and `force` passed over it
    summary: dict[str, Any] = field(default_factory=dict)
    _used: set[str] = field(default_factory=set)
    _request: str = ""
    _corpus: Sharded | None = None

    def step(self, name: str, *inputs: Any) -> Step:
        """A folder for reusable work, named by all that it depends on."""
        step = self.run.work.step(name, *inputs)
        self._used.add(step.name)
        return step

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """A part of the job that is timed, and that `until` can name."""
        start = time.perf_counter()
        yield
        pa.default_memory_pool().release_unused()  # or the next phase's NumPy arrays come on top
        self.summary.setdefault("seconds", {})[name] = round(time.perf_counter() - start, 3)
        if name == self.until:
            raise _StopError

    def as_files(self, sources: list[Source], settings: InputSettings) -> list[Source]:
        """The sources, with every pipe stored in the run folder."""
        return [store_pipe(source, self.run.work, settings) if source.is_pipe else source for source in sources]

    def is_answered(self, sources: list[Source], *other_inputs: Any, anew: bool = False) -> bool:
        """Whether the newest version already answers these inputs and settings. Call this before any step."""
        self._request = request_of(self.settings, sources, *other_inputs)
        self.summary["inputs"] = [{"file": source.label, "bytes": source.size} for source in sources]
        if anew or not self.parent or self._request not in self.parent.manifest.requests:
            return False
        if self.parent.number != self.last or not self._is_whole(self.parent):
            return False
        restored = f", a rollback to version {self.parent.manifest.restored}," if self.parent.manifest.restored else ""
        notice(f"Nothing has changed: version {self.parent.number}{restored} is up to date.")
        self.summary["outcome"] = "unchanged"
        return True

    def _is_whole(self, version: Version) -> bool:
        """Learning again would undo a rollback, so a damaged one is refused."""
        try:
            version.verify()
        except DamagedFileError as error:
            if version.manifest.restored:
                raise
            notice(f"{error.url} is damaged. Learning again.")
            return False
        if not version.manifest.restored and "shards" not in (child.name for child in self.run.work.folder.children()):
            notice(f"The work behind version {version.number} is gone. Learning again.")
            return False
        return True

    def shard(self, sources: list[Source], settings: InputSettings, format: ShardFormat) -> Sharded:
        """Read what has changed. A corpus that is empty, or has lost most of its text, is refused."""
        self.engines.check()
        corpus = self._corpus = make_shards(self.run.work, lambda: self.engines.tables, sources, settings, format)
        self._used.update(step.name for step in corpus.steps)
        self._used.update(step.name for source in sources if (step := self.run.work.owner(source.location)))
        self.summary["counts"] = {
            "tokens": corpus.tokens,
            "sentences": corpus.sentences,
            "bad_rows": len(corpus.bad_rows),
        }
        if len(corpus.bad_rows):
            first = "{file}, line {line}: {reason}".format_map(corpus.bad_rows[:1].to_pylist()[0])
            notice(f"Set {len(corpus.bad_rows):,} bad rows aside in the version's bad-rows.parquet. First: {first}")
        if not corpus.tokens:
            raise UserError(
                "the corpus is empty: no words in " + (sources[0].label if len(sources) == 1 else "its files")
            )
        before = self.parent.manifest.facts["tokens"] if self.parent else 0
        if corpus.tokens < _LEAST_SHARE_KEPT * before and not self.force:
            raise UserError(f"the corpus has shrunk from {before:,} to {corpus.tokens:,} tokens; --force accepts that")
        return corpus

    def train(
        self,
        step: Step,
        model: Model,
        shards: Sequence[Any],
        settings: TrainingSettings,
        title: str = "Training",
    ) -> Training:
        """Train with a checkpoint after each round. `step` must name all that the result depends on."""
        journal = Journal(step)

        def fit() -> dict[str, Any]:
            with self.engines.compute.pool(model.expectation, shards) as pool:
                training = train(model, pool, settings, journal, title)
            return training.weights | {"_objectives": training.objectives, "_ending": training.ending}

        stored = step.arrays(fit)
        journal.clear()
        objectives, ending = stored.pop("_objectives"), stored.pop("_ending")
        self.summary.setdefault("training", {})[title] = {"rounds": len(objectives), "ending": ending}
        return Training(stored, objectives, ending)

    def publish(self, write: Callable[[Location], None], facts: dict[str, Any]) -> Version:
        """`write` fills the new version's folder; its lexicon.parquet, if any, is also copied to the run folder."""
        corpus = self._corpus
        assert corpus is not None

        def write_all(folder: Location) -> None:
            write(folder)
            if len(corpus.bad_rows):
                write_table(folder / "bad-rows.parquet", corpus.bad_rows)

        with self.phase("publish"):
            folder, files = self.run.stage(write_all)
            version = self.run.commit(
                self.last,
                kind=self.kind,
                folder=folder,
                files=files,
                requests=[self._request],
                settings=self.settings.model_dump(mode="json"),
                facts=self.summary["counts"] | facts,
                work=sorted(self._used),
            )
        notice(f"Published version {version.number} in {self.run.folder}.")
        self.summary["outcome"] = "published"
        return version


def request_of(settings: Section, sources: list[Source], *other_inputs: Any) -> str:
    return digest(settings, [(source.location, source.size, source.stamp) for source in sources], other_inputs)


def run_job(
    out: RunPath,
    kind: str,
    settings: Section,
    steps: Callable[[Job], Version | None],
    phases: Sequence[str],
    execution: Execution,
    until: str | None = None,
    force: bool = False,
) -> Version | None:
    """Run `steps` in the run folder. None means that the job stopped, as asked, after the phase `until`."""
    if until is not None:
        check_choice("--until", until, phases)
    run = Run(out)
    run.claim(kind)
    with lease(run.leases, "job"), open_engines(execution, run.folder) as engines:
        with suppress(*[DamagedFileError] * force):
            run.repair()
        last = run.last_number()
        parent = run.newest_sound() if force else run.version(last) if last else None
        job = Job(run, kind, settings, engines, until, force, last, parent)
        with _summarised(job):
            version = _redoing_damaged_work(job, steps)
            job.summary["version"] = version and version.number
    return version


def _redoing_damaged_work(job: Job, steps: Callable[[Job], Version | None]) -> Version | None:
    redone: set[str] = set()
    while True:
        try:
            return steps(job)
        except _StopError:
            notice(f"Stopped after {job.until}. The same command without --until goes on from here.")
            job.summary["outcome"] = "stopped"
            return None
        except DamagedFileError as error:
            if error.url in redone or not (step := job.run.work.owner(Location(error.url))):
                raise
            notice(f"{error}. Redoing it.")
            redone.add(error.url)
            step.reopen()


@contextmanager
def _summarised(job: Job) -> Iterator[None]:
    """Leave a record of the run in RUN/runs, however it ends."""
    started = datetime.now(UTC)
    job.summary |= {"started": started.isoformat(timespec="seconds"), "outcome": "failed"}
    try:
        yield
    except BaseException as error:
        job.summary["error"] = str(error) if isinstance(error, DistcatError) else type(error).__name__
        raise
    finally:
        job.summary["settings"] = job.settings.model_dump(mode="json")
        job.summary.setdefault("seconds", {})["total"] = round((datetime.now(UTC) - started).total_seconds(), 3)
        with suppress(*[DistcatError] * ("error" in job.summary)):  # the first error is the one to show
            (job.run.folder / f"runs/{started:%Y%m%dT%H%M%S.%f}-{uuid.uuid4().hex[:6]}.json").write_json(job.summary)
