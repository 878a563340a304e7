"""Standard streams that fail in one way, whether they are closed, full or a broken pipe."""

import errno
import io
import os
import sys
from typing import Any

from distcat.errors import StorageError


def _point_at_null(descriptor: int, flags: int = os.O_WRONLY) -> None:
    if (null := os.open(os.devnull, flags)) != descriptor:
        os.dup2(null, descriptor)
        os.close(null)
    os.set_inheritable(descriptor, True)


class _Results(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            _point_at_null(self.fileno())  # or Python would fail again, with what is still buffered, as it exits
            if isinstance(error, BrokenPipeError):
                raise
            reason = "it is closed" if error.errno == errno.EBADF else error.strerror
            raise StorageError(f"standard output cannot be written: {reason}") from None


class _Notices(io.FileIO):
    """A notice that is lost stops no job, and changes no exit status."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def _as_text(raw: io.FileIO, encoding: str | None) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True)


def prepare_streams() -> None:
    """Streams that a caller has put in place of the process's own are left alone."""
    # A closed one's number would go to the next file that is opened. These hold it, and only the last can be used.
    placeholders = (sys.__stdin__, os.O_WRONLY), (sys.__stdout__, os.O_RDONLY), (sys.__stderr__, os.O_WRONLY)
    for descriptor, (stream, flags) in enumerate(placeholders):
        if stream is None:
            _point_at_null(descriptor, flags)
    if sys.stdout is sys.__stdout__:
        sys.stdout = _as_text(_Results(1, "w", closefd=False), "utf-8")  # words of any script, whatever the locale
    if sys.stderr is sys.__stderr__:
        sys.stderr = _as_text(_Notices(2, "w", closefd=False), sys.stderr.encoding if sys.stderr else None)
