"""What every learning command does around its own steps: own the folder, resume, train, publish, report."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from distcat.engines.execution import Engines, Execution, open_engines
from distcat.errors import DamagedFileError, DistcatError, UserError
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.io.sources import Inputs
from distcat.io.streams import store_pipe
from distcat.job.decision import Decision, decide
from distcat.job.guards import INPUTS
from distcat.job.sharding import Sharded, ShardFormat, make_shards, plan_shards
from distcat.learn.model import Model
from distcat.learn.settings import TrainingSettings
from distcat.learn.trainers import Training, train
from distcat.progress import notice, warn
from distcat.settings import Section, check_choice
from distcat.store.leases import lease
from distcat.store.ledger import Ledger, damaged_work, keep_ledger
from distcat.store.location import Location
from distcat.store.privacy import restrict
from distcat.store.run import Run, RunPath, Version
from distcat.store.tables import write_table
from distcat.store.work import Checkpoints, Step, digest


class _StopError(Exception):
    """The step named by `until` is done."""


class _UnchangedError(Exception):
    """The job's parent answers what was asked."""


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
    needs_shards: bool  # even if it has nothing to learn
    sources: list[Source] = field(default_factory=list)  # files, even if the input was a stream
    summary: dict[str, Any] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)  # the names of its steps
    decision: Decision | None = None
    corpus: Sharded | None = None
    version: Version | None = None  # the result, unless it stopped after `until`

    def step(self, name: str, *inputs: Any) -> Step:
        """A folder for reusable work, named by all that it depends on."""
        step = self.run.work.step(name, *inputs)
        self.used.add(step.name)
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

    def read(
        self,
        settings: InputSettings,
        format: ShardFormat,
        other_inputs: Any,
        anew: bool = False,
        restore: Callable[[Version, Sharded], dict[str, Any]] = lambda *_: {},
    ) -> Sharded:
        """The first phase: read what has changed. The job ends here if its parent has the same text and settings.

        `restore` redoes the work that queries of a version read, and returns the facts that say where it is.
        """
        plan = plan_shards(self.run.work, self.sources, settings, format)
        steps = [step for _, step in plan]
        self.used |= {step.name for step in steps}

        def read(damaged: set[Step]) -> Sharded:
            for step in damaged.intersection(steps):
                step.reopen()
            return make_shards(lambda: self.engines.check().tables, plan, settings, format)

        with self.phase("shards"):
            anew |= bool(self.parent and self.parent.number != self.last)
            decision = decide(self.parent, self.settings, digest(other_inputs), steps, read, anew, self.force)
            self.decision, self.corpus = decision, decision.corpus or (read(set()) if self.needs_shards else None)
            for step in decision.damaged.difference(steps) if decision.verdict != "unchanged" else ():
                step.remove()
            if decision.corpus and (bad := len(decision.corpus.bad_rows)):
                listed = " in the version's bad-rows.parquet" * (decision.verdict == "learn")
                warn(f"Set {bad:,} bad rows aside{listed}. First: {decision.corpus.first_bad_row}")
            if decision.verdict != "learn":
                self._stand(decision, restore)
                raise _UnchangedError
            self.engines.check()
            corpus = decision.corpus
            assert corpus
            bad = len(corpus.bad_rows)
            self.summary["counts"] = {"tokens": corpus.tokens, "sentences": corpus.sentences, "bad_rows": bad}
        return corpus

    def _stand(self, decision: Decision, restore: Callable[[Version, Sharded], dict[str, Any]]) -> None:
        """Keep the parent's model. If its work cannot be put back where it was, a new version says where that is."""
        version = self.parent
        assert version
        ledger, self.summary["outcome"] = Ledger.of(self.run.folder, version.number), "unchanged"
        if decision.verdict == "restore" and decision.corpus:
            warn(f"Work behind version {version.number} is damaged or gone. Redoing it; the model stays as it is.")
            moved = restore(version, decision.corpus)
            if lost := {step.name for step in damaged_work(version, ledger)}:
                fields = version.manifest.model_dump()
                fields["facts"] |= moved | {"shards": self._paths(decision.corpus), "drift": None}
                fields["work"] = sorted(self.used | (set(version.manifest.work) - lost))
                version, self.summary["outcome"] = self.run.commit(self.last, **fields), "published"
                notice(f"Published version {version.number}, with the same model, in {self.run.folder}.")
        else:
            restored = f", a rollback to version {version.manifest.restored}," if version.manifest.restored else ""
            notice(f"Nothing has changed: version {version.number}{restored} is up to date.")
        if decision.verdict == "unchanged" and decision.damaged and damaged_work(version, ledger):
            warn(f"Work behind version {version.number} is damaged, and only a run on its own text can redo it.")
        elif decision.corpus or self.force:
            keep_ledger(version, decision.own, decision.asked, decision.stamps)
        self.version = version

    def _paths(self, corpus: Sharded) -> list[str]:
        return [shard.relative_to(self.run.folder) for shard in corpus.locations]

    def train(
        self,
        step: Step,
        model: Model,
        shards: Sequence[Any],
        settings: TrainingSettings,
        title: str = "Training",
    ) -> Training:
        """Train with a checkpoint after each round. `step` must name all that the result depends on."""
        checkpoints = Checkpoints(step)

        def fit() -> dict[str, Any]:
            with self.engines.compute.pool(model.expectation, shards) as pool:
                training = train(model, pool, settings, checkpoints, title)
            return training.weights | {"_objectives": training.objectives, "_ending": training.ending}

        stored = step.arrays(fit)
        checkpoints.clear()
        objectives, ending = stored.pop("_objectives"), stored.pop("_ending")
        self.summary.setdefault("training", {})[title] = {"rounds": len(objectives), "ending": ending}
        return Training(stored, objectives, ending)

    def publish(self, write: Callable[[Location], None], facts: dict[str, Any]) -> None:
        """`write` fills the new version's folder; its lexicon.parquet, if any, is also copied to the run folder."""
        decision, corpus = self.decision, self.corpus
        assert decision and corpus

        def write_all(folder: Location) -> None:
            write(folder)
            if len(corpus.bad_rows):
                write_table(folder / "bad-rows.parquet", corpus.bad_rows)

        with self.phase("publish"):
            write_table(self.step("inputs", corpus.steps) / INPUTS, corpus.files)  # for the next run's guard
            folder, files = self.run.stage(write_all)
            self.version = self.run.commit(
                self.last,
                kind=self.kind,
                folder=folder,
                files=files,
                requests=[decision.asked],
                settings=self.settings.model_dump(mode="json"),
                facts=self.summary["counts"] | {"shards": self._paths(corpus)} | facts,
                work=sorted(self.used),
            )
            keep_ledger(self.version, decision.own, decision.asked, decision.stamps)
        notice(f"Published version {self.version.number} in {self.run.folder}.")
        self.summary["outcome"] = "published"


def run_job(
    out: RunPath,
    kind: str,
    settings: Section,
    inputs: Inputs,
    steps: Callable[[Job], None],
    phases: Sequence[str],
    execution: Execution,
    until: str | None = None,
    force: bool = False,
    needs_shards: bool = False,
) -> Job:
    """Run `steps` in the run folder, and return the finished job."""
    if until is not None:
        check_choice("--until", until, phases)
    run = Run(out)
    _claim(run, kind, inputs)
    with lease(run.leases, "job"), open_engines(execution, run.folder) as engines:
        with suppress(*[DamagedFileError] * force):
            run.repair()
        last = run.last_number()
        job = Job(run, kind, settings, engines, until, force, last, run.parent(last, force), needs_shards)
        with _summarised(job, inputs):
            reading = settings.input  # type: ignore[attr-defined]
            job.sources = (
                inputs.store(run.work)
                if inputs.store
                else [store_pipe(source, run.work, reading) if source.is_pipe else source for source in inputs.sources]
            )
            job.used |= {step.name for source in job.sources if (step := run.work.owner(source.location))}
            _redoing_damaged_work(job, steps)
            job.summary["version"] = job.version and job.version.number
    return job


def _claim(run: Run, kind: str, inputs: Inputs) -> None:
    """A new folder is as private as the files; its owner may open it to share the model, but never the text."""
    places = [source.table or (None if source.is_pipe else source.location) for source in inputs.sources] or [None]
    if not run.check_ownership(kind) and not Path(run.folder.url).exists():
        restrict(run.folder, [place for place in places if place and place.is_local])
    run.claim(kind)
    for folder in (run.work.folder, run.folder / "runs"):
        restrict(folder, places)


def _redoing_damaged_work(job: Job, steps: Callable[[Job], None]) -> None:
    redone: set[str] = set()
    while True:
        try:
            with suppress(_UnchangedError):
                steps(job)
            return
        except _StopError:
            notice(f"Stopped after {job.until}. The same command without --until goes on from here.")
            job.summary["outcome"] = "stopped"
            return
        except DamagedFileError as error:
            if error.url in redone or not (step := job.run.work.owner(Location(error.url))):
                raise
            warn(f"{error}. Redoing it.")
            redone.add(error.url)
            step.reopen()


@contextmanager
def _summarised(job: Job, inputs: Inputs) -> Iterator[None]:
    """Leave a record of the run in RUN/runs, however it ends. One that is killed stays `running`."""
    started = datetime.now(UTC)
    file = job.run.folder / f"runs/{started:%Y%m%dT%H%M%S.%f}-{uuid.uuid4().hex[:6]}.json"
    job.summary |= {
        "started": started.isoformat(timespec="seconds"),
        "outcome": "running",
        "settings": job.settings.model_dump(mode="json"),
        "inputs": [{"file": source.label, "bytes": source.size, "stamp": source.stamp} for source in inputs.sources]
        or [{"file": "a stream", "bytes": 0, "stamp": None}],
        "other_inputs": [place.url for place in (*inputs.folders, *inputs.others)],
        "left_out": [
            {"reason": reason, "files": len(files), "first": files[0].url} for reason, files in inputs.left_out.items()
        ],
    }
    file.write_json(job.summary)
    try:
        yield
    except BaseException as error:
        job.summary["error"] = str(error) if isinstance(error, DistcatError) else type(error).__name__
        job.summary |= {"outcome": "failed", "refused": isinstance(error, UserError)}
        raise
    finally:
        job.summary["work"] = sorted(job.used)
        job.summary.setdefault("seconds", {})["total"] = round((datetime.now(UTC) - started).total_seconds(), 3)
        with suppress(*[DistcatError] * ("error" in job.summary)):  # the first error is the one to show
            file.write_json(job.summary)
