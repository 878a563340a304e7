"""Copies of a text are no more readable than it is, go when it is pruned, and never take its place."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from distcat import Lexicon, UserError, induce, parse, prune, report
from tests.learners import LEARNERS
from tests.toy import CLASSES, toy_conllu, toy_sentences, toy_text

FAST = {"config": "fast", "classes": CLASSES}


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def readers(file, top):
    """The read bits of the group and of others, given the folders on the way from `top`."""
    bits = file.stat().st_mode & 0o044
    for folder in file.relative_to(top).parents[:-1]:
        bits &= (top / folder).stat().st_mode << 2
    return bits


@pytest.mark.parametrize("kind", LEARNERS)
@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o600, 0o755), (0o640, 0o755), (0o644, 0o700), (0o644, 0o755)])
def test_a_run_is_as_readable_as_its_corpus(tmp_path, kind, file_mode, folder_mode):
    (file := LEARNERS[kind].write(tmp_path / "corpus", "a")).chmod(file_mode)
    file.parent.chmod(folder_mode)
    LEARNERS[kind](file.parent, tmp_path / "run")
    assert {readers(copy, tmp_path) for copy in tmp_path.glob("run/**/*.*")} == {readers(file, tmp_path)}


def test_a_private_file_closes_the_text_of_a_shared_run(tmp_path):
    LEARNERS["categories"].write(corpus := tmp_path / "corpus", "a")
    induce(corpus, run := tmp_path / "run", **FAST)
    LEARNERS["categories"].write(corpus, "b").chmod(0o600)
    report(run)
    induce(corpus, run, **FAST)
    assert readers(run / "report.html", tmp_path) == 0
    quoting = [*run.glob("work/**/*.*"), *run.glob("runs/*"), Path(report(run)), Path(report(run, tmp_path / "r.html"))]
    assert {readers(file, tmp_path) for file in quoting} == {0}
    assert readers(run / "lexicon.parquet", tmp_path) == 0o044


def test_an_empty_folder_and_a_copy_of_private_categories_are_closed(tmp_path):
    (private := LEARNERS["categories"].write(tmp_path, "a")).chmod(0o600)
    (tmp_path / "run").mkdir()
    induce(private, tmp_path / "run", **FAST).save(tmp_path / "saved.zip")
    parse(LEARNERS["categories"].write(tmp_path, "b"), tmp_path / "parser", categories=tmp_path / "run", config="fast")
    copies = [*tmp_path.glob("*/**/lexicon.parquet"), tmp_path / "saved.zip"]
    assert {readers(file, tmp_path) for file in copies} == {0}


def test_a_stream_is_kept_private(tmp_path):
    induce(toy_sentences(50), tmp_path / "run", **FAST)
    assert {readers(file, tmp_path) for file in tmp_path.glob("run/work/**/*.*")} == {0}


@pytest.fixture
def secret(tmp_path):
    """A file that joins the corpus after version 1."""
    LEARNERS["categories"].write(tmp_path / "corpus", "a", 100)
    induce(tmp_path / "corpus", tmp_path / "run", **FAST)
    (file := tmp_path / "corpus/secret.txt").write_text("the zzsecret saw a cat .\n" * 300)
    return file


def traces(run):
    def content(file):
        return str(pq.ParquetFile(file).read().to_pydict()) if file.suffix == ".parquet" else file.read_text()

    return [file for file in run.rglob("*.*") if "zzsecret" in content(file)]


@pytest.mark.parametrize("ending", ["refused", "stopped", "killed", "published"])
def test_prune_removes_text_that_no_kept_version_has(tmp_path, secret, ending):
    corpus, run = secret.parent, tmp_path / "run"
    if ending == "refused":
        induce(corpus, run, until="counts", **FAST)  # as the Spark half of a schedule does
        with pytest.raises(UserError, match="drift"):
            induce(corpus, run, **FAST | {"classes": 3}, settings={"max_drift": 0})
    elif ending == "killed":
        kill = "from distcat.categories import fit as p; p.train_tagger = lambda *_: os.kill(os.getpid(), 9)"
        script = f"import os; {kill}; p.induce({str(corpus)!r}, {str(run)!r}, **{FAST})"
        assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    else:
        induce(corpus, run, until="head" if ending == "stopped" else None, **FAST)
        report(run)
    assert traces(run)
    prune(run, 1)
    assert bool(traces(run)) == (ending != "refused")
    secret.unlink()
    if ending == "published":
        induce(corpus, run, force=True, **FAST)
    prune(run, 1)
    assert not traces(run)
    assert Lexicon(run).examples("dog")


def test_prune_removes_old_summaries(tmp_path, secret):
    for _ in range(3):
        induce(secret.parent, run := tmp_path / "run", **FAST)
    prune(run, 1)
    kept = [json.loads(file.read_text()) for file in sorted(run.glob("runs/*"))]
    assert [(summary["outcome"], summary["version"]) for summary in kept] == [("published", 2), ("unchanged", 2)]


def test_the_summary_counts_what_was_left_out(tmp_path, secret):
    (secret.parent / "latest.txt").symlink_to(secret)
    induce(secret.parent, tmp_path / "run", **FAST)
    (left_out,) = json.loads(max(tmp_path.glob("run/runs/*")).read_text())["left_out"]
    assert left_out == {"reason": "reached a second time", "files": 1, "first": str(secret.parent / "latest.txt")}


@pytest.mark.parametrize(
    "name", ["corpus/a.txt", "link", "hard", "moved/a.txt", "corpus/new.txt", "seeds.tsv", "other/lexicon.parquet"]
)
def test_no_result_is_written_over_an_input(tmp_path, name):
    text = LEARNERS["categories"].write(tmp_path / "corpus", "a")
    (tmp_path / "seeds.tsv").write_text("the\tDET\n")
    induce(text.parent, run := tmp_path / "run", seeds=tmp_path / "seeds.tsv", **FAST)
    (tmp_path / "link").symlink_to(text)
    (tmp_path / "hard").hardlink_to(text)
    shutil.copytree(text.parent, tmp_path / "moved")
    shutil.copytree(run, tmp_path / "other")
    (text.parent / "new.txt").write_text(toy_text(1))
    before = (target := tmp_path / name).read_bytes()
    for write in (lambda: Lexicon(run).export("tsv", target), lambda: report(run, target)):
        with pytest.raises(UserError, match="write somewhere else"):
            write()
    assert target.read_bytes() == before


def test_a_report_spares_its_gold_and_replaces_itself(toy_run, tmp_path):
    (gold := tmp_path / "gold.conllu").write_text(toy_conllu(5))
    with pytest.raises(UserError, match="is an input"):
        report(toy_run, gold, gold=gold)
    assert report(toy_run, tmp_path / "r.html") == report(toy_run, tmp_path / "r.html", gold=gold)


def test_no_result_is_written_where_it_would_be_learnt_from(tmp_path):
    LEARNERS["categories"].write(corpus := tmp_path / "corpus", "a")
    induce(corpus, run := corpus / "run", **FAST)
    for name in ("new.tsv", "deep/new.tsv"):
        with pytest.raises(UserError, match="would be read as an input"):
            Lexicon(run).export("tsv", corpus / name)
    for name in ("run/new.tsv", ".new.tsv", "_out/new.tsv") * 2:
        Lexicon(run).export("tsv", corpus / name)
