"""Filling in templates. A page is one file, which may run its own script and load nothing."""

import base64
import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

_PACKAGE = "distcat"
_LONGEST_WORD = 200
# Control characters get their pictures; those that reorder text, which have none, get the replacement character.
_PICTURES = {code: 0x2400 + code for code in range(32)} | dict.fromkeys(
    [*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD
)
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def page(template: str, scripts: list[str], /, **values: object) -> str:
    """Templates and scripts are named by their paths under `distcat`."""
    script = "\n".join(files(_PACKAGE).joinpath(name).read_text("utf-8") for name in ["pages/base.js", *scripts])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return fragment(template, script=script, script_hash=digest, **values)


def fragment(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"shown": shown, "commas": "{:,}".format, "percent": percent, "direction": direction}
    return environment


def shown(word: str) -> str:
    return word[:_LONGEST_WORD].translate(_PICTURES) + "…" * (len(word) > _LONGEST_WORD)


def percent(share: float) -> str:
    """Rounded as `percent` in base.js rounds, so that a card and the map agree."""
    points = round(10_000 * share)
    return f"{(points + 50) // 100}%" if points >= 100 else f"{points / 100:g}%" if points else "under 0.01%"


def direction(words: Iterable[str], otherwise: str = "ltr") -> str:
    """That of most of the words. A browser would go by the first letter, which may belong to a foreign name."""
    votes = Counter({otherwise: 0})
    for word in words:
        classes = map(unicodedata.bidirectional, word[:_LONGEST_WORD])
        if strong := next((own for own in classes if own in _DIRECTIONS), None):
            votes[_DIRECTIONS[strong]] += 1
    return max(votes, key=votes.__getitem__)
