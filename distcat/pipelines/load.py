"""Opening a stored model of any kind."""

from importlib import import_module
from typing import Any

from distcat.store.run import Run, RunPath

_CLASSES = {
    "categories": ("tagger", "Tagger"),
    "alignment": ("aligner", "Aligner"),
    "segmentation": ("segmenter", "Segmenter"),
    "dependency": ("parser", "Parser"),
}


def load(run: RunPath, version: int | None = None, **options: Any) -> Any:
    """The Tagger, Aligner, Segmenter or Parser in a run folder: its newest version, unless one is named."""
    stored = Run(run).version(version)
    module, name = _CLASSES[stored.manifest.kind]
    return getattr(import_module(f"distcat.pipelines.{module}"), name)(stored, **options)
