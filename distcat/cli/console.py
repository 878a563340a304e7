"""Writing to people: results on standard output, notices and progress on standard error."""

import json
import logging
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.cells import cell_len

from distcat.cli import json_lines
from distcat.errors import DistcatWarning
from distcat.progress import logger

if TYPE_CHECKING:
    from rich.console import Console  # slow to import, and results in a file or a pipe need none

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@cache
def errors() -> "Console":
    from rich.console import Console

    return Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def visible(value: object) -> str:
    """Text with its control characters spelt out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def say(message: object) -> None:
    if any(isinstance(handler, json_lines.Handler) for handler in logger.handlers):
        json_lines.write("notice", str(message))
    else:
        errors().print(visible(message))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = list(rows)
    is_number = [isinstance(cell, int | float) for cell in rows[0]] if rows else [False] * len(columns)
    cells = [[visible("" if cell is None else cell) for cell in row] for row in (columns, *rows)]
    print("\n".join(map(str.rstrip, (_folded if sys.stdout.isatty() else _padded)(cells, is_number))))


def _padded(cells: list[list[str]], is_number: list[bool]) -> Iterator[str]:
    """Rich would take a millisecond for each row."""
    widths = [max(map(cell_len, column)) for column in zip_longest(*cells, fillvalue="")]

    def padded(cell: str, width: int, right: bool) -> str:
        gap = " " * (width - cell_len(cell))
        return gap + cell if right else cell + gap

    return ("  ".join(map(padded, row, widths, is_number)) for row in cells)


def _folded(cells: list[list[str]], is_number: list[bool]) -> list[str]:
    """To the terminal's width."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table, console = Table(box=None, pad_edge=False), Console(highlight=False)
    for name, right in zip(cells[0], is_number, strict=True):
        table.add_column(Text(name), justify="right" if right else "left", overflow="fold")
    for row in cells[1:]:
        table.add_row(*map(Text, row))
    with console.capture() as captured:
        console.print(table)
    return captured.get().rstrip("\n").split("\n")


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
