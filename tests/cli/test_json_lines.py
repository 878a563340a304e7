import json
import os
import subprocess
import sys
from datetime import datetime

import pytest

from distcat.cli.json_lines import is_wanted
from tests.toy import toy_text

BROKEN = """
import logging, signal, sys, warnings, distcat
from distcat.cli.main import main

def versions(run):
    warnings.warn("from a library")
    logging.getLogger("other").warning("two\\nlines")
    signal.raise_signal(signal.SIGTERM) if run == "stop" else 1 / 0

distcat.versions = versions
main(["versions", sys.argv[1], "--log-format=json"])
"""


def lines(done):
    records = list(map(json.loads, done.stderr.splitlines()))
    assert all(datetime.fromisoformat(record["time"]).tzinfo and record["message"] for record in records)
    assert (records[-1]["event"], records[-1]["status"]) == ("end", done.returncode)
    return records


def test_a_run_logs_its_progress_warnings_and_summary(distcat, tmp_path):
    (corpus := tmp_path / "é.jsonl").write_text(
        "".join(json.dumps({"text": line}) + "\n" for line in toy_text(60).splitlines()) + "{\n"
    )
    arguments = "induce", corpus, "--out", tmp_path / "run", "--classes", 6, "--config", "fast", "--skip-bad-rows"
    done = distcat(*arguments, env=os.environ | {"DISTCAT_LOG_FORMAT": "json"})
    last = {record["event"]: record for record in lines(done)}
    assert last.keys() == {"notice", "warning", "progress", "summary", "end"}
    assert {record["level"] for record in lines(done) if record["event"] == "warning"} == {"warning"}
    assert last["progress"]["done"] > 0 and last["progress"]["step"] in last["progress"]["message"]
    assert (last["summary"]["outcome"], last["summary"]["version"]) == ("published", 1)
    assert next((tmp_path / "run/runs").iterdir()).samefile(last["summary"]["file"])
    assert done.stdout.startswith("category")
    said = lines(distcat("--log-format", "json", "name", tmp_path / "run", 0, "zero"))
    assert [record["message"] for record in said] == ["Category 0 is called zero.", "done"]


@pytest.mark.parametrize(("arguments", "named"), [(["versions", "nowhere"], "nowhere"), (["tag", "--nope"], "--nope")])
def test_a_mistake_is_the_last_line(distcat, arguments, named):
    (record,) = lines(distcat(*arguments, "--log-format", "json", status=2))
    assert record["level"] == "error" and named in record["message"]


@pytest.mark.parametrize(("how", "status", "message"), [("stop", 143, "terminated"), ("crash", 1, "ZeroDivisionError")])
def test_so_is_a_signal_or_a_crash(how, status, message):
    *others, end = lines(subprocess.run([sys.executable, "-c", BROKEN, how], capture_output=True, text=True))
    assert [record["logger"] for record in others] == ["py.warnings", "other"]
    assert end["status"] == status and end["message"].startswith(message)
    assert ("traceback" in end) == (how == "crash")


def test_the_option_overrides_the_variable(monkeypatch, distcat):
    monkeypatch.setenv("DISTCAT_LOG_FORMAT", "json")
    assert not is_wanted(["tag", "--log-format", "text"]) and is_wanted(["lookup", "--", "--log-format=text"])
    assert "xml" in distcat("versions", "run", "--log-format", "xml", status=2).stderr
