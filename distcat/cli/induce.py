"""Commands that learn and apply word categories."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
