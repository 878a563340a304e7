"""The kinds of model. Each is a package with the same modules, which are imported only when they are needed."""

from importlib import import_module
from types import ModuleType

# The kind in a manifest -> its package, and the class of its models, in a module of the same name.
KINDS = {
    "categories": ("categories", "Tagger"),
    "alignment": ("alignment", "Aligner"),
    "segmentation": ("segmentation", "Segmenter"),
    "morphology": ("segmentation.morphs", "Morphology"),
    "dependency": ("parsing", "Parser"),
}


def module_of(kind: str, name: str) -> ModuleType:
    return import_module(f"distcat.{KINDS[kind][0]}.{name}")
