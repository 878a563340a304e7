"""Directed accuracy on sentences of at most 10 words, and the speed of parsing. grammars.py has all lengths."""

import argparse
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common import print_header, print_row, unpacked

import distcat

TREEBANKS = ("wsj-sample", "ud-en-ewt", "udt-de", "udt-es", "udt-id", "udt-ja", "udt-sv")
PLAIN_EM = {"train.trainer": "em", "train.features": False}
SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    "plain EM, no biases": ("berg-kirkpatrick", PLAIN_EM | {"column": "upos"}),
    "features, no biases": ("berg-kirkpatrick", {"column": "upos"}),
    "`--config plain`": ("plain", {}),
    "that with `--no-features --trainer em`": ("plain", PLAIN_EM),
    "that with `--trainer em`": ("plain", {"train.trainer": "em"}),
    "that with `--trainer hard-em`": ("plain", {"train.trainer": "hard-em"}),
}
ONE_THREAD = distcat.Execution(workers=1)


def print_with_mean(name: str, values: Iterable[float]) -> None:
    figures = list(values)
    print_row(name, *figures, statistics.mean(figures))


def scores(treebank: Path, **request: Any) -> dict[str, Any]:
    with TemporaryDirectory() as run:
        distcat.parse(treebank, run, execution=ONE_THREAD, **request)
        return distcat.evaluate(run, treebank)


def published_model(treebank: Path) -> None:
    print_header("wsj-sample, Penn tags", "directed", "undirected")
    for name, config, settings in (
        ("`--config berg-kirkpatrick --no-features --trainer em`", "berg-kirkpatrick", PLAIN_EM),
        ("`--config berg-kirkpatrick`", "berg-kirkpatrick", {}),
        ("`--column xpos`", "default", {"column": "xpos"}),
    ):
        found = scores(treebank, config=config, settings=settings)
        print_row(name, found["directed"], found["undirected"])


def accuracy(treebanks: list[Path]) -> None:
    print_header("directed, universal tags", *TREEBANKS, "mean")
    for name, (config, settings) in SYSTEMS.items():
        found = [scores(treebank, config=config, settings=settings) for treebank in treebanks]
        print_with_mean(name, (one["directed"] for one in found))
    neighbours = (max(one["next_word_directed"], one["previous_word_directed"]) for one in found)
    print_with_mean("better adjacent-word baseline", neighbours)


def speed(treebank: Path) -> None:
    """Beside the grammar on its own, which is that of release 0.2."""
    print_header(f"{treebank.name.split('.')[0]}, CPU seconds", "learning", "parsing, posterior", "parsing, viterbi")
    with TemporaryDirectory() as scratch:
        treebank = unpacked(treebank, Path(scratch))
        distcat.parse([[("a", "DET"), ("b", "NOUN")]])  # loads the kernels
        for config in ("plain", "default"):
            start = time.process_time()
            parser = distcat.parse(treebank, config=config, execution=ONE_THREAD)
            seconds = [time.process_time() - start]
            for decode in ("posterior", "viterbi"):
                start = time.process_time()
                sum(map(len, parser.parse_files(treebank, settings={"decode": decode}, workers=1)))
                seconds.append(time.process_time() - start)
            print_row(config, *(f"{taken:.2f}" for taken in seconds))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds NAME.conllu.gz for each treebank")
    given = arguments.parse_args()
    treebanks = [given.data / f"{name}.conllu.gz" for name in TREEBANKS]
    published_model(treebanks[0])
    accuracy(treebanks)
    speed(given.data / "ud-en-ewt.conllu.gz")


if __name__ == "__main__":
    main()
