"""Accuracy, speed and growth of `distcat segment`, as Markdown tables."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from common import DISTCAT, Cost, measure, print_header, print_row, unpacked, word_count_seconds

import distcat

CORPORA = ("br-phono", "br-surface", "zh-gsdsimp", "th-tud", "ja-gsd", "tr-childes", "mboshi")
PLAIN_EM = ["--config", "berg-kirkpatrick", "--no-features", "--trainer", "em"]


def learn(text: Path, run: Path, options: list[str]) -> Cost:
    return measure(*DISTCAT, "segment", text, "--out", run, "--workers", 1, *options)


def score(data: Path, scratch: Path, cases: list[tuple[str, str, list[str]]]) -> None:
    unit = word_count_seconds(unpacked(data / "english-mix.txt.gz", scratch))
    print_header("corpus", "settings", "token F1", "boundary F1", "lexicon F1", "CPU s", "word counts")
    for name, title, options in cases:
        (text,), run = (data / "segment").glob(f"{name}.[tp]*.gz"), Path(mkdtemp(dir=scratch))
        seconds, scores = learn(text, run, options).cpu, distcat.evaluate(run, text)
        f1 = (scores[f"{kind}_f1"] for kind in ("token", "boundary", "lexicon"))
        print_row(name, title, *f1, seconds, seconds / unit)


def defaults(data: Path, scratch: Path) -> None:
    score(data, scratch, [(name, "defaults", []) for name in CORPORA])


def presets(data: Path, scratch: Path) -> None:
    table = ["--symbol-classes", str(data / "segment/br-phono.classes.tsv.gz")]
    cases = [
        ("br-phono", "`berg-kirkpatrick`, class table", ["--config", "berg-kirkpatrick", *table]),
        ("br-phono", "`berg-kirkpatrick`, plain EM", PLAIN_EM),
        *((name, "`fast`", ["--config", "fast"]) for name in ("br-phono", "zh-gsdsimp", "th-tud")),
    ]
    score(data, scratch, cases)


def growth(data: Path, scratch: Path, texts: list[Path]) -> None:
    """Each of the Japanese texts with ja-gsd added, and scored on that."""
    gold = data / "segment/ja-gsd.txt.gz"
    print_header("symbols", "token F1", "CPU s", "peak MB")
    for text in texts:
        run = Path(mkdtemp(dir=scratch))
        seconds, _, peak = measure(*DISTCAT, "segment", text, gold, "--out", run, "--workers", 1)
        symbols = distcat.load(run).version.facts.tokens
        print_row(f"{symbols:,}", distcat.evaluate(run, gold)["token_f1"], seconds, round(peak))


def main() -> None:
    parts = {"defaults": defaults, "presets": presets}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of gold corpora")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--growth", type=Path, nargs="+", metavar="TEXT", help="instead, learn from Japanese texts")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if arguments.growth:
            growth(arguments.data, Path(scratch), arguments.growth)
            return
        for name in [arguments.only] if arguments.only else parts:
            parts[name](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
