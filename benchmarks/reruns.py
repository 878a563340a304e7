"""What reruns keep, and what seeds are worth: python benchmarks/reruns.py DATA"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import CORPORA, conllu_sentences, print_header, print_row

import distcat


def rows_of(sentence: str) -> list[list[str]]:
    return [line.split("\t") for line in sentence.split("\n") if line[:1].isdigit()]


def growth(gold: Path, scratch: Path, first_share: float, additions: int) -> None:
    """The corpus arrives in its own order, so later text is of other genres: its last quarter is mostly fiction."""
    sentences, corpus = conllu_sentences(gold), scratch / f"corpus-{additions}-{first_share}"
    cuts = [0, *np.linspace(first_share * len(sentences), len(sentences), additions + 1).astype(int)]
    old = [[row[1] for row in rows_of(sentence)] for sentence in sentences[: cuts[1]]]
    corpus.mkdir()
    tags = []
    for night in range(additions + 1):
        (corpus / f"{night:02}.conllu").write_text("".join(sentences[cuts[night] : cuts[night + 1]]), "utf-8")
        tagger = distcat.induce(corpus, run := corpus / "run")
        if night in (0, additions):
            tags.append(np.concatenate(tagger.tag_sentences(old)))
    distcat.induce(gold, scratch / "fresh")
    scores = (distcat.evaluate(folder, gold, column="xpos")["many_to_one"] for folder in (run, scratch / "fresh"))
    print_row(
        f"{first_share:.0%}, then {additions} × {(1 - first_share) / additions:.1%}",
        100 * np.mean(tags[0] == tags[1]),
        *scores,
    )


def seeded(data: Path, scratch: Path, name: str) -> list[float]:
    """The seeds stand in for a linguist: each tag's five commonest words that have it nine times in ten."""
    gold, (classes, column, _) = data / f"{name}.conllu.gz", CORPORA[name]
    tags = defaultdict(Counter)
    for row in (row for sentence in conllu_sentences(gold) for row in rows_of(sentence)):
        tags[row[1]][row[3 if column == "upos" else 4]] += 1
    seeds = defaultdict(list)
    for word in sorted(tags, key=lambda word: -tags[word].total()):
        ((tag, count),) = tags[word].most_common(1)
        if count >= 0.9 * tags[word].total() and (tag in seeds or len(seeds) < classes):
            seeds[tag].append(word)
    lines = (f"{word}\t{tag}\n" for tag, words in seeds.items() for word in words[:5])
    (file := scratch / f"{name}.tsv").write_text("".join(lines), "utf-8")
    scores = []
    for run, path in ((scratch / f"{name}-plain", None), (scratch / f"{name}-seeded", file)):
        distcat.induce(gold, run, classes=classes, seeds=path)
        scores.append(distcat.evaluate(run, gold, column=column))
    return [score[measure] for measure in ("many_to_one", "one_to_one") for score in scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with TemporaryDirectory() as folder:
        print_header("brown arrives as", "old tokens that keep their number", "many-to-one", "a fresh run's")
        for first_share, additions in ((10 / 11, 1), (0.85, 30), (0.7, 30)):
            growth(data / "brown.conllu.gz", Path(folder), first_share, additions)
        print_header("corpus", "many-to-one", "with seeds", "one-to-one", "with seeds")
        rows = []
        for name in CORPORA:
            rows.append(seeded(data, Path(folder), name))
            print_row(name, *rows[-1])
        print_row("**mean**", *np.mean(rows, 0))


if __name__ == "__main__":
    main()
