"""What cannot be reached or used gets one clear line, soon."""

import logging
import os
import re
import signal
import subprocess
import sys
import threading
from importlib import import_module

import pytest

from distcat import DistcatError, Execution, UserError, induce
from distcat.engines.remote import raise_first, worker_check
from distcat.errors import StorageError
from distcat.store.location import Location
from tests.engines.corpus import OPTIONS, SETTINGS, lexicon, write_corpus
from tests.servers import free_ports, make_bucket, s3_environment, seaweed, spark_daemon, wait_until


@pytest.mark.parametrize(("option", "package"), [("--spark", "pyspark"), ("--ray", "ray")])
def test_a_missing_extra(corpus, tmp_path, option, package):
    script = f"import sys; sys.modules['{package}'] = None; from distcat.cli.main import main; main()"
    command = [sys.executable, "-c", script, "induce", corpus, "--out", tmp_path / "run", option, "local"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert f"needs the {option[2:]} extra" in done.stderr
    assert not (tmp_path / "run").exists()


def test_credentials_in_a_url_are_refused_without_being_repeated():
    with pytest.raises(UserError, match="must not hold credentials") as error:
        Location.of("s3://key:hush/hush@bucket/run")
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(("name", "starts"), [("Spark", "_start"), ("Ray", "_join")])
def test_a_slow_start_is_reported(name, starts, tmp_path, monkeypatch, caplog):
    def start(*_):
        wait_until(lambda: f"s for {name} to start." in caplog.text, 10)
        raise UserError("no room")

    pytest.importorskip("pyspark")
    connection, folder = import_module(f"distcat.engines.{name.lower()}.connection"), Location.of(tmp_path)
    monkeypatch.setattr(connection, starts, start)
    monkeypatch.setattr("distcat.engines.spark.connection._running", lambda: None)
    monkeypatch.setattr("distcat.progress.QUIET_SECONDS", 0.01)
    monkeypatch.setattr(logging.getLogger("distcat"), "handlers", [caplog.handler])
    rest = [folder] if name == "Spark" else [1, 0]
    with (
        caplog.at_level(logging.INFO, "distcat"),
        pytest.raises(UserError, match="no room"),
        connection.connect("local", folder, *rest),
    ):
        pass


@pytest.mark.cluster
def test_missing_java(distcat, corpus, has_spark, tmp_path):
    environment = os.environ | {"JAVA_HOME": str(tmp_path / "nothing")}
    assert (
        "needs Java"
        in distcat("induce", corpus, "--out", tmp_path, "--spark", "local", status=2, env=environment).stderr
    )


@pytest.mark.cluster
@pytest.mark.parametrize(("option", "scheme"), [("--spark", "spark://"), ("--ray", "")])
def test_an_unreachable_cluster(distcat, corpus, has_spark, ray_home, tmp_path, option, scheme):
    address = f"{scheme}127.0.0.1:{free_ports(1)[0]}"
    assert "cannot reach" in distcat("induce", corpus, "--out", tmp_path, option, address, status=1, timeout=120).stderr


def test_a_dashboards_url_is_no_address(corpus, tmp_path):
    pytest.importorskip("ray")
    with pytest.raises(UserError, match="is for ray job submit"):
        induce(corpus, tmp_path, execution=Execution(ray="http://127.0.0.1:8265"))


@pytest.mark.parametrize("kind", [StorageError, UserError])
def test_only_a_stores_failure_on_a_worker_is_worth_a_retry(kind, tmp_path, monkeypatch):
    def fail(_):
        raise kind("why")

    monkeypatch.setattr(Location, "children", fail)
    with pytest.raises(kind, match="the output folder: why"):
        raise_first("workers", [None, worker_check(Location.of(tmp_path))(0)])


@pytest.mark.cluster
def test_a_port_that_is_not_rays(distcat, corpus, ray_cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_py_gcs_connect_timeout_s", "1")  # of each attempt
    dashboard = ray_cluster[1].removeprefix("http://")
    done = distcat("induce", corpus, "--out", tmp_path, "--ray", dashboard, status=1, timeout=180)
    assert "cannot join Ray" in done.stderr


@pytest.mark.cluster
def test_a_spark_master_without_workers(distcat, corpus, has_spark, tmp_path):
    (port,) = free_ports(1)
    environment = os.environ | {
        "DISTCAT_CLUSTER_PATIENCE": "2",
        "PYSPARK_SUBMIT_ARGS": "--conf spark.ui.enabled=false pyspark-shell",
    }
    with spark_daemon("Master", port):
        done = distcat(
            "induce", corpus, "--out", tmp_path, "--spark", f"spark://127.0.0.1:{port}", status=1, env=environment
        )
    assert re.search(r"Waiting \d+ s for Spark: 0 of \d tasks done, 0 running", done.stderr)
    assert "Spark ran no task in 2 s" in done.stderr


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("rest", "kind", "message"),
    [("/;token=hush", DistcatError, "cannot reach a Spark Connect"), ("/;hush", UserError, "the form")],
)
def test_a_wrong_connect_url_is_not_repeated(corpus, connect_url, tmp_path, monkeypatch, rest, kind, message):
    monkeypatch.setenv("DISTCAT_CLUSTER_PATIENCE", "0.5")
    with pytest.raises(DistcatError, match=message) as error:
        induce(corpus, tmp_path, execution=Execution(spark=f"sc://127.0.0.1:{free_ports(1)[0]}{rest}"))
    assert error.type is kind
    assert "hush" not in str(error.value)


@pytest.mark.cluster
def test_a_bad_row_keeps_its_line_through_a_cluster(spark, ray_address, tmp_path):
    (tmp_path / "text.txt").write_bytes(b"a b c d e f g\n" * 700 + b"caf\xe9\n")
    for name, execution in (("spark", Execution(spark=spark)), ("ray", Execution(ray=ray_address))):
        with pytest.raises(UserError, match=r"text\.txt, line 701: byte 0xe9"):
            induce(tmp_path / "text.txt", tmp_path / name, settings={"input.shard_bytes": 3000}, execution=execution)


@pytest.mark.cluster
def test_a_wrong_bucket_path_or_key(distcat, corpus, bucket):
    assert "bucket does not exist" in distcat("induce", corpus, "--out", "s3://absent/run", status=2).stderr
    assert "no such file" in distcat("induce", f"{bucket}/absent", "--out", f"{bucket}/run", status=2).stderr
    wrong = distcat(
        "induce", corpus, "--out", bucket, status=2, env=os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}
    )
    assert "access denied" in wrong.stderr
    assert "test-key" not in wrong.stderr
    none = {name: value for name, value in os.environ.items() if "ACCESS_KEY" not in name}
    assert "no credentials" in distcat("induce", corpus, "--out", bucket, status=2, env=none).stderr


@pytest.mark.cluster
def test_s3_going_away_and_coming_back(distcat, expected, tmp_path, monkeypatch):
    from distcat.categories import fit as pipeline

    ports = free_ports(4, spare=10000)
    for name, value in s3_environment(ports[0]).items():
        monkeypatch.setenv(name, value)
    with seaweed(tmp_path, ports) as store:
        make_bucket(ports[0])
        corpus, train = write_corpus("s3://distcat/corpus"), pipeline.train_tagger

        def train_without_the_store(*given):
            patch.setenv("DISTCAT_STORE_PATIENCE", "2")
            store.send_signal(signal.SIGSTOP)
            return train(*given)

        with monkeypatch.context() as patch, pytest.raises(DistcatError, match="cannot reach the store"):
            patch.setattr(pipeline, "train_tagger", train_without_the_store)
            induce(corpus, "s3://distcat/run", settings=SETTINGS)
        threading.Timer(3, store.send_signal, [signal.SIGCONT]).start()  # a short outage is waited out
        done = distcat("induce", corpus, "--out", "s3://distcat/run", *OPTIONS)
        assert "Counting" not in done.stderr
        assert lexicon("s3://distcat/run") == expected
