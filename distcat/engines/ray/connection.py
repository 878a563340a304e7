"""Joining a Ray cluster, or starting one on this machine."""

import logging
import os
import secrets
import signal
import site
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType

from distcat.engines.base import TrainingEngine
from distcat.engines.remote import check_listening, patience, raise_first, waiting, worker_check
from distcat.errors import DistcatError, UserError
from distcat.store.location import Location

_PROCESS_TOKEN = secrets.token_hex(32)  # Ray keeps the first token that a process gives it

_CLIENT_ATTEMPTS = 3  # for ray://, the cluster starts a server for each driver, and now and then fails to


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


def _quiet_home(stack: ExitStack) -> dict[str, str]:
    """Even with usage statistics off, a starting Ray asks cloud metadata services unless it finds this file at home."""
    home = Path(stack.enter_context(TemporaryDirectory(prefix="distcat-")))
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    (home / ".cache").symlink_to(Path.home() / ".cache")  # the compiled kernels of a read-only install
    return {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase(), "RAY_USAGE_STATS_ENABLED": "0"} | _token()


def _token() -> dict[str, str]:
    """The user's own, which Ray would not find from another home, or else this process's."""
    if os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}:
        return {}
    file = Path.home() / ".ray/auth_token"
    return {"RAY_AUTH_TOKEN_PATH": str(file)} if file.exists() else {"RAY_AUTH_TOKEN": _PROCESS_TOKEN}


def _keep_on_sigterm(handler: Callable[[int, FrameType | None], object], stack: ExitStack) -> None:
    """Ray puts in a handler of its own, which prints a native stack trace and exits with status 15."""

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except SystemExit as leaving:
            stack.callback(sys.exit, leaving.code)  # a wait of Ray's turns every status into 1
            raise

    signal.signal(signal.SIGTERM, handle)
    stack.callback(signal.signal, signal.SIGTERM, handler)


def _join(address: str, workers: int | None, stack: ExitStack) -> None:
    if address.startswith(("http://", "https://")):
        raise UserError("--ray takes the head's HOST:6379 or ray://HOST:10001; a dashboard's URL is for ray job submit")
    on_sigterm = signal.getsignal(signal.SIGTERM)
    # Under `uv run`, Ray would upload the working folder and build a second environment.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    loopback_only = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    # Where something else answers, such as the dashboard, Ray's own 20 slow attempts take many minutes.
    few_attempts = {"RAY_NUM_REDIS_GET_RETRIES": os.environ.get("RAY_NUM_REDIS_GET_RETRIES", "2")}
    with _environment(**loopback_only if address == "local" else few_attempts):
        import ray

        if ray.is_initialized():
            return
        options = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            if address == "local":
                with _environment(**_quiet_home(stack)):
                    ray.init("local", num_cpus=workers, include_dashboard=False, **options)
            else:
                if address != "auto":
                    check_listening("Ray", address.removeprefix("ray://"))
                for attempts_left in reversed(range(_CLIENT_ATTEMPTS)):
                    try:
                        ray.init(address, **options)
                        break
                    except ConnectionAbortedError:
                        ray.shutdown()
                        if not attempts_left:
                            raise
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            is_mistake = isinstance(error, ValueError) or type(error).__name__ == "AuthenticationError"
            kind = UserError if is_mistake else DistcatError
            raise kind(f"cannot join Ray at {address}: {str(error).strip().splitlines()[0]}") from None
    if callable(on_sigterm) and threading.current_thread() is threading.main_thread():
        _keep_on_sigterm(on_sigterm, stack)
    stack.callback(ray.shutdown)


@contextmanager
def connect(address: str, shared: Location, workers: int | None, memory_bytes: int) -> Iterator[TrainingEngine]:
    """A connection that was open before is left open."""
    with ExitStack() as stack:
        with waiting(lambda: "Ray to start"):
            _join(address, workers, stack)
        import ray

        from distcat.engines.ray.engine import RayEngine
        from distcat.engines.ray.transport import cancel, last_line

        check = ray.remote(scheduling_strategy="SPREAD")(worker_check(shared))
        checks = [check.remote(node) for node in range(len(ray.nodes()))]
        stack.callback(cancel, checks)
        with waiting(lambda: "Ray's first worker"):
            if not ray.wait(checks, timeout=patience())[0]:
                raise DistcatError(f"Ray ran no task in {patience():g} s: check that the cluster has a free CPU")
        try:
            problems = ray.get(ray.wait(checks, num_returns=len(checks), timeout=10)[0])
        except ray.exceptions.RayError as error:
            raise DistcatError(f"Ray's workers could not run a task: {last_line(error)}") from None
        raise_first("Ray's workers", problems)
        yield stack.enter_context(closing(RayEngine(workers, memory_bytes)))
