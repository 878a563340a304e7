"""How hot loops are compiled. They release the GIL, so the local engine's threads use every core."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar, cast

from distcat.progress import notice

Function = TypeVar("Function", bound=Callable[..., object])

# Sums may be reordered, so that they vectorise; infinities and NaNs keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_is_interpreted = ContextVar("is_interpreted", default=False)
_loading, _unsaid = threading.RLock(), threading.Lock()
_outlook = "They are cached, so only the first use of each waits."


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Pass scratch arrays in: each kind made inside slows compiling."""
    return cast(Function, _Kernel(function))


class _Kernel:
    """Importing numba takes half a second, so it waits for the first call."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self._dispatcher: Callable[..., object] | None = None

    def __call__(self, *arguments: object) -> object:
        return (self._function if _is_interpreted.get() else self._dispatcher or self._load())(*arguments)

    def _load(self) -> Callable[..., object]:
        global _outlook
        with _loading:
            if self._dispatcher:
                return self._dispatcher
            import numba

            _listen()
            names = self._function.__globals__
            for name in self._function.__code__.co_names:  # numba must see the kernels that this one calls as its own
                if isinstance(callee := names.get(name), _Kernel):
                    names[name] = callee._load()
            options = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
            compiler = partial(numba.njit, self._function, **options)
            try:
                self._dispatcher = compiler(cache=True)
                if not numba.config.DISABLE_JIT:
                    _load_lightly(cast(Any, self._dispatcher)._cache)
            except RuntimeError:  # neither the install nor the user's home can be written to
                _outlook = "No folder can hold them, so every run will; set NUMBA_CACHE_DIR to a writable one."
                self._dispatcher = compiler()
            return self._dispatcher


def _load_lightly(stored: Any) -> None:
    """Before numba looks in its cache, it imports all that compiling needs, which takes 0.3 s and 35 MB.

    Cached code needs only numba's runtime, unless it hashes strings, as no kernel does. This is no public API,
    so pyproject.toml admits no numba newer than tests/test_compiled.py has passed on.
    """
    from numba.core.runtime import rtsys

    def load(signature: object, context: object) -> object:
        rtsys.initialize(context)
        return stored._load_overload(signature, context)

    stored.load_overload = load


@contextmanager
def interpreted() -> Iterator[None]:
    """Run kernels as plain Python. On a few sentences, that takes less time than numba does to start."""
    token = _is_interpreted.set(True)
    try:
        yield
    finally:
        _is_interpreted.reset(token)


@cache
def _listen() -> None:
    from numba.core import event

    class CompileNotice(event.Listener):
        def on_start(self, _: object) -> None:
            if _unsaid.acquire(blocking=False):
                notice(f"Compiling kernels for this machine. {_outlook}")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", CompileNotice())
