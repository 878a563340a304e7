"""Standard error as JSON lines, for schedulers and log collectors."""

import json
import logging
import os
import re
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import takewhile

from distcat.progress import logger

OPTION, VARIABLE = "--log-format", "DISTCAT_LOG_FORMAT"
_SIGNALS = {130: "interrupted", 143: "terminated"}


class Failure(SystemExit):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status)
        self.reason = reason


def is_wanted(arguments: Sequence[str]) -> bool:
    """Known before the arguments are parsed, since a mistake in them is logged too."""
    options = "\0".join(takewhile("--".__ne__, arguments))
    return [os.environ.get(VARIABLE), *re.findall(f"(?:^|\0){OPTION}[=\0]([^\0]*)", options)][-1] == "json"


def write(event: str, message: str, level: str = "info", **fields: object) -> None:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    # In ASCII, so that no locale can spoil it, and in one write, so that threads do not mix their lines.
    sys.stderr.write(json.dumps({"time": now, "level": level, "event": event, "message": message, **fields}) + "\n")


class Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name == logger.name:
            write(**{"event": "notice", "message": record.getMessage(), **getattr(record, "fields", {})})
        else:
            write("library", self.format(record), record.levelname.lower(), logger=record.name)


@contextmanager
def logging_to_the_end() -> Iterator[None]:
    """Log the block's notices, other libraries' warnings and, last, how the command ended. It always exits."""
    logger.handlers, logging.lastResort = [Handler()], Handler(logging.WARNING)
    logger.setLevel(logging.DEBUG)
    logging.getLogger("py.warnings").addHandler(Handler())
    logging.captureWarnings(True)
    start, status, message, more = time.monotonic(), 0, "done", {}
    try:
        yield
    except SystemExit as leaving:
        status = int(leaving.code or 0)
        message = getattr(leaving, "reason", _SIGNALS.get(status, "failed" if status else message))
    except Exception as error:
        if hasattr(error, "format_message"):  # Click's, which newer releases of Typer keep in a private module
            status, message = 2, error.format_message()
        else:
            status, message, more = 1, f"{type(error).__name__}: {error}", {"traceback": traceback.format_exc()}
    seconds = round(time.monotonic() - start, 3)
    write("end", message, "error" if status else "info", status=status, seconds=seconds, **more)
    sys.exit(status)
