"""Progress on a terminal. A log gets a notice as each step ends."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeElapsedColumn
from rich.text import Text

from distcat.cli.console import errors
from distcat.progress import Advance


class _Rate(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.completed:,.0f} {task.fields['unit']}, {task.completed / (task.elapsed or 1):,.0f}/s")


@contextmanager
def progress_bar(title: str, total: float | None, unit: str) -> Iterator[Advance]:
    columns = TextColumn("{task.description:<18}"), BarColumn(30), _Rate(), TimeElapsedColumn()
    with Progress(*columns, console=errors(), redirect_stdout=False) as progress:
        task = progress.add_task(title, total=total, unit=unit)
        yield lambda amount: progress.advance(task, amount)
