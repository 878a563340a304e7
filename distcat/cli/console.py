"""Writing to people: results on standard output, notices and progress on standard error."""

import json
import logging
import re
import sys
import warnings
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from distcat.cli import json_lines
from distcat.errors import DistcatWarning
from distcat.progress import logger

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
errors = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def visible(value: object) -> str:
    """Text with its control characters spelt out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def say(message: object) -> None:
    if any(isinstance(handler, json_lines.Handler) for handler in logger.handlers):
        json_lines.write("notice", str(message))
    else:
        errors.print(visible(message))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    rows = list(rows)
    is_number = [isinstance(cell, int | float) for cell in rows[0]] if rows else [False] * len(columns)
    headers = zip(columns, is_number, strict=True)
    table = Table(
        *(
            Column(Text(visible(name)), justify="right" if right else "left", overflow="fold")
            for name, right in headers
        ),
        box=None,
        pad_edge=False,
    )
    for row in rows:
        table.add_row(*(Text(visible("" if cell is None else cell)) for cell in row))
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 1 << 20)
    with console.capture() as captured:
        if title:
            console.print(Text(visible(title), style="bold"))
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().rstrip("\n").split("\n")))


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, default=str)
    print(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def write_output(chunks: Iterable[bytes]) -> None:
    """Stream UTF-8 lines: byte for byte to a file or a pipe, with control characters spelt out on a terminal."""
    for chunk in chunks:
        if sys.stdout.isatty():
            chunk = re.sub("[^\t\n]+", lambda found: visible(found[0]), chunk.decode()).encode()
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_notices() -> None:
    logger.handlers, logger.propagate = [_NoticeHandler()], False
    logger.setLevel(logging.INFO)
    warnings.simplefilter("ignore", DistcatWarning)  # each is a notice too
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # tasks pass only Arrow batches
