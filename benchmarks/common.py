"""What the benchmarks share: the gold corpora, measuring a command, and printing tables."""

import collections
import gzip
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from distcat.categories.metrics import contingency, standard_scores


class Gold(NamedTuple):
    classes: int
    column: str
    best_peer: float  # many-to-one: the highest of ClusterCat, brown-cluster, mkcls and Clark's tagger


CORPORA = {
    "udt-de": Gold(12, "upos", 65.7),
    "udt-es": Gold(12, "upos", 68.6),
    "udt-id": Gold(12, "upos", 61.4),
    "udt-ja": Gold(12, "upos", 70.9),
    "udt-sv": Gold(12, "upos", 61.8),
    "wsj-sample": Gold(45, "xpos", 71.2),
    "ud-en-ewt": Gold(45, "xpos", 68.2),
    "brown": Gold(45, "xpos", 70.9),
}
MEASURES = ("many_to_one", "one_to_one", "v_measure")
DISTCAT = (sys.executable, "-m", "distcat")


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status)
"""


def measure(*command: object) -> Cost:
    """Run a whole command, with its output thrown away."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _MEASURER, *map(str, command)], capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    cpu, megabytes = map(float, done.stdout.split())
    return Cost(cpu, time.perf_counter() - start, megabytes)


def word_count_seconds(path: Path) -> float:
    """The unit of speed: the CPU time of a plain Python word count of the same file, the median of three."""

    def once() -> float:
        start, counts = time.process_time(), collections.Counter[str]()
        with path.open(encoding="utf-8") as lines:
            for line in lines:
                counts.update(line.split())
        return time.process_time() - start

    return float(np.median([once() for _ in range(3)]))


def unpacked(file: Path, folder: Path) -> Path:
    with gzip.open(file) as source, (target := folder / file.stem).open("wb") as sink:
        shutil.copyfileobj(source, sink)
    return target


def conllu_sentences(file: Path) -> list[str]:
    with gzip.open(file, "rt", encoding="utf-8") as source:
        return [sentence + "\n\n" for sentence in source.read().strip().split("\n\n")]


def scores_of(found: list, gold: list) -> list[float]:
    """The MEASURES, from each token's label and gold tag."""
    labels, tags = (np.unique(column, return_inverse=True)[1] for column in (found, gold))
    scores = standard_scores(contingency(labels, tags, (labels.max() + 1, tags.max() + 1)))
    return [scores[measure] for measure in MEASURES]


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
