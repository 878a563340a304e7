"""Accuracy and memory of `distcat segment`, as Markdown tables."""

import argparse
import gzip
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import distcat

CORPORA = ("br-phono.txt", "br-surface.phones", "zh-gsdsimp.txt", "tr-childes.txt")
PLAIN_EM = ["--config", "berg-kirkpatrick", "--no-features", "--trainer", "em"]
SYMBOLS = 200_000


def learn(text: Path, run: Path, options: list[str]) -> tuple[float, float]:
    """CPU seconds and peak megabytes of the whole command."""
    command = [sys.executable, "-m", "distcat", "segment", str(text), "--out", str(run), "--workers", "1", *options]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert process.stderr is not None
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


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
        seconds, _ = learn(text, run, options)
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
        seconds, peak = learn(text, run, ["--set", "train.rounds=12"])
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
