"""Accuracy on treebanks that set no default: python benchmarks/held_out.py FILE... [--brown-cluster P] [--clark P]"""

import argparse
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import print_header, print_row, scores_of

import distcat

CLASSES = 17


def read_treebank(file: Path) -> tuple[list[list[str]], list[str]]:
    """The sentences, and each token's universal tag. No peer takes a space in a word."""
    blocks = file.read_text("utf-8").strip().split("\n\n")
    rows = [[row for line in block.split("\n") if (row := line.split("\t"))[0].isdigit()] for block in blocks]
    return [["_".join(row[1].split()) for row in some] for some in rows], [row[3] for some in rows for row in some]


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
    parser.add_argument("files", type=Path, nargs="+", help="CoNLL-U")
    parser.add_argument("--brown-cluster", help="its wcluster program")
    parser.add_argument("--clark", help="the cluster_neyessenmorph program of Clark's tagger")
    given = parser.parse_args()
    systems = {"distcat": partial(ours, "default"), "`--config fast`": partial(ours, "fast")}
    if given.brown_cluster:
        systems["brown-cluster"] = partial(brown_cluster, given.brown_cluster)
    if given.clark:
        systems["Clark's tagger"] = partial(clark, given.clark)

    def cells(scores: np.ndarray) -> list[str]:
        return [" / ".join(f"{score:.1f}" for score in system) for system in scores]

    print_header("corpus", "tokens", *systems)
    results = []
    for file in given.files:
        sentences, tags = read_treebank(file)
        with TemporaryDirectory() as scratch:
            results.append([scores_of(system(sentences, Path(scratch)), tags) for system in systems.values()])
        print_row(file.stem, f"{len(tags):,}", *cells(results[-1]))
    print_row("**mean**", "", *cells(np.mean(results, 0)))


if __name__ == "__main__":
    main()
