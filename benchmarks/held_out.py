"""Accuracy on many languages: python benchmarks/held_out.py DATA [--folds FOLDER] [--brown-cluster P] [--clark P]"""

import argparse
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from common import print_header, print_row, scores_of
from treebanks import folds_of_families, treebanks

import distcat
from distcat.cluster import ensemble
from distcat.cluster.weights import SHIPPED, read_weights

CLASSES = 17


def ours(config: str, sentences: list[list[str]], scratch: Path) -> list[int]:
    tagger = distcat.induce(sentences, scratch / config, classes=CLASSES, config=config)
    return [category for tagged in tagger.tag_sentences(sentences) for category in tagged]


def brown_cluster(program: str, sentences: list[list[str]], scratch: Path) -> list[str]:
    (text := scratch / "lines.txt").write_text("".join(" ".join(words) + "\n" for words in sentences), "utf-8")
    command = [program, "--text", text, "--c", str(CLASSES), "--output_dir", scratch / "brown"]
    subprocess.run(command, capture_output=True, check=True)
    rows = (line.split("\t") for line in (scratch / "brown/paths").read_text("utf-8").splitlines())
    paths = {word: path for path, word, _ in rows}
    return [paths[word] for words in sentences for word in words]


def clark(program: str, sentences: list[list[str]], scratch: Path) -> list[str]:
    (text := scratch / "words.txt").write_text("".join("\n".join(words) + "\n\n" for words in sentences), "utf-8")
    command = [program, "-s", "5", "-m", "0", "-i", "10", "-p", "1", text, text, str(CLASSES)]
    printed = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    classes = dict(line.split(" ")[:2] for line in printed.splitlines())
    return [classes[word] for words in sentences for word in words]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=Path, help="from fit_clustering.py: leave each language's family out")
    parser.add_argument("--config", nargs="+", default=["default", "fast"])
    parser.add_argument("--brown-cluster", help="its wcluster program")
    parser.add_argument("--clark", help="the cluster_neyessenmorph program of Clark's tagger")
    given = parser.parse_args()
    systems = {config: partial(ours, config) for config in given.config}
    if given.brown_cluster:
        systems["brown-cluster"] = partial(brown_cluster, given.brown_cluster)
    if given.clark:
        systems["Clark's tagger"] = partial(clark, given.clark)

    def cells(scores: np.ndarray) -> list[str]:
        return [" / ".join(f"{score:.1f}" for score in system) for system in scores]

    print_header("corpus", "tokens", *systems)
    banks, results = treebanks(given.data), []
    for bank in banks:
        sentences, tags, _ = bank.read()
        file = given.folds / f"{folds_of_families(banks)[bank.family]}.parquet" if given.folds else SHIPPED
        with TemporaryDirectory() as scratch, patch.object(ensemble, "read_weights", partial(read_weights, file)):
            results.append([scores_of(system(sentences, Path(scratch)), tags) for system in systems.values()])
        print_row(bank.name, f"{len(tags):,}", *cells(results[-1]))
    print_row("**mean**", "", *cells(np.mean(results, 0)))


if __name__ == "__main__":
    main()
