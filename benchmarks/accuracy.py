"""Accuracy of `induce` on the eight gold corpora: python benchmarks/accuracy.py DATA [--seeds 3] [--ablation]"""

import argparse
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from common import CORPORA, DISTCAT, MEASURES, conllu_sentences, print_header, print_row, scores_of

import distcat
from distcat.settings import parse_assignments

ABLATIONS: dict[str, dict[str, Any]] = {
    "without the HMM": {"train.rounds": 0, "hmm.candidates": 1},
    "with the HMM untrained": {"train.rounds": 0},
    "without the NRPMI stages": {"stages.count": 0},
    "without tying capitals": {"cluster.tie_capitals": False},
    "one run, no consensus": {"cluster.runs": 1},
    "without the joins by likeness": {"cluster.extra_classes": 0},
    "without placing": {"cluster.place_words": False},
    "without spelling": {"cluster.spelling_weight": 0},
}


def printed_scores(run: Path, gold: Path, column: str) -> list[float]:
    """Score what `distcat tag` prints."""
    printed = subprocess.run([*DISTCAT, "tag", run, gold, "--format", "ids"], capture_output=True, check=True).stdout
    rows = (line.split("\t") for sentence in conllu_sentences(gold) for line in sentence.split("\n") if "\t" in line)
    return scores_of(printed.split(), [row[3 if column == "upos" else 4] for row in rows if row[0].isdigit()])


def score(data: Path, name: str, seeds: int, config: str, settings: dict[str, Any], as_printed: bool) -> np.ndarray:
    """Seed by measure."""
    gold, (classes, column, _), rows = data / f"{name}.conllu.gz", CORPORA[name], []
    for seed in range(seeds):
        with TemporaryDirectory() as run:
            distcat.induce(gold, run, classes=classes, config=config, settings=settings | {"seed": seed})
            scores = {} if as_printed else distcat.evaluate(run, gold, column=column)
            rows.append(printed_scores(Path(run), gold, column) if as_printed else [scores[m] for m in MEASURES])
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--config", default="default")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--ablation", action="store_true", help="also leave out each part in turn")
    given = parser.parse_args()
    settings = parse_assignments(given.set)

    print_header("corpus", "many-to-one", "one-to-one", "V-measure", "many-to-one, by seed", "best peer")
    results = {}
    for name, gold in CORPORA.items():
        rows = results[name] = score(given.data, name, given.seeds, given.config, settings, as_printed=True)
        print_row(name, *rows.mean(0), f"{rows[:, 0].min():.1f}–{rows[:, 0].max():.1f}", gold.best_peer)
    whole = np.mean(list(results.values()), 0)
    peers = np.mean([gold.best_peer for gold in CORPORA.values()])
    print_row("**mean**", *whole.mean(0), f"{whole[:, 0].min():.1f}–{whole[:, 0].max():.1f}", peers)

    if given.ablation:
        print_header("change in the mean", "many-to-one", "one-to-one", "V-measure", "corpora that lose many-to-one")
        for title, changes in ABLATIONS.items():
            runs = (score(given.data, name, given.seeds, given.config, settings | changes, False) for name in CORPORA)
            change = np.array([rows.mean(0) - results[name].mean(0) for name, rows in zip(CORPORA, runs, strict=True)])
            print_row(title, *(f"{value:+.2f}" for value in change.mean(0)), f"{(change[:, 0] < 0).sum()} of 8")


if __name__ == "__main__":
    main()
