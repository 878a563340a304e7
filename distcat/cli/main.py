"""The `distcat` command. Commands import the library inside their functions, so that `--help` is quick."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import typer

from distcat.cli.console import say, show_notices
from distcat.cli.groups import with_groups_spread
from distcat.cli.streams import prepare_streams
from distcat.errors import DistcatError, UserError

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


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Learn the grammar of unlabelled text, in any language.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    for module, panel in _PANELS.items():
        for command in import_module(f"distcat.cli.{module}").COMMANDS:
            app.command(rich_help_panel=panel)(with_groups_spread(command))
    return app


def _terminate(number: int, _: object) -> NoReturn:
    raise SystemExit(128 + number)  # unwinds, so that leases and scratch files go


def main(arguments: list[str] | None = None) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and the engines use every core anyway
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # and the exit need not search them
    signal.signal(signal.SIGTERM, _terminate)
    prepare_streams()
    show_notices()
    try:
        build_app()(arguments, prog_name="distcat")
    except BrokenPipeError:
        sys.exit(1)
    except (DistcatError, OSError, MemoryError) as error:
        say(f"distcat: {'out of memory' if isinstance(error, MemoryError) else error}")
        sys.exit(2 if isinstance(error, UserError) else 1)
