"""The `distcat` command. It imports nothing slow until it can meet an interrupt."""

import atexit
import gc
import os
import signal
import sys
from contextlib import nullcontext
from typing import NoReturn

from distcat.errors import DistcatError, UserError, as_command


def _leave(number: int, _: object) -> NoReturn:
    os._exit(128 + number)  # there is nothing to tidy yet, and an import may turn an exception into another


def _terminate(number: int, _: object) -> NoReturn:
    raise SystemExit(128 + number)  # unwinds, so that leases and scratch files go


@as_command()
def main(arguments: list[str] | None = None) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and the engines use every core anyway
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every installed package for them
    gc.set_threshold(250_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # and the exit need not search them
    signal.signal(signal.SIGTERM, _terminate)
    if is_interruptible := signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _leave)
    from distcat.cli import json_lines
    from distcat.cli.app import build_app
    from distcat.cli.console import say, show_notices
    from distcat.cli.streams import prepare_streams
    from distcat.progress import show_progress_on

    prepare_streams()
    show_notices()
    app = build_app(arguments := sys.argv[1:] if arguments is None else arguments)
    if not (as_json := json_lines.is_wanted(arguments)) and sys.stderr.isatty():
        from distcat.cli.bars import progress_bar

        show_progress_on(progress_bar)
    with json_lines.logging_to_the_end() if as_json else nullcontext():
        try:
            if is_interruptible:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.exit(app(arguments, prog_name="distcat", standalone_mode=not as_json))
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            sys.exit(1)
        except (DistcatError, OSError, MemoryError) as error:
            reason = "out of memory" if isinstance(error, MemoryError) else str(error)
            if not as_json:
                say(f"distcat: {reason}")
            raise json_lines.Failure(2 if isinstance(error, UserError) else 1, reason) from None
