import json
import os
import signal
import subprocess
import sys
from subprocess import PIPE, STDOUT

import pytest

from distcat.store.run import Run
from tests.engines.corpus import OPTIONS, lexicon, write_corpus
from tests.servers import BIN, ROOT, SPARK_ON_LOOPBACK, free_ports, spark_daemon

MOMENTS = {
    "counting": r"/counts/\w+/_done",
    "staging": r"_stage-2",
    "clustering": r"/clusters/",
    "training": r"round-000001",
    "writing the version": r"/versions/\w+/head",
    "committing": r"/manifests/",
    "copying the lexicon": r"/run/lexicon.parquet",
}


def faulty(fault, detail, *arguments, status=0):
    command = [sys.executable, "-m", "tests.engines.faulty_driver", fault, *map(str, (detail, *arguments))]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)
    assert done.returncode == status, done.stderr
    return done.stderr


def check_resumes_after_each_kill(distcat, run, arguments, moments):
    logs = [faulty("SIGKILL", MOMENTS[moment], *arguments, status=-signal.SIGKILL) for moment in moments]
    logs.append(distcat(*arguments).stderr)
    for once in ("Reading:", "Gathering contexts:", "resuming after round 1"):
        assert sum(once in log for log in logs) == 1, logs
    assert Run(run).numbers() == [1]


def test_a_killed_driver_resumes(distcat, corpus, expected, tmp_path):
    run = tmp_path / "run"
    check_resumes_after_each_kill(distcat, run, ["induce", corpus, "--out", run, *OPTIONS], MOMENTS)
    assert lexicon(run) == expected


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_an_interrupted_run_fails_tidily(corpus, tmp_path, name):
    status = 128 + signal.Signals[name]
    assert "Traceback" not in faulty(
        name, MOMENTS["training"], "induce", corpus, "--out", tmp_path, *OPTIONS, status=status
    )
    assert not Run(tmp_path).numbers()
    assert not list((tmp_path / "running").iterdir())
    assert json.loads(next((tmp_path / "runs").iterdir()).read_text())["outcome"] == "failed"


@pytest.mark.cluster
def test_a_killed_driver_resumes_on_clusters_and_s3(distcat, expected, has_spark, ray_address, bucket):
    run = f"{bucket}/run"
    arguments = ["induce", write_corpus(f"{bucket}/corpus"), "--out", run, "--spark", "local[2]", "--ray", ray_address]
    moments = ["counting", "clustering", "training", "copying the lexicon"]
    check_resumes_after_each_kill(distcat, run, [*arguments, *OPTIONS], moments)
    assert lexicon(run) == expected


@pytest.mark.cluster
def test_a_killed_ray_actor(corpus, expected, ray_address, tmp_path):
    log = faulty(
        "actor", tmp_path / "died", "induce", corpus, "--out", tmp_path / "run", "--ray", ray_address, *OPTIONS
    )
    assert "Lost 1 Ray actor" in log
    assert lexicon(tmp_path / "run") == expected


@pytest.mark.cluster
def test_a_lost_ray_node(corpus, expected, ray_home, tmp_path, monkeypatch):
    # Ray notes its newest cluster in this folder, and would send the shared cluster's jobs to this one.
    monkeypatch.setenv("RAY_TMPDIR", str(ray_home / "own"))
    log = faulty("node", "-", "induce", corpus, "--out", tmp_path, *OPTIONS)
    assert "Lost 1 Ray actor" in log
    assert lexicon(tmp_path) == expected


@pytest.fixture(scope="module")
def spark_master(has_spark, s3_server, tmp_path_factory):
    """A standalone master, and two workers in processes of their own."""
    port, *worker_ports = free_ports(3)
    url = f"spark://127.0.0.1:{port}"
    workers = (
        spark_daemon("Worker", p, "-c", 1, "-m", "1g", "-d", tmp_path_factory.mktemp("worker"), url)
        for p in worker_ports
    )
    with spark_daemon("Master", port), next(workers), next(workers):
        yield url


@pytest.mark.cluster
def test_the_job_files_hand_over_through_the_bucket(expected, spark_master, ray_cluster, bucket):
    run = f"{bucket}/run"
    arguments = ["induce", write_corpus(f"{bucket}/corpus"), "--out", run, *OPTIONS]
    settings = [part for setting in SPARK_ON_LOOPBACK.items() for part in ("--conf", "=".join(setting))]
    on_spark = [BIN / "spark-submit", "--master", spark_master, *settings, ROOT / "jobs/spark_job.py"]
    on_ray = [BIN / "ray", "job", "submit", "--address", ray_cluster[1], "--working-dir", ROOT / "jobs", "--"]
    first, second = (
        subprocess.run([*command, *arguments], stdout=PIPE, stderr=STDOUT, text=True, check=False, timeout=600)
        for command in (on_spark, [*on_ray, sys.executable, "ray_job.py"])
    )
    assert first.returncode == 0, first.stdout
    assert "Stopped after vectors" in first.stdout
    assert second.returncode == 0, second.stdout
    assert "Counting" not in second.stdout
    assert lexicon(run) == expected


@pytest.mark.cluster
def test_a_killed_spark_executor(corpus, expected, spark_master, tmp_path, monkeypatch):
    (tmp_path / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in SPARK_ON_LOOPBACK.items()))
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    faulty(
        "executor", tmp_path / "died", "induce", corpus, "--out", tmp_path / "run", "--spark", spark_master, *OPTIONS
    )
    assert (tmp_path / "died").exists()
    assert lexicon(tmp_path / "run") == expected


@pytest.mark.cluster
def test_many_actors_are_summed_in_a_tree(corpus, expected, ray_home, tmp_path, monkeypatch):
    (ray_home / ".ray").mkdir(exist_ok=True)
    (token := ray_home / ".ray/auth_token").write_text(os.environ["RAY_AUTH_TOKEN"])
    monkeypatch.delenv("RAY_AUTH_TOKEN")  # as for someone whose token is in Ray's usual file
    script = "from distcat.engines.ray import actors; actors.FAN_IN = 2; from distcat.cli.main import main; main()"
    arguments = ["induce", corpus, "--out", tmp_path, "--ray", "local", "--workers", "3", *OPTIONS]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, timeout=600)
    token.unlink()
    assert lexicon(tmp_path) == expected
