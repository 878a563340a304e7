"""What the cluster engines share: how tasks and their errors travel, and the checks made before any work."""

import pickle
import socket
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from distcat.engines.base import Item
from distcat.environment import seconds_in
from distcat.errors import DistcatError, UserError
from distcat.store.location import Location


def patience() -> float:
    """How many seconds to wait for a cluster that has no workers to give."""
    return seconds_in("DISTCAT_CLUSTER_PATIENCE", 120)


_received: dict[str, Any] = {}


def received(key: str, fetch: Callable[[], bytes]) -> Any:
    """What the driver sent under that key. A worker keeps the last, so it gets a model once and not for each task."""
    if (value := _received.get(key)) is None:
        _received.clear()
        value = _received[key] = pickle.loads(fetch())
    return value


def attempt(task: Callable[..., Any], *arguments: object) -> Any:
    """Our own errors come back as values: a cluster would retry them, and bury the message in a stack trace."""
    try:
        with threadpool_limits(1):
            return task(*arguments)
    except DistcatError as error:
        return error


def attempt_split(split: Callable[[Item], Sequence[object]], item: Item, partitions: int) -> Sequence[Any]:
    """Every partition gets a failed split's error, so that no merge writes a sum with a piece missing."""
    pieces = attempt(split, item)
    return [pieces] * partitions if isinstance(pieces, DistcatError) else pieces


def outcome(result: Any) -> Any:
    if isinstance(result, DistcatError):
        raise result
    return result


def check_listening(what: str, addresses: str) -> None:
    """Both clients retry for minutes where nothing listens. One of several `host:port` addresses must answer."""
    for address in addresses.split(","):
        host, _, port = address.rpartition(":")
        if not host or not port.isdigit() or int(port) > 65535:
            raise UserError(f"{what} needs an address with a host and a port, not {address!r}")
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except OSError as error:
            reason = error.strerror or "no answer"
        else:
            return
    raise UserError(f"cannot reach {what} at {addresses}: {reason}")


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
            return f"cannot use the output folder: {error}"
        return None if is_seen else f"cannot see {url}; use an object store or a disk that all nodes share"

    return check
