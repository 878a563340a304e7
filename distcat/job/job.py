"""A job under way: its phases and steps, the decision whether to learn, training and publishing."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa

from distcat.engines.execution import Engines
from distcat.errors import several
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.io.source import Source
from distcat.job.decision import Decision, decide
from distcat.job.guards import INPUTS
from distcat.job.sharding import Sharded, ShardFormat, first_of, make_shards, plan_shards
from distcat.learn.model import Model
from distcat.learn.settings import TrainingSettings
from distcat.learn.trainers import Training, train
from distcat.progress import notice, warn
from distcat.store.archive import HeldVersion
from distcat.store.ledger import Ledger, damaged_work, keep_ledger
from distcat.store.location import Location
from distcat.store.run import BAD_ROWS, Facts, Manifest, Run, Version, is_of_the_model
from distcat.store.snapshots import Snapshot
from distcat.store.summaries import Summary
from distcat.store.tables import Arrays, write_table
from distcat.store.work import Checkpoints, Step, digest
from distcat.text.shards import read_shard

Restore = Callable[[Version, Sharded], Facts]


def _with_new_shards(version: Version, corpus: Sharded) -> Facts:
    return Facts(shards=corpus.paths) if version.facts.shards else Facts()


class StopError(Exception):
    """The step named by `until` is done."""


class UnchangedError(Exception):
    """The job's parent answers what was asked."""


@dataclass
class Job:
    run: Run
    kind: str
    settings: ReadingSettings
    reading: InputSettings
    engines: Engines
    until: str | None
    force: bool
    last: int  # the number of the newest version when the job began
    parent: Version | None  # that version, unless it is damaged and `force` passed over it
    sources: list[Source] = field(default_factory=list)  # files, even if the input was a stream
    summary: Summary = field(default_factory=Summary)
    used: set[str] = field(default_factory=set)  # the names of its steps
    redone: set[str] = field(default_factory=set)  # the files of its work that it found damaged on reading them
    decision: Decision | None = None
    corpus: Sharded | None = None
    version: Version | None = None  # the result, unless it stopped after `until`

    def step(self, name: str, *inputs: object) -> Step:
        """A folder for reusable work, named by all that it depends on."""
        step = self.run.work.step(name, *inputs)
        self.used.add(step.name)
        return step

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """A part of the job that is timed, and that `until` can name."""
        start, used = time.perf_counter(), self.engines.meter.read()
        yield
        pa.default_memory_pool().release_unused()  # or the next phase's NumPy arrays come on top
        self.summary.seconds[name] = round(time.perf_counter() - start, 3)
        self.summary.usage[name] = self.engines.meter.read(since=used)
        if name == self.until:
            raise StopError

    def read(
        self,
        format: ShardFormat,
        other_inputs: object,
        anew: bool = False,
        restore: Restore = _with_new_shards,
    ) -> Sharded:
        """The first phase: read what has changed. The job ends here if its parent has the same text and settings.

        `restore` redoes the work that queries of a version read, and returns the facts that say where it is.
        """
        plan = plan_shards(self.run.work, self.sources, self.reading, format)
        steps = [step for _, step in plan]
        self.used |= {step.name for step in steps}

        def read(damaged: set[Step]) -> Sharded:
            for step in damaged.intersection(steps):
                step.reopen()
            return make_shards(lambda: self.engines.check().tables, plan, self.reading, format)

        with self.phase("shards"):
            anew |= bool(self.parent and self.parent.number != self.last)
            decision = decide(self.parent, self.settings, digest(other_inputs), steps, read, anew, self.force)
            # Results that go by line are printed from the shards, even if there is nothing to learn.
            self.decision, self.corpus = decision, decision.corpus or (read(set()) if format.is_ordered else None)
            for step in decision.damaged.difference(steps) if decision.verdict != "unchanged" else ():
                step.remove()
            if decision.corpus and (bad := len(decision.corpus.bad_rows)):
                listed = " in the version's bad-rows.parquet" * (decision.verdict == "learn")
                warn(f"Set {several(bad, 'bad row')} aside{listed}. First: {first_of(decision.corpus.bad_rows)}")
            if decision.verdict != "learn":
                for shard in self.corpus.locations if self.corpus and format.is_ordered else ():
                    read_shard(shard)  # a damaged one must be redone now
                self._stand(decision, restore)
                raise UnchangedError
            self.engines.check()
            corpus = decision.corpus
            assert corpus
            bad = len(corpus.bad_rows)
            self.summary.counts = {"tokens": corpus.tokens, "sentences": corpus.sentences, "bad_rows": bad}
        return corpus

    def _stand(self, decision: Decision, restore: Restore) -> None:
        """Keep the parent's model. If its work cannot be put back where it was, a new version says where that is."""
        version = self.parent
        assert version
        ledger, self.summary.outcome = Ledger.of(self.run.folder, version.number), "unchanged"
        if decision.verdict == "restore" and decision.corpus:
            warn(f"Work behind version {version.number} is damaged or gone. Redoing it; the model stays as it is.")
            moved = restore(version, decision.corpus).model_dump(mode="json", exclude_unset=True)
            if lost := {step.name for step in damaged_work(version, ledger)}:
                fields = version.manifest.model_dump()
                fields["facts"] |= moved | {"drift": None}
                fields["work"] = sorted(self.used | (set(version.manifest.work) - lost))
                version, self.summary.outcome = self.run.commit(self.last, **fields), "published"
                notice(f"Published version {version.number}, with the same model, in {self.run.folder}.")
        else:
            restored = f", a rollback to version {version.manifest.restored}," if version.manifest.restored else ""
            notice(f"Nothing has changed: version {version.number}{restored} is up to date.")
        if decision.verdict == "unchanged" and decision.damaged and damaged_work(version, ledger):
            warn(f"Work behind version {version.number} is damaged, and only a run on its own text can redo it.")
        elif decision.corpus or self.force:
            keep_ledger(version, decision.own, decision.asked, decision.stamps)
        self.version = version

    def train(
        self,
        step: Step,
        model: Model,
        shards: Sequence[Location],
        settings: TrainingSettings,
        title: str = "Training",
    ) -> Training:
        """Train with a checkpoint after each round. `step` must name all that the result depends on."""
        checkpoints = Checkpoints(step)

        def fit() -> Arrays:
            with self.engines.compute.pool(model.expectation, shards) as pool:
                training = train(model, pool, settings, checkpoints, title)
            return training.weights | {"_objectives": training.objectives, "_ending": training.ending}

        stored = step.arrays(fit)
        checkpoints.clear()
        objectives, ending = stored.pop("_objectives"), stored.pop("_ending")
        self.summary.training[title] = {"rounds": len(objectives), "ending": ending}
        return Training(stored, objectives, ending)

    def unpublished(self, folder: Location, facts: Facts) -> HeldVersion:
        """The version that is being written in that folder, so that its model can be used before it is published."""
        names = filter(is_of_the_model, (file.location.relative_to(folder) for file in folder.files()))
        files = {name: Snapshot((folder / name).chunks()) for name in names}
        manifest = Manifest(
            created="",
            requests=[],
            work=[],
            kind=self.kind,
            number=self.last + 1,
            folder=folder.relative_to(self.run.folder),
            files={name: file.checksum for name, file in files.items()},
            settings=self.settings.model_dump(mode="json"),
            facts=facts.model_dump(mode="json"),
        )
        return HeldVersion(self.run, manifest, files)

    def publish(self, write: Callable[[Location], None], facts: Facts) -> None:
        """`write` fills the new version's folder; its lexicon.parquet, if any, is also copied to the run folder."""
        decision, corpus = self.decision, self.corpus
        assert decision and corpus

        def write_all(folder: Location) -> None:
            write(folder)
            if len(corpus.bad_rows):
                write_table(folder / BAD_ROWS, corpus.bad_rows)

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
                facts=self.summary.counts | facts.model_dump(mode="json", exclude_unset=True),
                work=sorted(self.used),
            )
            keep_ledger(self.version, decision.own, decision.asked, decision.stamps)
        if not self.run.folder.is_scratch:  # which is about to go
            notice(f"Published version {self.version.number} in {self.run.folder}.")
        self.summary.outcome = "published"
