"""Scoring a stored model of any kind against gold labels."""

from collections.abc import Mapping
from importlib import import_module
from inspect import signature
from typing import Any

from distcat.corpus.source import PathLike
from distcat.corpus.sources import find_sources
from distcat.errors import UserError
from distcat.pipelines.load import load
from distcat.settings.loading import load_settings
from distcat.settings.text import ReadingSettings
from distcat.store.run import Run, RunPath


def evaluate(
    run: RunPath,
    gold: PathLike,
    *,
    version: int | None = None,
    settings: Mapping[str, Any] | None = None,
    trust_templates: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Scores in percent. `settings` may change those under `input`; `options` depend on the kind of model."""
    stored = Run(run).version(version)
    kind = stored.manifest.kind
    if trust_templates and kind != "categories":
        raise UserError(f"--trust-templates does not apply to a model of {kind}")
    model = load(run, stored.number, **({"trust_templates": True} if trust_templates else {}))
    score = import_module(f"distcat.evaluation.{kind}").score
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(given.keys() - signature(score).parameters.keys()):
        raise UserError(f"--{unknown[0].replace('_', '-')} does not apply to a {kind} model")
    reading = load_settings(ReadingSettings, "evaluate", None, settings or {}).input
    return score(model, find_sources([gold], reading), reading, **given)
