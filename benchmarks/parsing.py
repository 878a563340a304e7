"""Directed accuracy of induced grammars on sentences of at most 10 words, and the speed of parsing."""

import argparse
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common import print_header, print_row, unpacked, word_count_seconds

import distcat

TREEBANKS = ("wsj-sample", "ud-en-ewt", "udt-de", "udt-es", "udt-id", "udt-ja", "udt-sv")
PLAIN_EM = {"train.trainer": "em", "train.features": False}
SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    "plain EM, no biases": ("berg-kirkpatrick", PLAIN_EM | {"column": "upos"}),
    "features, no biases": ("berg-kirkpatrick", {"column": "upos"}),
    "default": ("default", {}),
    "default with `--no-features --trainer em`": ("default", PLAIN_EM),
    "default with `--trainer em`": ("default", {"train.trainer": "em"}),
    "default with `--trainer hard-em`": ("default", {"train.trainer": "hard-em"}),
    "`--config fast`": ("fast", {}),
}
ONE_THREAD = distcat.Execution(workers=1)


def print_with_mean(name: str, values: Iterable[float]) -> None:
    figures = list(values)
    print_row(name, *figures, statistics.mean(figures))


def scores(treebank: Path, **request: Any) -> dict[str, Any]:
    with TemporaryDirectory() as run:
        distcat.parse(treebank, run, execution=ONE_THREAD, **request)
        return distcat.evaluate(run, treebank)


def scores_from_raw_words(treebank: Path) -> dict[str, Any]:
    with TemporaryDirectory() as run:
        distcat.induce(treebank, run, execution=ONE_THREAD)
        return scores(treebank, categories=run)


def published_model(treebank: Path) -> None:
    print_header("wsj-sample, Penn tags", "directed", "undirected")
    for name, config, settings in (
        ("`--config berg-kirkpatrick --no-features --trainer em`", "berg-kirkpatrick", PLAIN_EM),
        ("`--config berg-kirkpatrick`", "berg-kirkpatrick", {}),
        ("`--column xpos`", "default", {"column": "xpos"}),
    ):
        found = scores(treebank, config=config, settings=settings)
        print_row(name, found["directed"], found["undirected"])


def accuracy(treebanks: list[Path], with_categories: bool) -> None:
    print_header("directed, universal tags", *TREEBANKS, "mean")
    for name, (config, settings) in SYSTEMS.items():
        found = [scores(treebank, config=config, settings=settings) for treebank in treebanks]
        print_with_mean(name, (one["directed"] for one in found))
    neighbours = (max(one["next_word_directed"], one["previous_word_directed"]) for one in found)
    print_with_mean("better adjacent-word baseline", neighbours)
    if with_categories:
        print_with_mean("no tags: 45 induced categories", (scores_from_raw_words(t)["directed"] for t in treebanks))


def speed(treebank: Path) -> None:
    """Beside a Python loop that only counts the words of the same file."""
    with TemporaryDirectory() as scratch:
        treebank = unpacked(treebank, Path(scratch))
        baseline, start = word_count_seconds(treebank), time.process_time()
        parser = distcat.parse(treebank, Path(scratch, "run"), execution=ONE_THREAD)
        seconds = {"learning": time.process_time() - start}
        for decode in ("posterior", "viterbi"):
            start = time.process_time()
            sum(map(len, parser.parse_files(treebank, settings={"decode": decode}, workers=1)))
            seconds[f"parsing every sentence, {decode}"] = time.process_time() - start
    print_header(
        f"udt-de, {parser.version.manifest.facts['tokens']:,} tokens", "CPU seconds", "times a Python word count"
    )
    for name, taken in seconds.items():
        print_row(name, f"{taken:.2f}", taken / baseline)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds NAME.conllu.gz for each treebank")
    arguments.add_argument("--no-categories", action="store_true", help="leave out the slow row that induces tags")
    given = arguments.parse_args()
    treebanks = [given.data / f"{name}.conllu.gz" for name in TREEBANKS]
    published_model(treebanks[0])
    accuracy(treebanks, not given.no_categories)
    speed(given.data / "udt-de.conllu.gz")


if __name__ == "__main__":
    main()
