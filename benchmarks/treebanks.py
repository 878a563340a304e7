"""The treebanks of many languages that clustering is fitted and scored on."""

import csv
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from common import conllu_sentences

FOLDS = 4


class Treebank(NamedTuple):
    name: str
    file: Path
    family: str
    is_free: bool  # of non-commercial terms

    def read(self) -> tuple[list[list[str]], list[str], list[str]]:
        """The sentences, and each token's universal tag and its treebank's own. No peer takes a space in a word."""
        lines = (block.split("\n") for block in conllu_sentences(self.file))
        blocks = [[row for line in some if (row := line.split("\t"))[0].isdigit()] for some in lines]
        sentences = [[unicodedata.normalize("NFC", "_".join(row[1].split())) for row in rows] for rows in blocks]
        return sentences, [row[3] for rows in blocks for row in rows], [row[4] for rows in blocks for row in rows]


def treebanks(data: Path) -> list[Treebank]:
    with (data / "ud/index.tsv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    return [
        Treebank(r["name"], data / f"ud/{r['name']}.conllu.gz", r["family"], "NC" not in r["licence"]) for r in rows
    ]


def folds_of_families(banks: list[Treebank]) -> dict[str, int]:
    """Whole families, the largest first, each to the fold that has the fewest languages so far."""
    sizes, folds = [0] * FOLDS, {}
    for family, languages in Counter(bank.family for bank in banks).most_common():
        folds[family] = sizes.index(min(sizes))
        sizes[folds[family]] += languages
    return folds
