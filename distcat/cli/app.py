"""All the commands. They import the library inside their functions, so that `--help` is quick."""

from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from enum import StrEnum
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import distcat
from distcat.cli import common, json_lines, queries
from distcat.cli.libraries import start_lightly
from distcat.cli.tasks import TASKS
from distcat.errors import NoRunError
from distcat.registry import KINDS, module_of


class _LogFormat(StrEnum):
    text = "text"
    json = "json"


def _log_format(is_hidden: bool) -> object:
    """It may come before or after the command. `main` has already read it, so this only checks it."""
    about = "Notices, progress and errors as text, or as JSON lines."
    return Annotated[
        _LogFormat, typer.Option(json_lines.OPTION, envvar=json_lines.VARIABLE, help=about, hidden=is_hidden)
    ]


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"distcat {distcat.__version__}")
        raise typer.Exit


def _own_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the release.")
    ] = False,
    log_format: _log_format(is_hidden=False) = _LogFormat.text,  # type: ignore[valid-type]
) -> None:
    """Typer reads the options that come before a command from this signature."""


def _plain(parameters: list[Any]) -> list[Any]:
    """Typer's help would show a switch as `--quiet <bool>`, though it takes no value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def get_params(self, context: Any) -> list[Any]:
        return _plain(super().get_params(context))


class _Group(TyperGroup):
    def get_params(self, context: Any) -> list[Any]:
        return _plain(super().get_params(context))


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """If the arguments start with a command, it has only that one, since Typer prepares all that it has."""
    app = typer.Typer(
        help="Learn the grammar of unlabelled text, in any language.",
        epilog="New here? Run distcat demo. For a command's options, run distcat COMMAND --help.",
        cls=_Group,
        callback=_own_options,
        add_completion=False,
        context_settings={"help_option_names": ["--help", "-h"]},
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    modules = *(module_of(kind, "cli") for kind in KINDS), queries, common
    commands = [(task, command) for task in TASKS for module in modules for command in module.COMMANDS.get(task, ())]
    chosen = [(task, command) for task, command in commands if command.__name__ in arguments[:1]]
    for task, command in chosen or commands:
        app.command(cls=_Command, rich_help_panel=task)(_with_groups_spread(command))
    return app


def _with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with each parameter whose type is a dataclass replaced by its fields: Typer knows only lists."""
    own = signature(command).parameters
    types = {name: parameter.annotation for name, parameter in own.items()}
    groups = {name: signature(types[name]).parameters for name in own if is_dataclass(types[name])}

    @wraps(command)
    def run(log_format: _LogFormat, **given: object) -> None:
        if given.get("spark") is None:  # PySpark needs pandas
            start_lightly()
        for name, members in groups.items():
            given[name] = types[name](**{member: given.pop(member) for member in members})
        try:
            command(**given)
        except NoRunError as error:
            from distcat.store.location import Location

            if "run" not in given or not str(error).startswith(f"{Location.of(str(given['run']))} is "):
                raise
            raise NoRunError(f"{error}; `{command.__name__}` takes first the folder that --out made") from None

    spread = (member for name in own for member in groups.get(name, {name: own[name]}).values())
    flat = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in spread]
    flat.append(Parameter("log_format", Parameter.KEYWORD_ONLY, default=_LogFormat.text, annotation=_log_format(True)))
    run.__signature__ = signature(command).replace(parameters=flat)  # type: ignore[attr-defined]
    return run
