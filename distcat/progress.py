"""What the library tells its caller while it works: notices go to the `distcat` logger, rates to a display."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]
Display = Callable[[str, float | None, str], AbstractContextManager[Advance]]

logger = logging.getLogger("distcat")


def notice(message: str) -> None:
    logger.info("%s", message)


@contextmanager
def _log_when_done(title: str, total: float | None, unit: str) -> Iterator[Advance]:
    amounts: list[float] = []
    start = time.perf_counter()
    yield amounts.append
    seconds, done = max(time.perf_counter() - start, 1e-6), sum(amounts)
    notice(f"{title}: {done:,.0f} {unit} in {seconds:.1f} s ({done / seconds:,.0f}/s)")


_display: Display = _log_when_done


def show_progress_on(display: Display) -> None:
    global _display
    _display = display


def activity(title: str, total: float | None, unit: str) -> AbstractContextManager[Advance]:
    """A stretch of work. Call what it yields with each amount done."""
    return _display(title, total, unit)
