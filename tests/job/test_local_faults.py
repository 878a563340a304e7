"""What one machine can do to a command: a full disk, an interrupt, a changing input, a narrow locale."""

import logging
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pyarrow.parquet as pq
import pytest

from distcat import DistcatError, Lexicon, UserError, induce, load, tag_corpus
from distcat.cli.main import main
from distcat.progress import logger
from tests.toy import CLASSES, toy_text


@pytest.fixture
def update(tmp_path):
    """Adds text to a published run. At the end of the test, version 1 must be whole and a rerun must finish."""
    corpus, run = tmp_path / "corpus.txt", tmp_path / "run"
    corpus.write_text(toy_text(300))
    tags = induce(corpus, run, classes=CLASSES).tag(["the", "dog"])
    lexicon = (run / "lexicon.parquet").read_bytes()
    corpus.write_text(toy_text(600))
    yield lambda: induce(corpus, run, classes=CLASSES)
    assert (load(run).version.number, load(run).tag(["the", "dog"])) == (1, tags)
    assert (run / "lexicon.parquet").read_bytes() == lexicon
    assert induce(corpus, run, classes=CLASSES).version.number == 2


@pytest.fixture
def at_notice(monkeypatch, caplog):
    """Does something, once, when the job gives a notice that starts so."""

    def arrange(start, action):
        actions = [action]
        caplog.set_level(logging.INFO, "distcat")
        monkeypatch.setattr(
            logger, "filters", [lambda r: r.getMessage().startswith(start) and actions and actions.pop()()]
        )

    return arrange


@contextmanager
def a_full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, before[1]))
    try:
        with pytest.raises(DistcatError, match="File too large"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk(update):
    with a_full_disk():
        update()


def test_a_full_disk_leaves_the_last_export_and_tagged_table(toy_run, tmp_path):
    corpus, table, export = tmp_path / "a.txt", tmp_path / "tagged", tmp_path / "a.tsv"
    export.write_text("the last one")
    with a_full_disk():
        Lexicon(toy_run).export("tsv", export)
    assert export.read_text() == "the last one"
    corpus.write_text(toy_text(10))
    tag_corpus(tagger := load(toy_run), [corpus], table)
    corpus.write_text(toy_text(600))
    with a_full_disk():
        tag_corpus(tagger, [corpus], table)
    assert len(pq.read_table(table)) == 10
    tag_corpus(tagger, [corpus], table)
    assert len(pq.read_table(table)) == 600


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_in_the_middle_of_work(update, at_notice, tmp_path, monkeypatch, number, status):
    monkeypatch.setattr("distcat.cli.console.show_notices", lambda: None)
    at_notice("Training", lambda: signal.raise_signal(number))
    handlers = {signal.SIGINT: signal.signal(signal.SIGINT, signal.default_int_handler)}
    handlers[signal.SIGTERM] = signal.getsignal(signal.SIGTERM)
    try:
        with pytest.raises(SystemExit) as stopped:
            main(["induce", str(tmp_path / "corpus.txt"), "--out", str(tmp_path / "run"), "--classes", str(CLASSES)])
    finally:
        for caught, handler in handlers.items():
            signal.signal(caught, handler)
    assert stopped.value.code == status


def test_an_input_that_changes_during_the_run(update, at_notice, tmp_path):
    at_notice("Tokenizer", lambda: (tmp_path / "corpus.txt").write_text(toy_text(500)))
    with pytest.raises(UserError, match="changed while it was being read"):
        update()


def test_a_read_only_folder(update, tmp_path):
    is_root = os.geteuid() == 0
    if is_root and not shutil.which("setpriv"):
        pytest.skip("root may write to any folder, unless setpriv takes that right away")
    command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * is_root
    command += [sys.executable, "-m", "distcat", "induce", "corpus.txt", "--out", "run", "--classes", str(CLASSES)]
    folders = [path for path in tmp_path.rglob("*") if path.is_dir()]
    for folder in folders:
        folder.chmod(0o555)
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    for folder in folders:
        folder.chmod(0o755)
    assert done.returncode == 1
    assert re.fullmatch(r"distcat: .*/run/.*: Permission denied\n", done.stderr)


def test_results_are_utf8_in_any_locale(distcat, toy_run):
    assert "中文" in distcat("lookup", toy_run, "中文", env=os.environ | {"PYTHONIOENCODING": "latin-1"}).stdout
