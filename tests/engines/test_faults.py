import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from distcat.store.run import Run
from tests.conftest import ROOT
from tests.engines.corpus import OPTIONS, lexicon, write_corpus
from tests.servers import BIN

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


TERMINATED_WHILE_WAITING = """
import os, signal, sys, time
from distcat import Execution
from distcat.engines.execution import open_engines
from distcat.store.location import Location

signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
with open_engines(Execution(ray=sys.argv[1]), Location.of(sys.argv[2])) as engines:
    list(engines.tables.engine.map(lambda pid: os.kill(pid, signal.SIGTERM) or time.sleep(600), [os.getpid()]))
"""


@pytest.mark.cluster
def test_ray_leaves_the_drivers_way_of_terminating(corpus, ray_address):
    command = [sys.executable, "-c", TERMINATED_WHILE_WAITING, ray_address, corpus]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    assert done.returncode == 143, done.stderr
    assert "SIGTERM" not in done.stderr


@pytest.mark.cluster
def test_the_nightly_script_passes_on_the_ray_jobs_log_format_and_status(ray_cluster, corpus, tmp_path):
    (tmp_path / "spark-submit").symlink_to(shutil.which("true"))  # test_hosts.py submits that half
    environment = os.environ | {"PATH": f"{tmp_path}:{BIN}:{os.environ['PATH']}", "DISTCAT_LOG_FORMAT": "json"}
    environment |= {"CORPUS": str(corpus), "RUN": str(tmp_path / "run"), "SPARK_MASTER": "local"}
    environment |= {"RAY_DASHBOARD": ray_cluster[1]}
    command = [ROOT / "jobs/nightly.sh", "--classes", "many"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=120)
    assert done.returncode == 2, done.stdout + done.stderr
    assert '"event": "end", "message": "Invalid value for \'--classes\'' in done.stdout


@pytest.mark.cluster
def test_a_killed_driver_resumes_on_connect_ray_and_s3(distcat, expected, connect_url, ray_address, bucket):
    run = f"{bucket}/run"
    arguments = ["induce", write_corpus(f"{bucket}/corpus"), "--out", run, "--spark", connect_url, "--ray", ray_address]
    check_resumes_after_each_kill(distcat, run, [*arguments, *OPTIONS], ["training"])
    assert lexicon(run) == expected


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
