"""Joining a Ray cluster, or starting one on this machine."""

import logging
import os
import secrets
import site
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from distcat.engines.base import TrainingEngine
from distcat.engines.remote import check_listening, patience, waiting, worker_check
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


def _join(address: str, workers: int | None, stack: ExitStack) -> None:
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
            raise UserError(f"cannot join Ray at {address}: {str(error).strip().splitlines()[0]}") from None
    stack.callback(ray.shutdown)


@contextmanager
def connect(address: str, shared: Location, workers: int | None, memory_bytes: int) -> Iterator[TrainingEngine]:
    """A connection that was open before is left open."""
    with ExitStack() as stack:
        with waiting(lambda: "Ray to start"):
            _join(address, workers, stack)
        import ray

        from distcat.engines.ray.engine import RayEngine
        from distcat.engines.ray.transport import last_line

        check = ray.remote(scheduling_strategy="SPREAD")(worker_check(shared))
        checks = [check.remote(node) for node in range(len(ray.nodes()))]
        with waiting(lambda: "Ray's first worker"):
            if not ray.wait(checks, timeout=patience())[0]:
                raise UserError(f"Ray ran no task in {patience():g} s: check that the cluster has a free CPU")
        try:
            problems = ray.get(ray.wait(checks, num_returns=len(checks), timeout=10)[0])
        except ray.exceptions.RayError as error:
            raise DistcatError(f"Ray's workers could not run a task: {last_line(error)}") from None
        if problem := next(filter(None, problems), None):
            raise UserError(f"Ray's workers {problem}")
        yield stack.enter_context(closing(RayEngine(workers, memory_bytes)))
