"""The errors that distcat raises on purpose. Each carries one message, fit to show to the user.

Messages are written with the command's options. A Python caller sees the arguments that do the same.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_KEYWORDS = "aligner|by|categories|classes|column|cut|format|gold|keep|links-from|links|max-words|min-confidence|onto"
_KEYWORDS += "|out|examples|side|tags|text|until|version"
_SWITCHES = "confusion|drop-missing|force|fresh|morphs|trust-templates"
_SETTINGS = {"encoding": "input.encoding", "input-format": "input.format", "text-column": "input.column"}
_SETTINGS |= {"symbols": "symbols.unit", "skip-bad-rows": "input.skip_bad_rows"}
_SETTINGS |= {"tokenizer": "text.tokenizer", "tier": "input.tier", "members": "input.members"}
_NAMES = "|".join([_KEYWORDS, _SWITCHES, *_SETTINGS, "spark|ray|dry-run"])
_OPTION = re.compile(
    rf"(?<![^\s(])--({_NAMES})(?![\w/-])(?: ((?:(?<=-format )\w+|text|phones|unicode|whitespace|en,fr|en|1,2|1))\b)?"
)
_SET = re.compile(r"--set ([\w.]+)=(\w+)")
_is_command = False


@contextmanager
def as_command() -> Iterator[None]:
    global _is_command
    _is_command = True
    try:
        yield
    finally:
        _is_command = False


def worded(message: str) -> str:
    """The message in the caller's own terms."""

    def argument(found: re.Match[str]) -> str:
        name, value = found[1].replace("-", "_"), f'"{found[2]}"' if found[2] else "..."
        if found[1] in _SETTINGS:
            return f'settings={{"{_SETTINGS[found[1]]}": {True if name == "skip_bad_rows" else value}}}'
        if name in ("spark", "ray", "dry_run"):
            return "plan_induction" if name == "dry_run" else f"Execution({name}=...)"
        return f"{name}=True" if re.fullmatch(_SWITCHES, found[1]) else f"{name}={value}" if found[2] else f"`{name}`"

    return message if _is_command else _OPTION.sub(argument, _SET.sub(r'settings={"\1": "\2"}', message))


def several(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * int(number != 1)}"


class DistcatWarning(UserWarning):
    """The job went on, but left something out or did something that the user may not expect."""


class DistcatError(Exception):
    """The job could not be done."""

    def __str__(self) -> str:
        return worded(super().__str__())


class UserError(DistcatError):
    """A mistake in the input, the settings or the command."""


class NoRunError(UserError):
    """What was named as a run folder or a saved model is none."""


class DamagedFileError(UserError):
    """A file that distcat stored is missing, or no longer holds what was written."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(url, reason)
        self.url = url
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.url} is damaged: {worded(self.reason)}"


class StorageError(DistcatError):
    """A disk or an object store failed. The same command may succeed later."""


class BadRowError(UserError):
    """Input that cannot be read, at a known line of a text file or row of a table."""

    def __init__(self, source: str, line: int, reason: str, unit: str = "line") -> None:
        super().__init__(source, line, reason, unit)
        self.source = source
        self.line = line
        self.reason = reason
        self.unit = unit

    def __str__(self) -> str:
        return f"{self.source}, {self.unit} {self.line}: {worded(self.reason)}"
