"""Count the chunker's table of tag pairs, and score chunks: python benchmarks/chunks.py DATA [--held-out PRIORS]

PRIORS is a folder for the priors of universal tags that have each seen no language of some families.
"""

import argparse
import gzip
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import print_header, print_row
from fit_prior import read_treebank
from synthetic import Treebank, Word
from teaching import held_out
from treebanks import treebanks

import distcat
from distcat.arrays import Floats
from distcat.categories.universal.tags import TAGS
from distcat.parsing.chunks.chain import LABELS
from distcat.parsing.chunks.chunker import PAIRS, Chunker, Evidence
from distcat.parsing.reading import TagReader
from distcat.parsing.settings import GroupSettings, SplittingSettings
from distcat.store.location import Location
from distcat.store.tables import write_arrays
from distcat.text.sentences import Sentences

NOMINAL = ("NOUN", "PROPN", "PRON", "NUM", "SYM")
MODIFYING = ("det", "amod", "nummod", "compound", "flat", "clf")
FROM_ENGLISH = "pcm-nsc"  # a creole; it is left out, so that English stays a test


def base_phrases(words: list[Word]) -> list[str]:
    """A nominal, with the unbroken run of its determiners, adjectives, numerals, possessives and compounded words."""
    has_case = {word.head for word in words if word.relation == "case"}

    def owner(place: int) -> int:
        word = words[place]
        is_possessive = (word.relation, word.tag) == ("nmod", "PRON") and place not in has_case
        is_degree = word.relation == "advmod" and words[word.head].relation in ("amod", "nummod")
        joins = (word.relation in MODIFYING or is_possessive or is_degree) and word.tag not in ("PUNCT", "ADP")
        return owner(word.head) if joins and word.head >= 0 else place

    is_first = np.diff([owner(place) for place in range(len(words))], prepend=-1) != 0
    runs = np.cumsum(is_first)
    is_inside = np.isin(runs, runs[[word.tag in NOMINAL for word in words]])
    return [LABELS[label] for label in np.where(is_inside, ~is_first, 2)]


def pairs_in(treebank: Treebank) -> Floats:
    counts = np.zeros((len(TAGS), len(TAGS), 3, 3))
    for words in treebank:
        tags = [TAGS.index(tag) for tag in (*(word.tag for word in words), "PUNCT")]
        labels = [LABELS.index(label) for label in (*base_phrases(words), "O")]
        np.add.at(counts, (tags[:-1], tags[1:], labels[:-1], labels[1:]), 1)
    return counts / counts.sum()


def f1(found: Iterable[str], gold: Iterable[str], shortest: int = 1) -> float:
    """Over phrases of at least so many tokens, with both ends right."""

    def spans(labels: Iterable[str]) -> set[tuple[int, int]]:
        own = np.array([*labels, "O"])
        starts, breaks = np.flatnonzero(own == "B-NP"), np.flatnonzero(own != "I-NP")
        ends = breaks[np.searchsorted(breaks, starts, "right")]
        return {(start, end) for start, end in zip(starts, ends, strict=True) if end - start >= shortest}

    ours, theirs = spans(found), spans(gold)
    return 200 * len(ours & theirs) / (len(ours) + len(theirs))


def english(file: Path) -> None:
    blocks = gzip.decompress(file.read_bytes()).decode().strip().split("\n\n")
    rows = [[line.split() for line in block.split("\n")] for block in blocks]
    sentences, gold = [[row[0] for row in some] for some in rows], [row[2] for some in rows for row in some]
    found = [word.chunk for some in distcat.parse(sentences).analyse_sentences(sentences) for word in some]
    print_header("CoNLL-2000, from its words", "all noun phrases", "of two words or more")
    print_row("F1", f1(found, gold), f1(found, gold, 2))


def scores(treebank: Treebank, tagger: distcat.Tagger | None, pairs: Floats) -> list[float]:
    """From the tags alone, and after learning from the words."""
    words, tags = (
        Sentences.of([[getattr(word, part) for word in some] for some in treebank]) for part in ("form", "tag")
    )
    evidence = Evidence.of(TagReader("upos", GroupSettings(), SplittingSettings(), tagger).tagged(words, tags), pairs)
    gold = [label for some in treebank for label in base_phrases(some)]
    return [f1(chunker(evidence).to_pylist(), gold) for chunker in (Chunker.untrained(), Chunker.learn([evidence]))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", type=Path, metavar="PRIORS")
    given = parser.parse_args()
    banks = {bank.file: bank for bank in treebanks(given.folder) if bank.is_free}
    pairs = {bank: pairs_in(read_treebank(file)) for file, bank in banks.items() if bank.name != FROM_ENGLISH}
    write_arrays(Location.of(PAIRS), {"pairs": np.mean([*pairs.values()], 0, np.float32)})
    english(given.folder / "downstream/conll2000.txt.gz")
    if not given.held_out:
        return
    print_header("treebank", "gold tags", "and the words", "guessed tags", "and the words")
    results = []
    for file, prior in held_out(given.folder / "ud", given.held_out):
        if bank := banks.get(file):
            treebank = read_treebank(file)
            others = np.mean([own for other, own in pairs.items() if other.family != bank.family], 0)
            with patch("distcat.categories.steps.universal.read_prior", return_value=prior):
                tagger = distcat.induce([word.form for word in some] for some in treebank)
            results.append(scores(treebank, None, others) + scores(treebank, tagger, others))
            print_row(bank.name, *results[-1])
    print_row("**mean**", *np.mean(results, 0))


if __name__ == "__main__":
    main()
