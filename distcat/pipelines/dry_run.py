"""What `induce` would read and redo, worked out without writing anything."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from distcat.corpus.source import PathLike
from distcat.corpus.sources import find_sources
from distcat.errors import UserError
from distcat.pipelines.categories import lineage
from distcat.pipelines.categories.request import Request
from distcat.pipelines.induce import KIND
from distcat.pipelines.job import request_of
from distcat.pipelines.sharding import plan_steps
from distcat.settings.loading import Config
from distcat.store.run import Run, RunPath
from distcat.store.work import digest


@dataclass(frozen=True)
class Plan:
    files: list[tuple[str, int, str]]  # each with its size, and "read" or "reuse"
    outlook: str


def plan_induction(
    corpus: PathLike | Iterable[PathLike],
    out: RunPath,
    *,
    classes: int | None = None,
    config: Config = None,
    settings: Mapping[str, Any] | None = None,
    seeds: PathLike | None = None,
    fresh: bool = False,
) -> Plan:
    request, run = Request.of(config, settings, classes, seeds=seeds, fresh=fresh), Run(out)
    sources = find_sources(corpus, request.settings.input, without=run.folder)
    if any(source.is_pipe for source in sources):
        raise UserError("--dry-run needs files: a stream is always read")
    parent = run.newest() if run.check_ownership(KIND) else None
    asked = request_of(request.settings, sources, request.seeds)
    if parent and asked in parent.manifest.requests and not request.supersedes(parent):
        return Plan(
            [(s.label, s.size, "reuse") for s in sources], f"Nothing to do: version {parent.number} is up to date."
        )

    text = lineage.text_settings(sources, request.settings, parent)
    plan = plan_steps(run.work, sources, request.settings.input, text)
    due = {piece.source for pack, step in plan if step.stored() is None for piece in pack}
    files = [(source.label, source.size, "read" if source in due else "reuse") for source in sources]
    carries_on = parent and not fresh and not lineage.obstacle(parent, request.settings, digest(request.seeds))
    start = f"start from the categories of version {parent.number}" if parent and carries_on else "cluster afresh"
    steps = f"read {len(due)} of {len(sources)} files, sum the counts, {start}, train"
    return Plan(files, f"Would {steps}, and publish version {parent.number + 1 if parent else 1}.")
