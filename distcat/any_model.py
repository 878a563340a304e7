"""Opening and scoring a model of any kind."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

from distcat.errors import UserError
from distcat.io.settings import ReadingSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.registry import KINDS, module_of
from distcat.settings import load_settings
from distcat.store.run import Run, RunPath


def load(run: RunPath, version: int | None = None, **options: Any) -> Any:
    """The Tagger, Aligner, Segmenter or Parser in a run folder: its newest version, unless one is named."""
    stored = Run(run).version(version)
    name = KINDS[stored.manifest.kind][1]
    return getattr(module_of(stored.manifest.kind, name.lower()), name)(stored, **options)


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
    score = module_of(kind, "score").score
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(given.keys() - signature(score).parameters.keys()):
        raise UserError(f"--{unknown[0].replace('_', '-')} does not apply to a {kind} model")
    reading = load_settings(ReadingSettings, None, settings).input
    return score(model, find_sources([gold], reading), reading, **given)
