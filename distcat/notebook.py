"""Progress in a notebook: one bar for each cell, which every step of the work takes over. It needs no widgets."""

import sys
import time
from collections.abc import Callable
from html import escape
from typing import Any

_PAUSE = 0.2  # seconds between drawings, since servers limit the rate of a kernel's messages
_shown: dict[int, Any] = {}  # the bar's handle, by the number of the latest cell that had one


def bar(title: str, total: float | None, unit: str) -> Callable[[float, bool], None] | None:
    """A function of the amount done so far and whether that is all; or None, outside a kernel."""
    ipython = sys.modules.get("IPython")
    if not ipython or not hasattr(shell := ipython.get_ipython(), "kernel"):
        return None
    drawn = -_PAUSE

    def draw(done: float, has_ended: bool) -> None:
        nonlocal drawn
        if not has_ended and time.monotonic() - drawn < _PAUSE:
            return
        drawn, text = time.monotonic(), f"{title}: {done:,.0f} {unit}"
        value = ' value="1"' if has_ended else f' value="{done / total:.3f}"' if total else ""
        bundle = {"text/plain": text, "text/html": f"<progress{value}></progress> {escape(text)}"}
        if handle := _shown.get(shell.execution_count):
            handle.update(bundle, raw=True)
        else:
            _shown.clear()
            _shown[shell.execution_count] = ipython.display.display(bundle, raw=True, display_id=True)

    draw(0, False)
    return draw
