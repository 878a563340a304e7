"""The pages of word categories. Templates and scripts are named by their paths under `categories`."""

from distcat.categories.universal.tags import GUESSED
from distcat.pages import rendering

_SHARED_SCRIPTS = ["pages/categories.js", "pages/search.js", "pages/transitions.js"]


def page(template: str, scripts: list[str], /, **values: object) -> str:
    scripts = [f"categories/{name}" for name in _SHARED_SCRIPTS + scripts]
    return rendering.page(f"categories/{template}", scripts, guessed=GUESSED, **values)


def fragment(template: str, /, **values: object) -> str:
    return rendering.fragment(f"categories/{template}", guessed=GUESSED, **values)
