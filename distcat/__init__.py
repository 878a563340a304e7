"""distcat learns the grammar of unlabelled text. Names load on first use, so importing it is quick."""

from importlib import import_module
from typing import Any

_HOMES = {
    "DistcatError": "errors",
    "DistcatWarning": "errors",
    "UserError": "errors",
    "Execution": "engines.execution",
    "Lexicon": "pipelines.lookup",
    "align": "pipelines.align",
    "evaluate": "evaluation.evaluate",
    "induce": "pipelines.induce",
    "load": "pipelines.load",
    "parse": "pipelines.parse",
    "plan_induction": "pipelines.dry_run",
    "prune": "store.pruning",
    "report": "evaluation.report",
    "rollback": "store.upkeep",
    "tag_corpus": "pipelines.tag_corpus",
    "tag_files": "pipelines.tag",
    "segment": "pipelines.segment",
    "versions": "store.upkeep",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'distcat' has no attribute {name!r}")
    return getattr(import_module(f"distcat.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
