"""The local engine on generated text of growing size: python benchmarks/scale.py [--millions 10 100 1000]"""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from common import DISTCAT, measure, print_header, print_row
from generate import write_text

PHASES = ("shards", "counts", "head", "stages", "clusters", "train", "lexicon", "publish")


def run(scratch: Path, millions: int, files: int, exponent: float = 1.6) -> None:
    corpus, out = write_text(scratch / "corpus", millions * 10**6, files, exponent), scratch / "run"
    cost = measure(*DISTCAT, "induce", corpus, "--out", out)
    summary = json.loads(next(out.glob("runs/*")).read_text())
    sizes = (sum(file.stat().st_size for file in folder.rglob("*")) // 10**6 for folder in (corpus, out))
    phases = " / ".join(f"{summary['seconds'][phase]:.0f}" for phase in PHASES)
    print_row(
        f"{millions:,}M",
        f"{files:,}",
        f"{summary['counts']['words']:,}",
        round(cost.cpu),
        round(cost.wall),
        phases,
        round(cost.megabytes),
        *sizes,
    )
    for folder in (corpus, out):
        shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="*", default=[10, 100], help="of tokens")
    parser.add_argument("--large-vocabulary", action="store_true", help="also a corpus of over 20M distinct words")
    given = parser.parse_args()
    print_header(
        "tokens", "files", "words", "CPU, s", "wall, s", " / ".join(PHASES), "memory, MB", "text, MB", "run folder, MB"
    )
    with TemporaryDirectory() as folder:
        if given.large_vocabulary:
            run(Path(folder), 50, 1, exponent=1.065)
        for millions in given.millions:
            run(Path(folder), millions, 1)
            run(Path(folder), millions, 4000)


if __name__ == "__main__":
    main()
