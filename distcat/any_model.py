"""Opening and scoring a model of any kind."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

from distcat.arguments import checked
from distcat.errors import UserError
from distcat.io.settings import ReadingSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.job.by_column.models import Models, open_by_column
from distcat.job.migration import warn_of_new_formats
from distcat.job.model import TrainedModel
from distcat.registry import KINDS, module_of
from distcat.settings import Overrides, load_settings
from distcat.store.archive import open_model
from distcat.store.run import RunPath, Version

if TYPE_CHECKING:
    from distcat import Aligner, Morphology, Parser, Segmenter, Tagger


@checked
def load(
    run: RunPath,
    version: int | None = None,
    *,
    trust_templates: bool = False,
    templates: Iterable[Callable[[str], Iterable[str]]] = (),
) -> "Tagger | Aligner | Segmenter | Morphology | Parser | Models[Any]":
    """Open a saved model, or the newest version in a run folder unless one is named. It then needs neither.

    A folder that was learnt with `by` gives its `Models`. A tagger runs the feature templates that it names only with
    `trust_templates`; `templates` passes them in.
    """
    options = {"trust_templates": trust_templates, "templates": tuple(templates)}
    if not (found := open_by_column(run, None, version, None)):
        return model_of(open_model(run, version), **options)
    kind = next(iter(found[1].values())).manifest.kind
    models: type[Models[Any]] = module_of(kind, "taggers").Taggers if kind == "categories" else Models
    return models(*found, partial(model_of, **options))


def model_of(stored: Version, /, **options: object) -> "Tagger | Aligner | Segmenter | Morphology | Parser":
    name = KINDS[stored.manifest.kind][1]
    model = getattr(module_of(stored.manifest.kind, name.lower()), name)
    return model(stored, **_applicable(model, name, **options))


@checked
def evaluate(
    run: RunPath | TrainedModel,
    gold: PathLike,
    *,
    version: int | None = None,
    settings: Overrides = None,
    trust_templates: bool = False,
    column: str | None = None,
    confusion: bool = False,
    text: PathLike | None = None,
    target: PathLike | None = None,
    links: str | None = None,
    links_from: int | None = None,
    max_words: int | None = None,
) -> dict[str, Any]:
    """Score a model, or the one at a path, against the file `gold`, in percent. `settings` say how that is read.

    A tagger takes `column` and `confusion`, an aligner `text`, `target`, `links` and `links_from`, and a parser
    `max_words`. Each model's page lists its scores.
    """
    if isinstance(run, TrainedModel) and version is not None:
        raise UserError("`version` goes with a run folder, not with a model")
    model = (
        run if isinstance(run, TrainedModel) else model_of(open_model(run, version), trust_templates=trust_templates)
    )
    score, reading = module_of(model.KIND, "score").score, load_settings(ReadingSettings, None, settings).input
    own = {"column": column, "confusion": confusion, "text": text, "target": target, "links": links}
    options = _applicable(score, type(model).__name__, links_from=links_from, max_words=max_words, **own)
    warn_of_new_formats(model.version, sources := find_sources([gold], reading), reading)
    return score(model, sources, reading, **options)


def _applicable(function: Callable[..., object], model: str, **options: object) -> dict[str, object]:
    given = {name: value for name, value in options.items() if value is not False and value not in (None, ())}
    if unknown := sorted(given.keys() - signature(function).parameters.keys()):
        raise UserError(f"--{unknown[0].replace('_', '-')} does not apply to this {model.lower()}")
    return given
