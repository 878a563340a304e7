"""Under a memory cap, input past a limit is refused by name, and a corpus on one line is read."""

import gzip
import os
import resource
import sys

import pytest

from tests.toy import CLASSES, toy_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts mapped memory against the cap")

CAP = 1200  # megabytes
ROW = "1\tw" + "\t_" * 8 + "\n"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP << 20, CAP << 20))


@pytest.fixture
def learn(distcat, tmp_path):
    """From a file that has a start, and then megabytes of one thing repeated."""

    def run(command, name, start, repeated, megabytes, *options, status):
        megabyte = repeated.encode() * ((1 << 20) // len(repeated.encode()))
        (file := tmp_path / f"{name}.gz").write_bytes(
            gzip.compress(start.encode()) + gzip.compress(megabyte) * megabytes
        )
        arguments = command, file, "--out", tmp_path / "run", "--workers", 1, *options
        environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"}  # the default maps far more than it uses
        return distcat(*arguments, status=status, preexec_fn=capped, env=environment)

    return run


@pytest.mark.parametrize(
    ("command", "name", "start", "repeated", "megabytes", "message"),
    [
        ("induce", "token.txt", "", "x", 2 * CAP, "line 1: a token is longer than the limit"),
        ("induce", "record.jsonl", '{"text": "', "x ", 2 * CAP, "67,108,864 characters"),
        ("induce", "sentence.conllu", "", ROW, 2 * CAP, "67,108,864 characters"),
        ("segment", "symbol.txt", "a", "\u0301", 2 * CAP, "line 1: a symbol is longer than the limit"),
        ("align", "pair.txt", "a ||| b\na ||| ", "x ", 60, "line 2: a sentence is longer than the limit"),
        ("parse", "tree.conllu", "".join(f"{i}{ROW[1:]}" for i in range(1, 100_000)), "\n", 0, "limit of 1,000 tokens"),
    ],
    ids=["token", "record", "sentence", "symbol", "pair", "tree"],
)
def test_input_past_a_limit(learn, command, name, start, repeated, megabytes, message):
    last = learn(command, name, start, repeated, megabytes, status=2).stderr.splitlines()[-1]
    assert name in last
    assert message in last


def test_too_many_classes(learn):
    assert "4096" in learn("induce", "a.txt", "", "a b\n", 1, "--classes", 4097, status=2).stderr


def test_a_corpus_on_one_line(learn):
    words = toy_text(300).replace("\n", " ")
    done = learn("induce", "line.txt", "", words, 200, "--classes", CLASSES, "--config", "fast", status=0)
    tokens = sum(int(row.split()[1]) for row in done.stdout.splitlines()[1:])
    assert tokens == 200 * ((1 << 20) // len(words)) * len(words.split())
