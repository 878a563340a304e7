"""Finding a kind of model's own way to answer a query."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

from distcat.errors import UserError
from distcat.registry import module_of
from distcat.store.run import Version, kind_name


def query_of(version: Version, command: str, **options: object) -> Callable[..., Any]:
    """The function of that name in the kind's `queries`, bound to the version and to the options that were given."""
    if version.manifest.facts.get("tagger") and command in ("examples", "export"):  # a parser's are its categories'
        version = version.categories()
    holds = f"{version.run.folder} holds {kind_name(version.manifest.kind)}"
    if not (query := getattr(module_of(version.manifest.kind, "queries"), command, None)):
        raise UserError(f"{holds}, which `{command}` cannot show; try `lookup`, `sql` or `report`")
    given = {name: value for name, value in options.items() if value is not False and value not in (None, {})}
    if unknown := sorted(given.keys() - signature(query).parameters.keys()):
        name = "options for reading a file" if unknown[0] == "settings" else f"--{unknown[0].replace('_', '-')}"
        raise UserError(f"{holds}, for which `{command}` takes no {name}")
    return partial(query, version, **given)
