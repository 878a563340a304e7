"""Real Spark, Ray, S3 and Azurite for tests marked `cluster`: on loopback, with no telemetry or metadata look-ups."""

import base64
import hmac
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager, suppress
from email.utils import formatdate
from http.client import HTTPConnection
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parent.parent

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # short-lived JVMs never repay their optimiser
    PYSPARK_PYTHON=sys.executable,
    PYSPARK_DRIVER_PYTHON=sys.executable,
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="disabled://",
    SPARK_LOCAL_HOSTNAME="localhost",
    SPARK_LOCAL_IP="127.0.0.1",
    PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}",
    PYTHONPATH=str(ROOT),  # workers import the tests' own tasks
)
SPARK_ON_LOOPBACK = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}


def require(is_present, what):
    if not is_present:
        (pytest.fail if os.environ.get("DISTCAT_REQUIRE_SERVERS") else pytest.skip)(f"needs {what}")


def free_ports(count, spare=0):
    """Ports that are free now, as is each plus `spare`."""
    ports = []
    for port in range(20000 + os.getpid() % 100 * 20, 22700):
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port)),
            socket.create_server(("127.0.0.1", port + spare if spare else 0)),
        ):
            if port not in _given:
                _given.add(port)
                ports.append(port)
        if len(ports) == count:
            return ports
    raise OSError("no free ports")


_given = set()


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def server(command, port=None, **options):
    """A process group of our own, which ends with the block."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **quiet | options)
    try:
        if port:
            wait_until(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None, f"{command[0]} did not start"
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(1 if command[0] == "weed" else 20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def seaweed(folder, ports):
    require(shutil.which("weed"), "SeaweedFS's weed on the PATH")
    s3, master, volume, filer = ports
    options = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=64"
    options += f" -volume.max=200 -volume.preStopSeconds=0 -s3 -s3.port={s3} -s3.port.iceberg=0"
    options += f" -master.port={master} -volume.port={volume} -filer.port={filer}"
    with server(
        ["weed", "server", f"-dir={folder}", *options.split()], s3, env=os.environ | s3_environment(s3), cwd=folder
    ) as process:
        yield process


def s3_environment(port):
    keys = {"AWS_ACCESS_KEY_ID": "test-key", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_REGION": "us-east-1"}
    return keys | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}


def s3_files(port):
    from pyarrow.fs import S3FileSystem

    return S3FileSystem(
        access_key="test-key",
        secret_key="test-secret",
        region="us-east-1",
        endpoint_override=f"http://127.0.0.1:{port}",
        allow_bucket_creation=True,
    )


def make_bucket(port, name="distcat"):
    store = s3_files(port)

    def is_made():
        with suppress(OSError):
            store.create_dir(name)
            with store.open_output_stream(f"{name}/ready") as file:
                file.write(b"x" * 10000)
            return True

    wait_until(is_made)


@pytest.fixture(scope="session")
def s3_port():
    """Set before Spark or Ray start, so that their workers inherit it, whether or not a test needs the server."""
    ports = free_ports(4, spare=10000)  # SeaweedFS takes each port plus 10000 too
    with pytest.MonkeyPatch.context() as patch:
        for name, value in s3_environment(ports[0]).items():
            patch.setenv(name, value)
        yield ports


@pytest.fixture(scope="session")
def s3_server(s3_port, tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3"), s3_port):
        make_bucket(s3_port[0])
        yield


@pytest.fixture
def bucket(s3_server):
    """An empty s3:// folder."""
    return f"s3://distcat/{uuid.uuid4().hex}"


def make_container(port, account, key):
    """obstore makes no containers, so this signs the one request itself."""
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
    signed = "PUT" + "\n" * 12 + "".join(f"{name}:{value}\n" for name, value in headers.items())
    signed += f"/{account}/{account}/distcat\nrestype:container"
    signature = base64.b64encode(hmac.digest(base64.b64decode(key), signed.encode(), "sha256")).decode()
    headers["Authorization"] = f"SharedKey {account}:{signature}"
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("PUT", f"/{account}/distcat?restype=container", headers=headers)
        assert connection.getresponse().status == 201


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    """Azure's emulator, with the container az://distcat."""
    require(shutil.which("azurite-blob"), "Azurite's azurite-blob on the PATH")
    (port,), account, key = free_ports(1), "tests", base64.b64encode(b"test-secret!").decode()
    options = f"--blobHost 127.0.0.1 --blobPort {port} --disableTelemetry --skipApiVersionCheck --inMemoryPersistence"
    environment, folder = os.environ | {"AZURITE_ACCOUNTS": f"{account}:{key}"}, tmp_path_factory.mktemp("azurite")
    with (
        server(["azurite-blob", "--silent", *options.split()], port, env=environment, cwd=folder),
        pytest.MonkeyPatch.context() as patch,
    ):
        make_container(port, account, key)
        patch.setenv("AZURE_STORAGE_ACCOUNT_NAME", account)
        patch.setenv("AZURE_STORAGE_ACCOUNT_KEY", key)
        patch.setenv("AZURE_STORAGE_ENDPOINT", f"http://127.0.0.1:{port}/{account}")
        yield


@pytest.fixture(scope="session")
def has_spark(s3_port):
    require(find_spec("pyspark") and shutil.which("java"), "the spark extra and Java")


@pytest.fixture(scope="session")
def connect_port(has_spark):
    """None where pyspark comes without the Connect server, as 3.5 does."""
    jars = Path(find_spec("pyspark").origin).with_name("jars")
    return free_ports(1)[0] if any(jars.glob("spark-connect_*")) else None


@pytest.fixture(scope="session")
def spark(connect_port):
    """A classic session, which tries each task twice. Its JVM is also the Connect server."""
    from pyspark.sql import SparkSession

    settings = SPARK_ON_LOOPBACK | {"spark.log.level": "ERROR", "spark.sql.shuffle.partitions": 2}
    if connect_port:
        settings["spark.plugins"] = "org.apache.spark.sql.connect.SparkConnectPlugin"
        settings |= {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": connect_port}
    with SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate() as session:
        yield session


@pytest.fixture(scope="session")
def connect_url(spark, connect_port):
    require(connect_port, "Spark 4, for its Connect server")
    return f"sc://127.0.0.1:{connect_port}"


@pytest.fixture(scope="session")
def connect(connect_url):
    """A Spark Connect session, which has no SparkContext, RDDs or broadcasts."""
    from pyspark.sql.connect.session import SparkSession

    yield (session := SparkSession(connect_url))
    session.stop()


@pytest.fixture(scope="session")
def ray_home(s3_port):
    """Without this file at home, Ray asks cloud metadata services. The path is short, since it will hold sockets."""
    require(find_spec("ray"), "the ray extra")
    with (
        TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as home,
        pytest.MonkeyPatch.context() as patch,
    ):
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        patch.setenv("RAY_AUTH_TOKEN", uuid.uuid4().hex)
        yield Path(home)


def spark_daemon(role, port, *options):
    import pyspark

    command = [Path(pyspark.__file__).parent / "bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}"]
    return server([*command, "--host", "127.0.0.1", "--port", port, "--webui-port", 0, *options], port)


def ray_head(port, *options, **more):
    common = "--head --block --node-ip-address=127.0.0.1 --dashboard-host=127.0.0.1 --disable-usage-stats"
    common += f" --port={port} --object-store-memory=300000000 --min-worker-port=0 --max-worker-port=0"
    common += f" --dashboard-agent-listen-port={free_ports(1)[0]}"
    return server([BIN / "ray", "start", *common.split(), *options], port, **more)


@pytest.fixture(scope="session")
def ray_cluster(ray_home):
    """Its address, its dashboard's, and the one for drivers outside it."""
    port, dashboard, client = free_ports(3)
    with ray_head(port, "--num-cpus=2", f"--dashboard-port={dashboard}", f"--ray-client-server-port={client}"):
        wait_until(lambda: is_listening(dashboard) and is_listening(client))
        yield f"127.0.0.1:{port}", f"http://127.0.0.1:{dashboard}", f"ray://127.0.0.1:{client}"


@pytest.fixture(scope="session")
def ray_address(ray_cluster):
    return ray_cluster[0]
