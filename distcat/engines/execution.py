"""Where a job runs. None of this changes its result."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from threading import Semaphore

from threadpoolctl import threadpool_limits

from distcat.arguments import checked
from distcat.engines.base import BatchEngine, TrainingEngine
from distcat.engines.local import LocalEngine
from distcat.engines.metered import Meter, Metered
from distcat.engines.remote import patience
from distcat.errors import UserError
from distcat.store.location import Location

_TASKS_A_CORE = 3  # with an object store, so that some compute while the others wait for it


@checked
@dataclass(frozen=True)
class Execution:
    """Where a job runs: on `workers` local threads, on a Spark master or session, or on Ray."""

    workers: int | None = None  # local threads or Ray actors; by default one for each core
    spark: object = None  # a master URL, an sc:// URL, or a SparkSession
    ray: str | None = None  # an address, or "local"
    worker_memory: int = 1024  # megabytes of shards that the local engine, or one Ray actor, may hold

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UserError(f"workers must be at least 1, not {self.workers}")
        if self.spark is not None or self.ray is not None:
            patience()  # a mistake in it shows before a cluster is started
        for extra, package, wanted in (("spark", "pyspark", self.spark), ("ray", "ray", self.ray)):
            if wanted is not None and not find_spec(package):
                raise UserError(f"--{extra} needs the {extra} extra: in the distcat folder, pip install '.[{extra}]'")


class Engines:
    """A cluster is joined when it is first needed, so a run with nothing to do never waits for one."""

    def __init__(self, execution: Execution, shared: Location, work: Location, stack: ExitStack) -> None:
        self._execution, self._shared, self._work, self._stack = execution, shared, work, stack
        self.local = LocalEngine(execution.workers, execution.worker_memory << 20)
        self.meter = Meter()

    @cached_property
    def tables(self) -> BatchEngine:
        """For the steps that map over partitions: Spark, else Ray, else local threads."""
        if self._execution.spark is None:
            return self.compute
        from distcat.engines.spark.connection import connect

        engine = self._stack.enter_context(connect(self._execution.spark, self._shared, self._work))
        return Metered(engine, self.meter, True)

    @cached_property
    def compute(self) -> TrainingEngine:
        """For clustering runs and E-steps: Ray, else local threads."""
        execution = self._execution
        if execution.ray is None:
            crowd = LocalEngine(_TASKS_A_CORE * self.local.workers), Semaphore(self.local.workers)
            return Metered(self.local, self.meter, False, None if self._shared.is_local else crowd)
        from distcat.engines.ray.connection import connect

        memory = execution.worker_memory << 20
        engine = self._stack.enter_context(connect(execution.ray, self._shared, execution.workers, memory))
        return Metered(engine, self.meter, True)

    def check(self) -> "Engines":
        """Join the clusters now, so that a wrong address shows before hours of work and not after."""
        _ = self.tables, self.compute
        return self


@contextmanager
def open_engines(execution: Execution, shared: Location, work: Location | None = None) -> Iterator[Engines]:
    """`shared` is a folder, not empty, that every worker must be able to see. Scratch files go in `work`."""
    # The engines own the cores. A threaded BLAS would also add numbers up in an order that depends on the machine.
    with threadpool_limits(1), ExitStack() as stack:
        yield Engines(execution, shared, work or shared / "_work", stack)
