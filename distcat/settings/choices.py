"""Options that take one of a few words, and are not settings of a model."""

from collections.abc import Collection

from distcat.errors import UserError


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f"{option} takes one of {', '.join(choices)}, not {value!r}")
