"""Sending work to Ray, and waiting for it no longer than is reasonable."""

import pickle
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import GetTimeoutError

from distcat.engines.remote import outcome, patience
from distcat.errors import DistcatError


def pack(value: object) -> bytes:
    """Ray would deliver bare arrays read-only, and every kernel would be compiled a second time for those."""
    return cloudpickle.dumps(value)


def unpack(content: bytes) -> Any:
    return outcome(pickle.loads(content))


def fetch(reference: ray.ObjectRef) -> Any:
    """Ray waits for ever for a worker. A task may take long, but a cluster may not stay without any CPUs."""
    last_able = time.monotonic()
    while True:
        try:
            return ray.get(reference, timeout=min(5, patience()) + 0.1)
        except GetTimeoutError:
            if ray.cluster_resources().get("CPU"):
                last_able = time.monotonic()
            elif time.monotonic() - last_able > patience():
                raise DistcatError(
                    f"the Ray cluster has had no CPUs for {patience():g} s; run again to resume"
                ) from None


def cancel(tasks: Iterable[ray.ObjectRef]) -> None:
    """On a connection that stays open, they would go on taking CPUs and writing files after their job has ended."""
    with suppress(Exception):  # a lost cluster must not hide the first error
        tasks = list(tasks)
        unfinished = ray.wait(tasks, num_returns=len(tasks), timeout=0, fetch_local=False)[1] if tasks else []
        for task in unfinished:
            ray.cancel(task, force=True)  # an interrupt would not reach a kernel, and could leave half an import
        if unfinished:
            ray.wait(unfinished, num_returns=len(unfinished), timeout=10, fetch_local=False)


def last_line(error: Exception) -> str:
    """Ray's errors hold the worker's whole stack trace."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1][:500]
