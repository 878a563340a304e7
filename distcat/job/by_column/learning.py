"""`--by`: one job that learns a model for each value of a column, each in a run folder of its own."""

from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from distcat.errors import DistcatError, UserError, several
from distcat.io.conditions import Condition
from distcat.io.source import Source
from distcat.io.sources import Inputs
from distcat.job.by_column.folders import Value, folder_name, shown
from distcat.job.by_column.models import Models, newest_versions
from distcat.job.by_column.splitting import Columns, Splitter
from distcat.job.model import TrainedModel
from distcat.job.running import Order, run_job, stored_sources
from distcat.job.sharding import first_of
from distcat.progress import notice, warn
from distcat.store.archive import held
from distcat.store.leases import is_leased, lease
from distcat.store.location import Location
from distcat.store.run import BAD_ROWS, Run, Version, kind_by
from distcat.store.tables import write_table
from distcat.store.work import Step

Learnt = TypeVar("Learnt", bound=Models[TrainedModel])


def run_jobs(
    order: Order, column: str, columns: Columns, make: Callable[[str, dict[Value, Version]], Learnt]
) -> Learnt:
    """`run_job` for each value in turn, on the same engines."""
    inputs, reading, failures = order.inputs, order.reading, dict[Value, DistcatError]()
    with order.claimed(kind_by(order.kind, column)) as run:
        splitter = Splitter(column, columns, reading, run.work)
        with order.leased(run) as engines:
            # The folders above a stored copy are no partitions of its text.
            stored = stored_sources(inputs, run.work, reading)
            sources = [replace(one, partitions=()) if run.work.owner(one.location) else one for one in stored]
            each = splitter.split(sources, lambda: engines.tables, order.force)
            _report_bad_rows(run, splitter)
            for number, (value, own) in enumerate(each.items(), 1):
                notice(f"Learning the model for {shown(column, value)}, {number} of {len(each)}.")
                try:
                    run_job(replace(order, out=_folder_of(run, column, value), inputs=_inputs_of(own, inputs)), engines)
                except DistcatError as error:
                    engines.check()  # a cluster that cannot be joined would keep every other value waiting
                    failures[value] = error
                    warn(f"No new model for {shown(column, value)}: {error}")
        # Learning one value again must not cost the next whole run its copies.
        if not any((own.key, own.sign) == (column, "=") for own in map(Condition.of, reading.where)):
            _tidy(run, splitter.steps | {step for source in sources if (step := run.work.owner(source.location))})
        versions = newest_versions(run, column, skips_damaged=True)
        models = make(column, {value: held(own) for value, own in versions.items()} if order.out is None else versions)
    if gone := [shown(column, value) for value in vanished(column, versions, each, reading.where)]:
        warn(f"The corpus no longer has {', '.join(gone)}; a model stays until its folder is removed.")
    models.failures = failures
    if len(failures) == len(each):
        check_failures(models)
    return models


def vanished(column: str, learnt: Iterable[Value], found: Container[Value], where: Iterable[str]) -> list[Value]:
    """The values that have a model but no text, unless the filter names them as unwanted."""
    conditions = [own for own in map(Condition.of, where) if own.key == column]
    return [value for value in learnt if value not in found and all(own.holds(value) for own in conditions)]


def check_failures(models: Models[TrainedModel]) -> None:
    if failures := models.failures:
        kind = UserError if all(isinstance(error, UserError) for error in failures.values()) else DistcatError
        named, first = ", ".join(shown(models.column, value) for value in failures), next(iter(failures.values()))
        raise kind(f"no new model for {named}{'. The first' * (len(failures) > 1)}: {first}")


def _folder_of(run: Run, column: str, value: Value) -> Location:
    folder = run.folder / folder_name(column, value)
    if folder.is_local and Path(folder.url).exists() and folder not in run.folder.children():
        raise UserError(f"this disk does not tell {folder} from another value's folder; give the values one case")
    return folder


def _inputs_of(sources: list[Source], whole: Inputs) -> Inputs:
    """The files that were split stay on record as inputs, so that no export overwrites them."""
    own = {source.location for source in sources}
    is_split = not own <= {source.location for source in whole.sources}
    outside = (one for one in whole.sources if not any(folder.holds(one.location) for folder in whole.folders))
    named = [source.origin for source in outside if source.origin] if is_split else []
    return replace(whole, sources=sources, others=[*whole.others, *named], store=None)


def _report_bad_rows(run: Run, splitter: Splitter) -> None:
    if splitter.bad_rows:
        write_table(run.folder / BAD_ROWS, splitter.bad_rows)
        first = first_of(splitter.bad_rows)
        warn(f"Set {several(len(splitter.bad_rows), 'bad row')} aside in {run.folder / BAD_ROWS}. First: {first}")
    else:
        (run.folder / BAD_ROWS).delete()


def _tidy(run: Run, used: set[Step]) -> None:
    """The copies of text that the corpus no longer has."""
    with lease(run.leases, "prune"):
        for kind in () if is_leased(run.leases, "job") else run.work.folder.children():
            for step in set(map(Step, kind.children())) - used:
                step.remove()
