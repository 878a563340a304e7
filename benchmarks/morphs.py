"""Accuracy and speed of `distcat segment --morphs`, beside Morfessor Baseline, as Markdown tables."""

import argparse
import gzip
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import DISTCAT, measure, print_header, print_row, unpacked

import distcat
from distcat.segmentation.morphs.score import compare

LANGUAGES = ("ady", "cs", "en", "fi", "tr", "zu")
MORFESSOR = """
import random, sys, morfessor
random.seed(0)
words, model = open(sys.argv[1], encoding="utf-8").read().split(), morfessor.BaselineModel()
model.load_data((1, word) for word in words)
model.train_batch()
with open(sys.argv[2], "w", encoding="utf-8") as out:
    out.writelines(" ".join(model.segment(word)) + "\\n" for word in words)
"""


def gold_of(data: Path, language: str) -> list[list[str]]:
    with gzip.open(data / f"morph/{language}.tsv.gz", "rt", encoding="utf-8") as lines:
        return [line.split("\t")[1].split() for line in lines]


def f1_of(model: distcat.Morphology, gold: list[list[str]]) -> float:
    return compare(model.segment(map("".join, gold)), gold)["boundary_f1"]


def print_columns(titles: list[str], columns: list[list[float]]) -> None:
    print_header("", *LANGUAGES, "mean")
    for title, row in zip(titles, np.array(columns).T.tolist(), strict=True):
        print_row(title, *row, float(np.mean(row)))


def lists(data: Path, scratch: Path) -> None:
    columns = []
    for language in LANGUAGES:
        gold, words, run, theirs = gold_of(data, language), scratch / "words.txt", scratch / language, scratch / "split"
        words.write_text("".join("".join(morphs) + "\n" for morphs in gold), "utf-8")
        ours = measure(*DISTCAT, "segment", words, "--morphs", "--out", run, "--workers", 1).cpu
        peer = measure(sys.executable, "-c", MORFESSOR, words, theirs).cpu
        found = compare(list(map(str.split, theirs.read_text("utf-8").splitlines())), gold)["boundary_f1"]
        columns.append([f1_of(distcat.Morphology.load(run), gold), found, ours, peer])
    print_columns(["boundary F1", "Morfessor Baseline", "CPU s", "Morfessor's CPU s"], columns)


def teaching(data: Path, _: Path) -> None:
    """Each is scored on the same fifth of the list, which has none of the examples."""
    columns, one = [], distcat.Execution(workers=1)
    for language in LANGUAGES:
        random.Random(0).shuffle(gold := gold_of(data, language))
        words, fifth = list(map("".join, gold)), len(gold) // 5
        cases = [(words, None), (words[:-fifth], None), *((words, gold[:count]) for count in (10, 30, 100))]
        models = (distcat.segment(some, morphs=True, examples=shown, execution=one) for some, shown in cases)
        columns.append([f1_of(model, gold[-fifth:]) for model in models])
    print_columns(["in the list", "unseen", "10 examples", "30 examples", "100 examples"], columns)


def text(data: Path, scratch: Path) -> None:
    file = unpacked(data / "english-mix.txt.gz", scratch)
    print_header("settings", "words learnt from", "boundary F1 on the English list", "CPU s", "peak MB")
    for config in ("default", "fast"):
        run = scratch / config
        cost = measure(*DISTCAT, "segment", file, "--morphs", "--config", config, "--out", run, "--workers", 1)
        model = distcat.Morphology.load(run)
        print_row(
            config, f"{model.version.facts.words:,}", f1_of(model, gold_of(data, "en")), cost.cpu, round(cost.megabytes)
        )


def main() -> None:
    parts = {"lists": lists, "teaching": teaching, "text": text}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of gold corpora")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else parts:
            parts[name](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
