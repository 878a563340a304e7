"""Accuracy and memory of `distcat segment`, as Markdown tables."""

import argparse
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DISTCAT, Cost, measure, print_header, print_row

import distcat

CORPORA = ("br-phono.txt", "br-surface.phones", "zh-gsdsimp.txt", "tr-childes.txt")
PLAIN_EM = ["--config", "berg-kirkpatrick", "--no-features", "--trainer", "em"]
SYMBOLS = 200_000


def learn(text: Path, run: Path, options: list[str]) -> Cost:
    return measure(*DISTCAT, "segment", text, "--out", run, "--workers", 1, *options)


def accuracy(data: Path, scratch: Path) -> None:
    folder = data / "segment"
    table = ["--symbol-classes", str(folder / "br-phono.classes.tsv.gz")]
    cases = [
        *((name, "defaults", []) for name in CORPORA),
        (CORPORA[0], "defaults, class table", table),
        (CORPORA[0], "`berg-kirkpatrick`, class table", ["--config", "berg-kirkpatrick", *table]),
        (CORPORA[0], "`berg-kirkpatrick`, plain EM", PLAIN_EM),
        *((name, "`fast`", ["--config", "fast"]) for name in CORPORA),
    ]
    print_header("corpus", "settings", "length penalty", "token F1", "boundary F1", "lexicon F1", "CPU s")
    for number, (name, title, options) in enumerate(cases):
        text, run = folder / f"{name}.gz", scratch / f"accuracy-{number}"
        seconds = learn(text, run, options).cpu
        scores, facts = distcat.evaluate(run, text), distcat.load(run).version.manifest.facts
        f1 = (scores[f"{unit}_f1"] for unit in ("token", "boundary", "lexicon"))
        print_row(name.split(".")[0], title, f"{facts['length_penalty']:.2f}", *f1, seconds)


def memory(data: Path, scratch: Path) -> None:
    """On fresh text, since a repeated one adds no substrings. Twelve rounds fill the optimiser's history."""
    print_header("symbols", "peak MB", "CPU s")
    peaks = []
    for symbols in (SYMBOLS, 10 * SYMBOLS):
        text, run, left = scratch / f"{symbols}.txt", scratch / f"memory-{symbols}", symbols
        with gzip.open(data / "english-mix.txt.gz", "rt", encoding="utf-8") as lines, text.open("wb") as file:
            while left > 0:
                file.write((line := next(lines)).encode())
                left -= len("".join(line.split()))
        seconds, _, peak = learn(text, run, ["--set", "train.rounds=12"])
        print_row(f"{symbols:,}", round(peak), seconds)
        peaks.append(peak)
    print(f"\nTen times the text takes {peaks[1] / peaks[0]:.1f} times the memory.")


def main() -> None:
    parts = {"accuracy": accuracy, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of gold corpora")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else parts:
            parts[name](arguments.data, Path(scratch))
            print()


if __name__ == "__main__":
    main()
