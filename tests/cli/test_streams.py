"""Standard streams that are closed or full."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from distcat import load
from tests.conftest import ROOT
from tests.toy import CLASSES

STORED = ROOT / "tests/stored"
RUN = STORED / "categories"
FULL = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def redirected(redirection, *arguments, unbuffered="", **options):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-m", "distcat", *arguments]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    return subprocess.run(command, input="the dog\n", capture_output=True, text=True, env=environment, **options)


@pytest.mark.parametrize(
    "arguments", [("tag", RUN), ("induce", "-", "--out", "run"), ("align", "-", "--model", STORED / "alignment")]
)
def test_closed_input(arguments, tmp_path):
    done = redirected("<&-", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "distcat: standard input is closed; name a file to read\n")


@pytest.mark.parametrize("arguments", [("--help",), ("versions", RUN), ("versions", RUN, "--json"), ("export", RUN)])
@pytest.mark.parametrize(
    ("redirection", "reason"),
    [(">&-", "it is closed"), pytest.param(">/dev/full", "No space left on device", marks=FULL)],
)
def test_output_that_cannot_be_written(arguments, redirection, reason):
    done = redirected(redirection, *arguments)
    assert (done.returncode, done.stderr) == (1, f"distcat: standard output cannot be written: {reason}\n")


def test_output_that_fits_only_in_part(tmp_path):
    size = len(redirected("", "export", RUN).stdout) - 1

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = redirected(">out", "export", RUN, unbuffered="1", cwd=tmp_path, preexec_fn=limit)
    assert (done.returncode, done.stderr) == (1, "distcat: standard output cannot be written: File too large\n")


def test_a_command_that_needs_no_stream_works_without_any(tmp_path):
    assert redirected("<&- >&- 2>&-", "export", RUN, "--out", tmp_path / "a.tsv").returncode == 0
    assert (tmp_path / "a.tsv").read_text() == redirected("", "export", RUN).stdout


@pytest.mark.parametrize("redirection", ["2>&-", pytest.param("2>/dev/full", marks=FULL)])
def test_lost_notices_change_neither_results_nor_status(redirection, toy_run, tmp_path):
    done = redirected(redirection, "induce", toy_run.parent / "toy.txt", "--out", tmp_path, "--classes", str(CLASSES))
    assert (done.returncode, len(done.stdout.splitlines()), load(tmp_path).classes) == (0, CLASSES + 1, CLASSES)
    for mistake in (("versions", tmp_path / "none"), ("--no-such-option",)):
        done = redirected(redirection, *mistake)
        assert (done.returncode, done.stdout) == (2, "")
