"""The pages of word categories."""

from collections.abc import Iterable

from distcat.categories.universal.tags import GUESSED
from distcat.pages import rendering

_SHARED_SCRIPTS = [f"categories/pages/{name}.js" for name in ("categories", "search", "transitions")]


def page(template: str, scripts: Iterable[str], /, **values: object) -> str:
    return rendering.page(template, [*_SHARED_SCRIPTS, *scripts], guessed=GUESSED, **values)


def fragment(template: str, /, **values: object) -> str:
    return rendering.fragment(template, guessed=GUESSED, **values)
