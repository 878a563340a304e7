"""A driver, three workers and a slow S3 server on separate hosts, which run the manual's commands from the wheel."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from distcat.store.run import Run
from tests.engines import network
from tests.servers import BIN, ROOT, wait_until

WORKERS = ("worker1", "worker2", "worker3")
_WEED = """weed server -dir=/tmp -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none
    -master.volumeSizeLimitMB=256 -volume.max=200 -s3 -s3.port=8333 -s3.port.iceberg=0"""
_RAY = "ray start --block --node-ip-address=$ADDRESS --object-store-memory=500000000 --disable-usage-stats"
_DAEMONS = {  # the driver's, the port that it opens last, a worker's, and what that prints on joining
    "spark": (
        "spark-class org.apache.spark.deploy.master.Master --host driver",
        7077,
        "spark-class org.apache.spark.deploy.worker.Worker --cores 1 --memory 1g --work-dir /tmp spark://driver:7077",
        "Successfully registered",
    ),
    "ray": (
        f"{_RAY} --head --num-cpus=0 --dashboard-host=$ADDRESS",
        8265,
        f"{_RAY} --address=driver:6379 --num-cpus=1",
        "Ray runtime started",
    ),
}
# What a site would change in conf/spark-defaults.conf: the driver's size, and here a cluster that starts small.
_SPARK_SITE = """
spark.driver.memory 1g
spark.dynamicAllocation.enabled true
spark.dynamicAllocation.shuffleTracking.enabled true
"""
# Ray would find a host's address by looking up the route to a public one, whatever --node-ip-address says.
_SITE_CUSTOMIZE = """
import os, sys

class OwnAddress:
    def find_spec(name, path=None, target=None):
        if name == "ray._private.services":
            from ray._common import network_utils
            network_utils.node_ip_address_from_perspective = lambda address=None: os.environ["ADDRESS"]

sys.meta_path.insert(0, OwnAddress)
"""
_UPLOAD = """
from pyarrow import fs
store = fs.S3FileSystem(endpoint_override="http://store:9000", region="us-east-1", allow_bucket_creation=True)
store.create_dir("bucket")
fs.copy_files("/opt/corpus", "bucket/corpus", destination_filesystem=store)
"""
_MODEL = "from distcat.store.run import Run; print(Run('s3://bucket/{run}').version().manifest.model_dump_json())"


def missing_programs():
    programs = ("java", "weed", "uv", "spark-submit", "ray", "ip", "unshare", "nsenter")
    return ", ".join(name for name in programs if not shutil.which(name))


@dataclass
class Fault:
    """It befalls the first worker to make a request like `request`, once anyone has made one like `after`."""

    request: str
    after: str = ""
    cut_seconds: float = 0  # without, the worker crashes and comes back empty


def in_a_shuffle(step, cut_seconds=0):
    return Fault(rf"PUT .*/work/{step}/", cut_seconds=cut_seconds)


def in_a_sweep(cut_seconds=0):
    return Fault(r"GET .*/block-", r"PUT .*/_sweep-0", cut_seconds)


def in_an_e_step(cut_seconds=0):
    """Actors must hold no shards, so that the store sees each round."""
    return Fault("GET ", r"PUT .*/round-\d+", cut_seconds)


def manual_command(start):
    """As docs/clusters.md gives it."""
    return re.search(rf"^{start} (.*\\\n)*.*", (ROOT / "docs/clusters.md").read_text(), re.MULTILINE)[0]


def _build_image(image):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", image / "dist", ROOT], check=True)
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--link-mode=copy", "--compile-bytecode"]
    subprocess.run(
        [*install, "--python", sys.executable, "--target", image / "site", *image.glob("dist/*.whl")], check=True
    )
    for source in (ROOT / "distcat").rglob("*.py"):  # the checkout's compiled kernels, which numba knows by the dates
        shutil.copystat(source, installed := image / "site" / source.relative_to(ROOT))
        for compiled in source.parent.glob(f"__pycache__/{source.stem}.*.nb?"):
            shutil.copy(compiled, installed.parent / "__pycache__")
    (image / "site/sitecustomize.py").write_text(_SITE_CUSTOMIZE)
    for folder in ("jobs", "conf"):
        shutil.copytree(ROOT / folder, image / folder)
    with (image / "conf/spark-defaults.conf").open("a") as settings:
        settings.write(_SPARK_SITE)


class Testbed:
    __test__ = False

    def __init__(self, stack, scratch, corpus, options, logs):
        self._options, self._logs, self._engine, self._token = options, logs, None, uuid.uuid4().hex
        _build_image(image := scratch / "image")
        local = [sys.executable, image / "site/bin/distcat", "induce", corpus, "--out", scratch / "local", *options]
        subprocess.run(
            local, env=os.environ | {"PYTHONPATH": str(image / "site")}, check=True, stdout=subprocess.DEVNULL
        )
        self.seconds = {}  # of each job, by its engine and run
        self.local_model = Run(scratch / "local").version().manifest.model_dump(mode="json")["files"]

        java, weed = (Path(shutil.which(name)).resolve().parent for name in ("java", "weed"))
        self._path = f"/opt/site/bin:{BIN}:{java}:{weed}:/usr/bin:/bin"
        shutil.copytree(corpus, image / "corpus")
        programs = [sys.prefix, sys.base_prefix, java.parent, weed]
        self.hosts = network.make_hosts(stack, ("store", "driver", *WORKERS), image, programs)
        self._start("store", " ".join(_WEED.split()))
        self._wait_for("store", 8333, "127.0.0.1")
        self.proxy = network.DelayingProxy(stack, self.hosts["store"], 9000, 8333, 0.02)
        self.run("store", f"until python -c {shlex.quote(_UPLOAD)}; do sleep 1; done")
        shutil.rmtree(image / "corpus")
        for name in ("driver", *WORKERS):
            self.run(name, "rm -r corpus")

    def _environment(self, name):
        return {
            "ADDRESS": self.hosts[name].address,
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": "http://store:9000",
            "AWS_REGION": "us-east-1",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "DISTCAT_CLUSTER_PATIENCE": "600",  # a busy machine is slow to start so many processes
            "HOME": "/home",
            "JAVA_TOOL_OPTIONS": os.environ["JAVA_TOOL_OPTIONS"],
            "LANG": "C.UTF-8",
            "PATH": self._path,
            "PYTHONPATH": "/opt/site",
            "PYTHONUNBUFFERED": "1",
            "RAY_AUTH_TOKEN": self._token,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled://",
        }

    def _start(self, name, command):
        command = f"echo {{}} >~/ray_bootstrap_config.yaml; {command}"  # or Ray would look for cloud metadata
        with (self._logs / f"{name}.log").open("a") as log:
            self.hosts[name].start(command, self._environment(name), log)

    def run(self, name, command, seconds=900):
        """What a command prints, which must succeed."""
        with (file := self._logs / f"{name}-command.log").open("w") as log:
            process = self.hosts[name].start(command, self._environment(name), log)
        assert process.wait(seconds) == 0, f"{command}\n{file.read_text()}"
        return file.read_text()

    def _wait_for(self, name, port, address):
        self.run(name, f"until bash -c ': </dev/tcp/{address}/{port}'; do sleep 0.2; done", 180)

    @contextmanager
    def running(self, engine):
        """The hosts are a Spark or a Ray cluster until the block ends."""
        head, port, worker, joined = _DAEMONS[engine]
        self._engine, self._worker = engine, f"while true; do {worker} || sleep 1; done"  # as a service manager would
        self._start("driver", head)
        self._wait_for("driver", port, "driver")
        for name in WORKERS:  # in turn, since Ray gives up on a node that is slow to start
            (log := self._logs / f"{name}.log").unlink(missing_ok=True)
            self._start(name, self._worker)
            wait_until(lambda log=log: joined in log.read_text())
        try:
            yield
        finally:
            for name in ("driver", *WORKERS):
                self.hosts[name].crash()

    def submit(self, faults=(), run="run", options=(), watch=lambda name, request: None):
        """Submit the manual's job, with the faults in turn, and return its log. `watch` sees each request first."""
        names, lock = {host.address: name for name, host in self.hosts.items()}, threading.Lock()
        due, cuts, is_armed = list(faults), [], False

        def strike(address, request):
            nonlocal is_armed
            watch(name := names[address], request)
            with lock:
                is_armed = bool(due) and (is_armed or re.match(due[0].after, request))
                if not (is_armed and name in WORKERS and re.match(due[0].request, request)):
                    return
                fault, host, is_armed = due.pop(0), self.hosts[name], False
                if fault.cut_seconds:
                    host.plug(False)
                    cuts.append(threading.Timer(fault.cut_seconds, host.plug, [True]))
                    cuts[-1].start()
                else:
                    host.crash()
                    self._start(name, self._worker)

        self.proxy.watch = strike
        command = manual_command({"spark": "spark-submit", "ray": "ray job submit"}[self._engine])
        command = command.replace("HOST", "driver").replace("bucket/run", f"bucket/{run}")
        try:
            start = time.perf_counter()
            log = self.run("driver", f"{command} {shlex.join([*self._options, *options])}", 1800)
            (self._logs / f"{run}-on-{self._engine}.log").write_text(log)
            self.seconds[self._engine, run] = time.perf_counter() - start
        finally:
            for cut in cuts:
                cut.join()
        assert not due, f"no worker made a request like {due[0].request}\n{log}"
        return log

    def model(self, run="run"):
        """Each of its files, with its checksum."""
        return json.loads(self.run("driver", f"python -c {shlex.quote(_MODEL.format(run=run))}"))["files"]


@contextmanager
def open_testbed(corpus, options, logs):
    """For a folder of text and options of `induce`. The hosts' logs go in `logs`."""
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        yield Testbed(stack, Path(scratch), corpus, options, logs)
