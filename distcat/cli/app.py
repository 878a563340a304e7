"""All the commands. They import the library inside their functions, so that `--help` is quick."""

from importlib import import_module
from typing import Annotated

import typer

from distcat.cli.groups import with_groups_spread

# Each module lists its functions in COMMANDS.
_PANELS = {
    "induce": "Categories",
    "align": "Alignment",
    "segment": "Segmentation",
    "lexicon": "The lexicon",
    "versions": "Versions",
    "parse": "Parsing",
    "evaluate": "Any model",
}


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"distcat {version('distcat')}")
        raise typer.Exit


def _own_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the release.")
    ] = False,
) -> None:
    """Typer reads the options that come before a command from this signature."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Learn the grammar of unlabelled text, in any language.",
        callback=_own_options,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    for module, panel in _PANELS.items():
        for command in import_module(f"distcat.cli.{module}").COMMANDS:
            app.command(rich_help_panel=panel)(with_groups_spread(command))
    return app
