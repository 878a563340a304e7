"""What `induce` would read and redo, worked out without writing anything."""

from collections.abc import Iterable
from dataclasses import dataclass

from distcat.arguments import checked
from distcat.categories.request import Request
from distcat.categories.steps import lineage, tokenising
from distcat.categories.steps.counting import WordShards
from distcat.categories.tagger import Tagger
from distcat.categories.top_up.additions import may_top_up
from distcat.engines.local import LocalEngine
from distcat.errors import UserError, several
from distcat.io.copies import store_pipe
from distcat.io.source import PathLike, Source
from distcat.io.sources import find_sources
from distcat.job.by_column.folders import folder_name
from distcat.job.by_column.learning import vanished
from distcat.job.by_column.models import newest_versions
from distcat.job.by_column.splitting import Splitter
from distcat.job.decision import decide
from distcat.job.sharding import Sharded, make_shards, plan_shards
from distcat.settings import Config, Overrides
from distcat.store.location import Location
from distcat.store.run import Run, RunPath, kind_by
from distcat.store.work import Step, Work, digest


@dataclass(frozen=True)
class Plan:
    """What a run would do with each file, and in all."""

    files: list[tuple[str, int, str]]  # each with its size, and "read" or "reuse"
    outlook: str


@checked
def plan_induction(
    corpus: PathLike | Iterable[PathLike],
    out: RunPath,
    *,
    classes: int | None = None,
    config: Config = None,
    settings: Overrides = None,
    seeds: PathLike | None = None,
    fresh: bool = False,
    force: bool = False,
    by: str | None = None,
) -> Plan:
    """Say what `induce` would do. Where there is a version to compare with, the files that changed are read.

    With `by`, the outlook has a line for each value.
    """
    request, run = Request.of(config, settings, classes, seeds=seeds, fresh=fresh), Run(out)
    reading = request.settings.input
    sources = find_sources(corpus, reading, without=run.folder)
    if any(source.is_pipe and not source.table for source in sources):
        raise UserError("--dry-run needs files: a stream is always read")
    if by is None:
        return _plan(request, sources, run, force)
    run.check_ownership(kind_by(Tagger.KIND, by))
    files, outlooks = [], []
    with Location.scratch() as scratch:
        aside = Work(Location.of(scratch))
        sources = [store_pipe(source, aside, reading) if source.is_pipe else source for source in sources]
        splitter = Splitter(by, lambda: [reading.column], reading, run.work)
        for value, own in (each := splitter.split(sources, LocalEngine, force, aside)).items():
            try:
                plan = _plan(request, own, Run(run.folder / folder_name(by, value)), force)
            except UserError as error:
                plan = Plan([], f"Would be refused: {error}")
            files += plan.files
            outlooks.append(f"{folder_name(by, value)}: {plan.outlook}")
    for value in vanished(by, newest_versions(run, by, skips_damaged=True), each, reading.where):
        outlooks.append(f"{folder_name(by, value)}: Would keep its model, though the corpus no longer has this value.")
    return Plan(files, "\n".join(outlooks))


def _plan(request: Request, sources: list[Source], run: Run, force: bool) -> Plan:
    run.check_ownership(Tagger.KIND)
    chosen, last = request.settings, run.last_number()
    if not (parent := run.parent(last, force)):
        outlook = f"Would read every file and cluster afresh, and may then publish version {last + 1}."
        return Plan([(source.label, source.size, "read") for source in sources], outlook)

    format = WordShards(tokenising.text_settings(sources, request, parent))
    plan, due = plan_shards(run.work, sources, chosen.input, format), set[str]()

    def read(damaged: set[Step]) -> Sharded:
        again = damaged | {step for pack, step in plan if step.stored() is None or any(p.source.is_pipe for p in pack)}
        due.update(piece.source.label for pack, step in plan if step in again for piece in pack)
        return make_shards(LocalEngine, plan, chosen.input, format, unstored=again)

    anew = parent.number != last or request.supersedes(parent)
    try:
        decision = decide(parent, chosen, digest(request.seeds), [step for _, step in plan], read, anew, force)
    except UserError as error:
        outlook = f"Would be refused: {error}"
    else:
        start = f"may start from the categories of version {parent.number}, unless most frequent words are new"
        if request.fresh or lineage.obstacle(parent, chosen, digest(request.seeds)):
            start = "would cluster afresh"
        elif decision.corpus and decision.may_amend and may_top_up(request, parent, decision.corpus.tokens):
            start = f"would top up version {parent.number}, if text was only added"
        limit = "" if chosen.max_drift is None or force else ", if the drift is within its limit"
        reading = f"Would read {len(due)} of {several(len(sources), 'file')}"
        outlook = {
            "unchanged": f"Nothing to do: version {parent.number} is up to date.",
            "restore": f"Would redo the damaged work of version {parent.number}, and keep its model.",
            "learn": f"{reading}. It {start}, and may publish version {last + 1}{limit}.",
        }[decision.verdict]
    return Plan(
        [(source.label, source.size, "read" if source.label in due else "reuse") for source in sources], outlook
    )
