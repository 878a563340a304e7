"""Whole runs of `induce` on any engine, with the CPU time of every process that they start. Linux only."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from common import DISTCAT
from generate import write_text

from distcat.store.run import Run
from distcat.store.summaries import read_summaries

ENGINES = {"threads": (), "Spark": ("--spark", "local[2]"), "Ray": ("--ray", "local")}
ON_LOOPBACK = {
    "PYSPARK_PYTHON": sys.executable,
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled://",
    "SPARK_LOCAL_HOSTNAME": "localhost",
    "SPARK_LOCAL_IP": "127.0.0.1",
}


def _ticks_in(session: int) -> Iterator[tuple[str, int]]:
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):
            fields = Path("/proc", name, "stat").read_text().rpartition(")")[2].split()
            if int(fields[3]) == session:
                yield name, int(fields[11]) + int(fields[12])


def measure_all(*command: object) -> dict[str, float]:
    """Spark and Ray do not wait for their workers, so `getrusage` would miss those. This looks five times a second."""
    with TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home, TemporaryFile() as output:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # without it, Ray asks cloud metadata services
        environment = os.environ | ON_LOOPBACK | {"HOME": home, "RAY_TMPDIR": home}
        start, ticks = time.perf_counter(), {}
        options = {"env": environment, "stdout": output, "stderr": output, "start_new_session": True}
        with subprocess.Popen(list(map(str, command)), **options) as process:
            while process.returncode is None:
                ticks.update(_ticks_in(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read().decode())
        return {"cpu": sum(ticks.values()) / os.sysconf("SC_CLK_TCK"), "wall": time.perf_counter() - start}


def induce(corpus: object, out: object, *options: object) -> dict:
    """Its `cpu` and `wall` seconds, and the `counts`, `seconds` and `usage` of its summary."""
    cost = measure_all(*DISTCAT, "induce", corpus, "--out", out, "--workers", 2, *options)
    *_, summary = read_summaries(Run(str(out))).values()
    return cost | summary.model_dump(include={"counts", "seconds", "usage"})


class Generated:
    """Runs on generated text. A text or a result that is already in the folder is used again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def text(self, millions: int, exponent: float = 1.6) -> Path:
        if not (text := self._folder / f"text-{millions}-{exponent}").exists():
            shutil.rmtree(unfinished := self._folder / "unfinished", ignore_errors=True)
            write_text(unfinished, millions * 10**6, exponent=exponent).rename(text)
        return text

    def run(self, millions: int, engine: str = "threads", exponent: float = 1.6) -> dict:
        if not (result := self._folder / f"{millions}-{exponent}-{engine}.json").exists():
            with TemporaryDirectory(dir=self._folder) as out:
                result.write_text(json.dumps(induce(self.text(millions, exponent), out, *ENGINES[engine])))
        return json.loads(result.read_text())


@contextmanager
def generated(parser: argparse.ArgumentParser) -> Iterator[tuple[argparse.Namespace, Generated]]:
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for texts and results, which benchmarks share")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=True)
        Generated(folder).run(1)  # compiles the kernels
        yield given, Generated(folder)
