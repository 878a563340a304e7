"""Writing to people: results on standard output, notices and progress on standard error."""

import json
import logging
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from distcat.cli import json_lines
from distcat.errors import DistcatWarning
from distcat.progress import Advance, logger, show_progress_on

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_errors = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def visible(value: object) -> str:
    """Text with its control characters spelt out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def say(message: object) -> None:
    if any(isinstance(handler, json_lines.Handler) for handler in logger.handlers):
        json_lines.write("notice", str(message))
    else:
        _errors.print(visible(message))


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


class _Rate(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.completed:,.0f} {task.fields['unit']}, {task.completed / (task.elapsed or 1):,.0f}/s")


@contextmanager
def _progress_bar(title: str, total: float | None, unit: str) -> Iterator[Advance]:
    columns = TextColumn("{task.description:<18}"), BarColumn(30), _Rate(), TimeElapsedColumn()
    with Progress(*columns, console=_errors, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=total, unit=unit)
        yield lambda amount: progress.advance(task, amount)


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_notices() -> None:
    logger.handlers, logger.propagate = [_NoticeHandler()], False
    logger.setLevel(logging.INFO)
    warnings.simplefilter("ignore", DistcatWarning)  # each is a notice too
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # tasks pass only Arrow batches


def show_bars() -> None:
    """On a terminal. A log gets a notice as each step ends."""
    if sys.stderr.isatty():
        show_progress_on(_progress_bar)
