"""A mistake in a command or its surroundings gets a message."""

import gzip
import json
import subprocess
import sys
from importlib.metadata import version

import pyarrow.parquet as pq
import pytest

from distcat import Execution, UserError, align, evaluate, load
from distcat.engines.remote import patience
from distcat.store.backends import connect
from tests.io.test_columns import STORED
from tests.io.test_readers import as_conllu, as_json, read, saved
from tests.toy import toy_conllu

RUN = STORED / "categories"


def test_the_release_is_printed(distcat):
    assert distcat("--version").stdout == f"distcat {version('distcat')}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("classes", "caf\udce9"), "must be UTF-8"),
        (("tag", RUN, "-", "--out", "caf\udce9"), "must be UTF-8"),
        (("sql", RUN, "select 'infinity'::date"), "::varchar"),
        (("sql", RUN, "select ['-infinity'::timestamp]", "--json"), "::varchar"),
    ],
)
def test_a_message_and_no_traceback(distcat, tmp_path, arguments, message):
    assert message in distcat(*arguments, status=2, input="", cwd=tmp_path).stderr


def test_sql_prints_nanoseconds(distcat):
    time = "2020-01-01 00:00:00.123456789"
    query = f"select timestamp_ns '{time}' a, [a] b"
    assert distcat("sql", RUN, query).stdout == f'a\tb\n{time}\t"[""{time}""]"\n'
    assert json.loads(distcat("sql", RUN, query, "--json").stdout) == [{"a": time, "b": [time]}]


@pytest.mark.parametrize("kind", ["alignment", "segmentation", "dependency"])
def test_only_categories_have_templates_to_trust(kind):
    with pytest.raises(UserError, match="trust_templates=True does not apply"):
        evaluate(STORED / kind, "gold", trust_templates=True)


@pytest.mark.parametrize("value", ["30s", "-1", "nan"])
def test_patience_is_a_number_of_seconds(monkeypatch, value):
    for name in ("DISTCAT_STORE_PATIENCE", "DISTCAT_CLUSTER_PATIENCE"):
        monkeypatch.setenv(name, value)
    for use in (lambda: connect("memory://"), patience, lambda: Execution(ray="local")):
        with pytest.raises(UserError, match="_PATIENCE must be a number of seconds"):
            use()


_INTERRUPTED_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, details: event == "import" and details[0] == "typer" and signal.raise_signal(2))
from distcat.cli.main import main
main(["--help"])
"""


def test_an_interrupt_during_the_imports():
    done = subprocess.run([sys.executable, "-c", _INTERRUPTED_IMPORT], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.parametrize(
    ("name", "content"), [("a", as_json([["a ||| b"]])), ("a.txt", as_conllu([["a"]])), ("a.xml", "<a>a ||| b\n")]
)
def test_every_reader_refuses_another_format_as_text(tmp_path, name, content):
    path, segmenter, aligner = saved(tmp_path, name, content), load(STORED / "segmentation"), load(STORED / "alignment")
    for output in (segmenter.segment_files(path), aligner.align_files(path), aligner.align_files(path, path)):
        with pytest.raises(UserError, match=r"input\.format"):
            list(output)
    assert list(segmenter.segment_files(path, settings={"input.format": "text"}))


def test_a_file_that_is_no_text(tmp_path):
    with pytest.raises(UserError, match="may not be plain text"):
        read(saved(tmp_path, "a", gzip.compress(b"a")))


def test_a_report_takes_the_gold_file_s_encoding(distcat, toy_run, tmp_path):
    gold = saved(tmp_path, "gold.conllu", toy_conllu(20).encode("utf-16"))
    assert "<html" in distcat("report", toy_run, "--out", "-", "--gold", gold, "--encoding", "utf-16").stdout


def test_the_bad_rows_of_parallel_files_are_listed(tmp_path):
    source, target = saved(tmp_path, "a", b"a b\ncaf\xe9\nb\na\n"), saved(tmp_path, "b", b"x y\nx\ny\n\xff\n")
    stored = align(
        source, tmp_path / "run", target=target, config="fast", settings={"input.skip_bad_rows": True}
    ).version
    rows = pq.read_table(stored.run.version().file("bad-rows.parquet").url).to_pylist()
    assert [(row["file"], row["line"]) for row in rows] == [(str(source), 2), (str(target), 4)]
    assert stored.manifest.facts["bad_rows"] == 2
