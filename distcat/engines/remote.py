"""What the cluster engines share: how tasks and their errors travel, and the checks made before any work."""

import pickle
import socket
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from distcat import progress
from distcat.environment import seconds_in
from distcat.errors import DistcatError, StorageError, UserError
from distcat.store.location import Location

_CUT_OFF = "cannot reach the output folder"


def patience() -> float:
    """How many seconds to wait for a cluster that has no workers to give."""
    return seconds_in("DISTCAT_CLUSTER_PATIENCE", 120)


def waiting(what: Callable[[], str]) -> AbstractContextManager[None]:
    """Whoever is less patient hears sooner."""
    return progress.waiting(what, min(max(patience() / 4, 1), progress.QUIET_SECONDS))


_received: dict[str, tuple[str, Any]] = {}


def received(key: str, fetch: Callable[[], bytes | memoryview], role: str = "task") -> Any:
    """What the driver sent under that key. A worker keeps the last of each role, so it gets a model only once."""
    if role not in _received or _received[role][0] != key:
        _received.pop(role, None)
        _received[role] = key, pickle.loads(fetch())
    return _received[role][1]


def attempt(task: Callable[..., Any], *arguments: object) -> Any:
    """Our own errors come back as values: a cluster would retry them, and bury the message in a stack trace.

    A store's failure is worth retrying, since it may be that only this worker was cut off.
    """
    try:
        with threadpool_limits(1):
            return task(*arguments)
    except StorageError:
        raise
    except DistcatError as error:
        return error


def outcome(result: Any) -> Any:
    if isinstance(result, DistcatError):
        raise result
    return result


def check_listening(what: str, addresses: str) -> None:
    """Both clients retry for minutes where nothing listens. One of several `host:port` addresses must answer."""
    for address in addresses.split(","):
        host, _, port = address.rpartition(":")
        if not host or "/" in host or not port.isdigit() or int(port) > 65535:
            raise UserError(f"{what} needs an address of the form HOST:PORT, not {address!r}")
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except OSError as error:
            reason = error.strerror or "no answer"
        else:
            return
    raise DistcatError(f"cannot reach {what} at {addresses}: {reason}")


def worker_check(shared: Location) -> Callable[[object], str | None]:
    """A task that says what is wrong with a worker. It is sent by value, so it runs where distcat is missing."""
    wanted, url = version("distcat"), shared.url

    def check(_: object) -> str | None:
        try:
            from importlib.metadata import version

            from distcat.store.location import Location

            if version("distcat") != wanted:
                return f"have distcat {version('distcat')}, but the driver has {wanted}"
            is_seen = Location(url).children()
        except ImportError as error:
            return f"cannot import distcat ({error}); install it on every node"
        except Exception as error:
            is_passing = type(error).__name__ == "StorageError"
            return f"{_CUT_OFF if is_passing else 'cannot use the output folder'}: {error}"
        return None if is_seen else f"cannot see {url}; use an object store or a disk that all nodes share"

    return check


def raise_first(workers: str, problems: Iterable[str | None]) -> None:
    """Of those that `worker_check` found. All but a store's failure need a person."""
    if problem := next(filter(None, problems), None):
        raise (StorageError if problem.startswith(_CUT_OFF) else UserError)(f"{workers} {problem}")
