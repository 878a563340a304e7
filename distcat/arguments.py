"""Checking a caller's arguments against the public signatures, so that a wrong type is named where it is given."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from inspect import isfunction, signature
from numbers import Integral
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from distcat.errors import UserError

Public = TypeVar("Public", bound=Callable[..., object])
_WIDER: dict[object, type] = {int: Integral, Sequence: Iterable, bool: object, Any: object}  # NumPy's values pass


def _classes(hint: object) -> tuple[type, ...]:
    if get_origin(hint) in (Union, UnionType):
        return tuple(kind for option in get_args(hint) for kind in _classes(option))
    kind = get_origin(hint) or getattr(hint, "__bound__", hint)
    return (_WIDER.get(kind, kind),) if isinstance(kind, type) else (object,)


def checked(public: Public) -> Public:
    """Of a function, or of all a class's public methods. What a collection holds is checked as it is read."""
    if isinstance(public, type):
        for name, member in vars(public).items():
            if isfunction(member) and (name[0] != "_" or name in ("__init__", "__call__")):
                setattr(public, name, checked(member))
        return public
    shape = signature(public)
    allowed = {name: _classes(own.annotation) for name, own in shape.parameters.items() if own.annotation != own.empty}

    names = tuple(shape.parameters)

    @wraps(public)
    def call(*values: object, **named: object) -> object:
        for name, value in (*zip(names, values, strict=False), *named.items()):
            kinds = allowed.get(name, (object,))
            if (
                not isinstance(value, kinds)
                or isinstance(value, bytes)
                or (isinstance(value, str) and not {str, object} & {*kinds})
            ):
                wanted = " or ".join(dict.fromkeys(kind.__name__.removesuffix("Type") for kind in kinds))
                if isinstance(value, str) and Iterable in kinds:
                    raise UserError(f"`{name}` takes a list or another iterable, not one string")
                kind = f"{type(value).__module__}.{type(value).__name__}"
                raise UserError(f"`{name}` takes {wanted}, not {f'{value!r:.60}' if 'builtins' in kind else kind}")
        return public(*values, **named)

    return cast(Public, call)
