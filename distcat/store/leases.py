"""Signs that a job or a pruning is under way in a run folder, so that the two never overlap."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from distcat.errors import DamagedFileError, DistcatError
from distcat.progress import waiting
from distcat.store.location import Entry, Location

Purpose = Literal["job", "prune"]
_RENEWAL_SECONDS = 60
_EXPIRY_SECONDS = 1800


@contextmanager
def lease(folder: Location, purpose: Purpose) -> Iterator[None]:
    """Take a lease first and look for rivals second: then of two who start together, at least one sees the other."""
    file = folder / f"{purpose}-{uuid.uuid4().hex}.json"
    holder = {"host": _host(), "process": os.getpid()}
    file.write_json(holder)
    released = threading.Event()

    def renew() -> None:
        while not released.wait(_RENEWAL_SECONDS):
            with suppress(DistcatError):
                file.write_json(holder)

    threading.Thread(target=renew, daemon=True).start()
    try:
        with waiting(lambda: f"another process to give up its lease in {folder}"):
            while purpose == "job" and is_leased(folder, "prune"):
                time.sleep(1)
        yield
    finally:
        released.set()
        with suppress(DistcatError):  # an unreachable store must not hide the first error; the lease expires
            file.delete()


def is_leased(folder: Location, purpose: Purpose) -> bool:
    return any(entry.location.name.startswith(purpose) and _is_live(entry) for entry in folder.files())


def _host() -> str:
    """Containers can share a host name and yet not see each other's processes."""
    namespace = Location("/proc/self/ns/pid")
    return f"{socket.gethostname()} {os.path.realpath(namespace.url).rpartition('/')[2]}"


def _is_live(entry: Entry) -> bool:
    with suppress(FileNotFoundError, ProcessLookupError):
        with suppress(PermissionError, DamagedFileError):  # a power cut can leave a lease empty; it still expires
            if (holder := entry.location.read_json())["host"] == _host():
                os.kill(holder["process"], 0)
        if time.time() - entry.modified < _EXPIRY_SECONDS:
            return True
    entry.location.delete()
    return False
