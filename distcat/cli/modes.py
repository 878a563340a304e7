"""The rule for commands that either learn a model, with --out, or apply one, with --model."""

from collections.abc import Iterable
from typing import Any

from distcat.cli.options import Learning, Placement
from distcat.errors import UserError


def check_mode(
    out: str | None,
    model: str | None,
    version: int | None,
    settings: Iterable[str],
    learning: Learning,
    engines: Placement,
    open_settings: tuple[str, ...] = (),
    **own_learning_options: Any,
) -> None:
    """Refuse what would otherwise be ignored. A stored model takes the input's settings and the `open_settings`."""
    if (out is None) == (model is None):
        raise UserError("give either --out RUN, to learn a model, or --model RUN, to apply one")
    if model is None:
        if version is not None:
            raise UserError("--version picks a stored model, so it goes with --model, not --out")
        return
    shared = {"config": learning.config, "until": learning.until, "force": learning.force}
    options = own_learning_options | shared | {"spark": engines.spark, "ray": engines.ray}
    given = [f"--{name}" for name, value in options.items() if value]
    given += [f"the setting {key}" for key in settings if not key.startswith(("input.", *open_settings))]
    if given:
        raise UserError(f"{given[0]} is for learning, so it goes with --out, not --model")
