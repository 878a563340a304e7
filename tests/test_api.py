"""The public names: what type checkers see of them, and what a mistaken call gets."""

import re
import runpy
import shutil
import subprocess
import sys

import numpy as np
import pytest

import distcat
from distcat import UserError
from tests.conftest import ROOT
from tests.toy import toy_sentences

PROGRAM = """\
import distcat

tagger: distcat.Tagger = distcat.induce([["a"]], classes=3)
start: int | None = tagger("a b")[0].start
links: list[tuple[int, int]] = distcat.align([(["a"], ["b"])], "run")((["a"], ["b"]))
words: list[str] = distcat.segment(["ab"])("ab")
heads: list[int] = distcat.parse("a.conllu", categories=distcat.Tagger.load("run")).parse(["a"])
relation: str = distcat.Parser.load("run")("a b")[0][0].relation
heads = distcat.Parser.load("run")(["a"])
count: int = distcat.Lexicon("run").lookup("a")[0]["count"] + len(distcat.__version__)
distcat.indcue("a.txt")  # wrong
distcat.induce("a.txt", clases=3)  # wrong
distcat.induce("a.txt", "run", until="head").tag(["a"])  # wrong
tagger("a")[0].strat  # wrong
distcat.load("run").tag(["a"])  # wrong
distcat.versions("run")[0]["number"]  # wrong
"""


def test_mypy_sees_every_mistake_and_nothing_else(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    done = subprocess.run([sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True, text=True)
    wrong = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("wrong")}
    assert set(map(int, re.findall(r"program\.py:(\d+): error", done.stdout))) == wrong, done.stdout


def test_importing_loads_no_library():
    script = "import sys, distcat; print(sorted({'numpy', 'pyarrow', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_reference_is_that_of_the_docstrings():
    assert runpy.run_path(str(ROOT / "docs/make_api.py"))["reference"]() == (ROOT / "docs/api.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: distcat.induce(3), "`corpus` takes"),
        (lambda run: distcat.induce("a.txt", settings=["seed"]), "`settings` takes"),
        (lambda run: distcat.induce(toy_sentences(9), templates=["word"]), "a template is a function"),
        (lambda run: distcat.induce(toy_sentences(9), until="counts"), "as `out`"),
        (lambda run: distcat.induce(toy_sentences(9), run, until="end"), "`until` takes one of"),
        (
            lambda run: distcat.induce(toy_sentences(9), shutil.copytree(run, run.with_name("copy")), classes=6),
            "force=True accepts that",
        ),
        (lambda run: distcat.parse(toy_sentences(9), settings={"column": "upos"}), r"needs tags, .* \(word, tag\)"),
        (lambda run: distcat.align(toy_sentences(9)), "sentence pair 1: expected two lists"),
        (lambda run: distcat.load(run, "1"), "`version` takes"),
        (lambda run: distcat.load(run).tag("the dog"), "`tokens` takes"),
        (lambda run: distcat.evaluate(run, "gold.txt", links="union"), "`links` does not apply"),
        (lambda run: list(distcat.tag_files(run, ["a.txt"])), "`tagger` takes Tagger"),
        (lambda run: distcat.prune(run, np.int64(0)), "`keep` must be 1 or more"),
        (lambda run: distcat.Lexicon(run).lookup([3]), "must be a string"),
        (lambda run: distcat.Execution(workers="2"), "`workers` takes"),
    ],
)
def test_a_mistake_is_named_in_pythons_terms(toy_run, call, message):
    with pytest.raises(UserError, match=message) as raised:
        call(toy_run)
    assert "--" not in str(raised.value)
