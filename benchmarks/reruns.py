"""What reruns keep and cost, and what seeds are worth: python benchmarks/reruns.py DATA"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import CORPORA, DISTCAT, conllu_sentences, measure, print_header, print_row, unpacked
from generate import write_text

import distcat
from distcat.categories.top_up import additions as topping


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


def costs(title: str, corpus: Path, scratch: Path) -> None:
    """Of reruns after one more line, as percentages of the first run's CPU time. The corpus has one file."""
    (file,), command = corpus.iterdir(), (*DISTCAT, "induce", corpus, "--out", run := scratch / f"{corpus.name}-run")
    first, shares = measure(*command), []
    for night, (target, percent) in enumerate(((corpus / "more.txt", 0.5), (file, 0.5), (corpus / "most.txt", 0))):
        with target.open("a") as text:
            text.write(f"This is line{night} of the 1un 2ad text that came in late .\n")
        shares.append(100 * measure(*command, "--set", f"top_up={percent}").cpu / first.cpu)
    print_row(title, f"{distcat.versions(run)[0]['words']:,}", first.cpu, *shares)


def new_words(data: Path, scratch: Path, name: str) -> list[float]:
    """The last run adds every tenth sentence. A category stands for its commonest gold tag in the older text."""
    classes, column, _ = CORPORA[name]
    sentences, field = conllu_sentences(data / f"{name}.conllu.gz"), 3 if column == "upos" else 4
    parts = {"old": [one for n, one in enumerate(sentences) if n % 10], "new": sentences[::10]}
    files = [scratch / f"{name}-{part}.conllu" for part in parts]
    for file, part in zip(files, parts.values(), strict=True):
        file.write_text("".join(part), "utf-8")
    old, new = ([(row[1], row[field]) for one in part for row in rows_of(one)] for part in parts.values())
    seen, scores = {word for word, _ in old}, []
    for percent in (100, 0):
        for corpus in (files[:1], files):
            distcat.induce(corpus, run := scratch / f"{name}-{percent}", classes=classes, settings={"top_up": percent})
        rows = distcat.Lexicon(run).sql("SELECT word, category FROM lexicon").to_pydict()
        categories, tags = dict(zip(*rows.values(), strict=True)), defaultdict(Counter)
        for word, tag in old:
            tags[categories.get(word)][tag] += 1
        best = {category: own.most_common(1)[0][0] for category, own in tags.items()}
        scores.append(100 * np.mean([best.get(categories.get(word)) == tag for word, tag in new if word not in seen]))
    return scores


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


def growth_table(data: Path, scratch: Path) -> None:
    print_header("brown arrives as", "old tokens that keep their number", "many-to-one", "a fresh run's")
    for first_share, additions in ((10 / 11, 1), (0.85, 30), (0.7, 30)):
        growth(data / "brown.conllu.gz", scratch, first_share, additions)


def cost_table(data: Path, scratch: Path) -> None:
    print_header("corpus", "words", "first run, CPU s", "a line in a new file, %", "appended, %", "a whole rerun, %")
    (english := scratch / "english").mkdir()
    costs("english-mix", unpacked(data / "english-mix.txt.gz", english).parent, scratch)
    costs("made-up text", write_text(scratch / "made-up", 6_000_000, 1.063), scratch)


def new_word_table(data: Path, scratch: Path) -> None:
    topping.LEAST_TOKENS = 0  # the gold corpora are too small to be topped up
    print_header("new words' tokens, many-to-one", "top-up", "whole rerun")
    print_means({name: new_words(data, scratch, name) for name in CORPORA})


def seed_table(data: Path, scratch: Path) -> None:
    print_header("corpus", "many-to-one", "with seeds", "one-to-one", "with seeds")
    print_means({name: seeded(data, scratch, name) for name in CORPORA})


def print_means(rows: dict[str, list[float]]) -> None:
    for name, row in rows.items():
        print_row(name, *row)
    print_row("**mean**", *np.mean(list(rows.values()), 0))


TABLES = {"growth": growth_table, "cost": cost_table, "new-words": new_word_table, "seeds": seed_table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        for name in given.tables:
            (scratch := Path(folder, name)).mkdir()
            TABLES[name](given.data, scratch)


if __name__ == "__main__":
    main()
