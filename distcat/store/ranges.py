"""A seekable file over a function that fetches ranges of bytes."""

import io
import os
from collections.abc import Callable

_SMALL = 1 << 20  # bytes that take about as long to arrive as a request takes to be answered
_MOST_AHEAD = 8 << 20


class RangedFile(io.RawIOBase):
    """Decompressors ask for a few kilobytes at a time, so a run of small reads fetches further and further ahead."""

    def __init__(self, size: int, fetch: Callable[[int, int], bytes], close: Callable[[], object] = object) -> None:
        self._size, self._fetch, self._close, self._position = size, fetch, close, 0
        self._start, self._fetched, self._was_small = 0, b"", False

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._close()
        super().close()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._position = max(start, self._size if size < 0 else min(start + size, self._size))
        if end == start:
            return b""
        held = len(self._fetched)
        if not self._start <= start < end <= self._start + held:
            goes_on = end - start < _SMALL and self._start <= start < self._start + held + _SMALL // 4
            ahead = min(4 * held, _MOST_AHEAD) if goes_on and self._was_small else 0
            self._start, self._fetched = start, self._fetch(start, min(max(end, start + ahead), self._size))
        self._was_small = end - start < _SMALL
        return self._fetched[start - self._start : end - self._start]
