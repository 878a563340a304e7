"""Alignment error rates and CPU times, beside eflomal; what the features are worth; and a large generated bitext.

DATA/align holds X-Y.bitext.gz and X-Y.gold.gz, which labels the first lines of the bitext.
"""

import argparse
import gzip
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bitexts import generate
from common import DISTCAT, Cost, measure, print_header, print_row, unpacked

import distcat
from distcat.alignment.gold import read_gold
from distcat.alignment.model.links import grow_diag_final_and
from distcat.alignment.model.stored import read_aligner
from distcat.alignment.score import score_links
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources

PAIRS = ("en-fr", "zh-en", "ja-en", "ro-en", "en-hi", "en-et", "en-ru")
HEURISTICS = ("intersection", "grow-diag-final-and")


def train(bitext: Path, run: Path, *options: str) -> Cost:
    """The whole command, from start-up to the last line of links."""
    return measure(*DISTCAT, "align", bitext, "--out", run, "--workers", 1, *options)


def run_eflomal(program: str, bitext: Path, gold: Path, scratch: Path) -> list[float]:
    """Its error rate under each heuristic, then its memory and CPU seconds."""
    text, outputs = unpacked(bitext, scratch), (scratch / "forward", scratch / "reverse")
    cost = measure(program, "--overwrite", "-i", text, "-f", outputs[0], "-r", outputs[1])
    labels = read_gold(find_sources([gold], InputSettings()), InputSettings(), 0)[0]
    found: dict[str, list[list[tuple[int, int]]]] = {name: [] for name in HEURISTICS}
    for _, line, *directions in zip(
        labels, *(f.read_text("utf-8").split("\n") for f in (text, *outputs)), strict=False
    ):
        shape = [len(side.split()) for side in line.split("|||")]
        forward, reverse = masks = np.zeros((2, *shape), bool)
        for mask, links in zip(masks, directions, strict=True):
            for link in links.split():
                mask[tuple(map(int, link.split("-")))] = True
        grown = grow_diag_final_and(forward.ravel(), reverse.ravel(), *(np.array([0, length]) for length in shape))
        for name, mask in zip(HEURISTICS, (forward & reverse, grown.reshape(shape)), strict=True):
            found[name].append([(i, j) for i, j in np.argwhere(mask).tolist()])
    return [*(score_links(found[name], labels)["aer"] for name in HEURISTICS), round(cost.megabytes), cost.cpu]


def compare_peers(folder: Path, pairs: list[str], eflomal: str | None, scratch: Path) -> None:
    (scratch / "tiny").write_text("a b ||| c d\n")
    train(scratch / "tiny", scratch / "compiled")  # so that no timed run compiles kernels
    print_header("pair", "aligner", "posterior", *HEURISTICS, "MB", "CPU seconds", "of eflomal's")
    for pair in pairs:
        bitext, gold = folder / f"{pair}.bitext.gz", folder / f"{pair}.gold.gz"
        peer = run_eflomal(eflomal, bitext, gold, scratch) if eflomal else None
        for preset in ("default", "fast"):
            cost = train(bitext, run := scratch / f"{pair}-{preset}", "--config", preset)
            rates = [distcat.evaluate(run, gold, links=links)["aer"] for links in ("posterior", *HEURISTICS)]
            print_row(
                pair, preset, *rates, round(cost.megabytes), cost.cpu, f"{cost.cpu / peer[-1]:.2f}" if peer else ""
            )
        if peer:
            print_row(pair, "eflomal", "", *peer, "1.00")


def compare_features(folder: Path, pairs: list[str], scratch: Path) -> None:
    modes = ("forward", "reverse", "posterior")
    print_header("pair", "preset", "model", *(f"{mode}: plain → features" for mode in modes))
    for pair in pairs:
        for preset in ("berg-kirkpatrick", "default"):
            for model in ("model1", "hmm"):
                run, options = scratch / f"{pair}-{preset}", ["--config", preset, "--set", f"model={model}"]
                if preset == "berg-kirkpatrick":  # the published model stems English
                    options.append("--source-language=en" if pair.startswith("en") else "--target-language=en")
                rates = []
                for plain in (["--no-features"], []):
                    train(folder / f"{pair}.bitext.gz", run, *options, *plain)
                    rates.append([distcat.evaluate(run, folder / f"{pair}.gold.gz", links=m)["aer"] for m in modes])
                print_row(pair, preset, model, *(f"{old:.1f} → {new:.1f}" for old, new in zip(*rates, strict=True)))


def score_held_out(folder: Path, pairs: list[str], scratch: Path) -> None:
    print_header("pair", "AER of a model that never saw the gold sentences")
    for pair in pairs:
        bitext, gold, rest = folder / f"{pair}.bitext.gz", folder / f"{pair}.gold.gz", scratch / f"{pair}.txt"
        labelled = gzip.decompress(gold.read_bytes()).count(b"\n")
        rest.write_bytes(gzip.decompress(bitext.read_bytes()).split(b"\n", labelled)[-1])
        train(rest, scratch / pair)
        print_row(pair, distcat.evaluate(scratch / pair, gold, text=bitext)["aer"])


def measure_scale(lines: int, caps: list[int], scratch: Path) -> None:
    """From two parallel files. A cap of 0 is the default one."""
    source, target, gold = generate(scratch, lines)
    print_header("lines", "max_pairs", "words", "listed pairs", "AER", "MB", "CPU seconds")
    for cap in caps:
        cost = train(source, run := scratch / f"cap-{cap}", str(target), *([f"--set=max_pairs={cap}"] if cap else []))
        version = distcat.load(run).version
        words = " + ".join(f"{side.size:,}" for side in read_aligner(version).support.vocabularies)
        sizes = f"{lines:,}", f"{cap:,}" if cap else "default", words, f"{version.manifest.facts['pairs']:,}"
        print_row(*sizes, f"{distcat.evaluate(run, gold)['aer']:.2f}", round(cost.megabytes), round(cost.cpu))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--table", choices=("peers", "features", "held-out", "scale"), default="peers")
    parser.add_argument("--pairs", nargs="+", default=PAIRS)
    parser.add_argument("--lines", type=int, default=1_000_000, help="of the generated bitext")
    parser.add_argument("--caps", type=int, nargs="+", default=[0], help="values of max_pairs to try on it")
    parser.add_argument("--eflomal", default=shutil.which("eflomal-align"), help="the path of eflomal-align")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # eflomal's idle threads would add to its CPU time
    folder = arguments.data / "align"
    with TemporaryDirectory(prefix="distcat-") as scratch:
        if arguments.table == "peers":
            compare_peers(folder, arguments.pairs, arguments.eflomal, Path(scratch))
        elif arguments.table == "features":
            compare_features(folder, arguments.pairs, Path(scratch))
        elif arguments.table == "scale":
            measure_scale(arguments.lines, arguments.caps, Path(scratch))
        else:
            score_held_out(folder, arguments.pairs, Path(scratch))


if __name__ == "__main__":
    main()
