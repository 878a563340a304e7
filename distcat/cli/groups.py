"""Lets a command take a dataclass of options as one parameter. Typer itself knows only flat lists."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, signature
from typing import Any


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with each parameter whose type is a dataclass replaced by that class's fields."""
    own = signature(command).parameters
    types = {name: parameter.annotation for name, parameter in own.items()}
    groups = {name: signature(types[name]).parameters for name in own if is_dataclass(types[name])}

    @wraps(command)
    def run(**given: Any) -> None:
        for name, members in groups.items():
            given[name] = types[name](**{member: given.pop(member) for member in members})
        command(**given)

    spread = (member for name in own for member in groups.get(name, {name: own[name]}).values())
    flat = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in spread]
    run.__signature__ = signature(command).replace(parameters=flat)  # type: ignore[attr-defined]
    return run
