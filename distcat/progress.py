"""What the library tells its caller while it works: notices, warnings and rates."""

import logging
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from traceback import walk_stack

from distcat.errors import DistcatWarning, worded
from distcat.notebook import bar

Advance = Callable[[float], None]
Display = Callable[[str, float | None, str], AbstractContextManager[Advance]]

QUIET_SECONDS = 30

logger = logging.getLogger("distcat")


def notice(message: str, **fields: object) -> None:
    """The `fields` are for logs that programs read."""
    logger.info("%s", worded(message), extra={"fields": fields})


def warn(message: str) -> None:
    """A notice that the result may not be what the caller meant. It points at the caller's own line."""
    notice(message, event="warning", level="warning")
    is_ours = (f"{frame.f_globals.get('__name__')}.".startswith("distcat.") for frame, _ in walk_stack(sys._getframe()))
    depth = max(depth for depth, ours in enumerate(is_ours, 1) if ours)
    warnings.warn(worded(message), DistcatWarning, stacklevel=depth + 1)


@contextmanager
def waiting(what: Callable[[], str], seconds: float = QUIET_SECONDS) -> Iterator[None]:
    """Say every so often what the block is waiting for."""
    ended, start = threading.Event(), time.monotonic()

    def report() -> None:
        while not ended.wait(seconds):
            with suppress(Exception):  # a broken cluster is for the block to report
                notice(f"Waiting {time.monotonic() - start:,.0f} s for {what()}.")

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def _log_when_done(title: str, total: float | None, unit: str) -> Iterator[Advance]:
    done, start, draw, lock = 0.0, time.perf_counter(), bar(title, total, unit), threading.Lock()
    last_line = start

    def advance(amount: float) -> None:
        nonlocal done, last_line
        with lock:
            done += float(amount)
            if draw:
                draw(done, False)
            if (now := time.perf_counter()) - last_line > 2 * QUIET_SECONDS:
                last_line = now
                notice(f"{title}: {done:,.0f}{f' of {total:,.0f}' if total else ''} {unit} so far.")

    yield advance
    if draw:
        draw(done, True)
    seconds = max(time.perf_counter() - start, 1e-6)
    rate = f" ({done / seconds:,.0f}/s)" * (done >= seconds)
    message = f"{title}: {done:,.0f} {unit.removesuffix('s') if round(done) == 1 else unit} in {seconds:.1f} s{rate}"
    notice(message, event="progress", step=title, done=round(done), unit=unit, seconds=round(seconds, 3))


_display: Display = _log_when_done


def show_progress_on(display: Display) -> None:
    global _display
    _display = display


def activity(title: str, total: float | None, unit: str) -> AbstractContextManager[Advance]:
    """A stretch of work. Call what it yields with each amount done."""
    return _display(title, total, unit)
