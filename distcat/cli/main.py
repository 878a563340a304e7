"""The `distcat` command. Commands import the library inside their functions, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import typer

from distcat.cli.console import say, show_notices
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
            app.command(rich_help_panel=panel)(command)
    return app


def _terminate(number: int, _: object) -> NoReturn:
    raise SystemExit(128 + number)  # unwinds, so that leases and scratch files go


def _flush_results() -> None:
    """Now, while a failure can still be explained; Python would try at exit, and again after a failure."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main(arguments: list[str] | None = None) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and the engines use every core anyway
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):  # results hold words of any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_notices()
    try:
        try:
            build_app()(arguments, prog_name="distcat")
        finally:
            _flush_results()
    except BrokenPipeError:
        sys.exit(1)
    except (DistcatError, OSError, MemoryError) as error:
        say(f"distcat: {'out of memory' if isinstance(error, MemoryError) else error}")
        sys.exit(2 if isinstance(error, UserError) else 1)
