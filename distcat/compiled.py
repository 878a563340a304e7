"""How hot loops are compiled. They release the GIL, so the local engine's threads use every core."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from distcat.progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Pass scratch arrays in: each kind made inside slows compiling."""
    options = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiler = partial(numba.njit, function, **options)
    try:
        return cast(Function, compiler(cache=True))
    except RuntimeError:  # neither the install nor the user's home can be written to
        _compile_notice.outlook = "No folder can hold them, so every run will; set NUMBA_CACHE_DIR to a writable one."
        return cast(Function, compiler())


class _CompileNotice(event.Listener):
    def __init__(self) -> None:
        self.outlook = "They are cached, so later runs start at once."
        self._unsaid = threading.Lock()

    def on_start(self, _: Any) -> None:
        if self._unsaid.acquire(blocking=False):
            notice(f"Compiling kernels for this machine. {self.outlook}")

    def on_end(self, _: Any) -> None:
        pass


_compile_notice = _CompileNotice()
event.register("numba:compile", _compile_notice)
