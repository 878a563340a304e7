"""Attachment scores in many languages: python benchmarks/grammars.py DATA WORK [--set KEY=VALUE] [--part NAME]

DATA and WORK are as for fit_scorer.py. Each treebank is parsed by a default run on its own words, in which neither the
tagger's prior nor the scorer has seen a language of its family. The part `trees` compares with ufal.udpipe if it is
installed.
"""

import argparse
import random
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from common import conllu_sentences, print_header, print_row
from fit_prior import read_treebank
from fit_scorer import GOLD, scorer_without, tagger_of, with_trees
from treebanks import Treebank

import distcat
from distcat.parsing.lexicon.order import WordOrder, word_order
from distcat.settings import parse_assignments

TAGS = {"gold UPOS": GOLD, "raw text": 0, "200 answers": 200}
CORRECTED, WITH_TREES = 50, ("wo-wtb", "tr-boun", "vi-vtb", "lt-alksnis")
ONE_THREAD = distcat.Execution(workers=1)


class Benchmark:
    def __init__(self, data: Path, work: Path, settings: dict[str, str]) -> None:
        self.data, self.work, self.settings = data, work, settings

    def learn(self, bank: Treebank, answers: int | None, text: Path, run: str, **settings: Any) -> distcat.Parser:
        tagger = None if answers is GOLD else tagger_of(bank, self.work, answers)
        weights = scorer_without(bank.family, self.data, self.work)
        with patch("distcat.parsing.guiding.read_weights", return_value=weights):
            return distcat.parse(text, run, categories=tagger, settings=self.settings | settings, execution=ONE_THREAD)

    def scores(self, bank: Treebank, answers: int | None, text: Path, gold: Path, **settings: Any) -> dict[str, Any]:
        with TemporaryDirectory() as run:
            return distcat.evaluate(self.learn(bank, answers, text, run, **settings), gold)

    def languages(self) -> None:
        print_header("treebank", "adjacent word", *(f"{name}: {score}" for name in TAGS for score in ("UAS", "LAS")))
        families = defaultdict(list)
        for bank in with_trees(self.data):
            found = [self.scores(bank, answers, bank.file, bank.file) for answers in TAGS.values()]
            baseline = max(found[0]["next_word_uas"], found[0]["previous_word_uas"])
            families[bank.family].append(row := [baseline, *(one[name] for one in found for name in ("uas", "las"))])
            print_row(bank.name, *row)
        for family, rows in families.items():
            print_row(f"{family} ({len(rows)})", *np.mean(rows, 0))
        table = np.concatenate(list(families.values()))
        print_row("**mean**", *table.mean(0))
        print_row(
            "below the adjacent word", "", *(cell for uas in table.T[1::2] for cell in (sum(uas < table[:, 0]), ""))
        )

    def order(self) -> None:
        """How often each row of the word order agrees with the same count in the gold trees."""
        verdicts = defaultdict[tuple[str, str], Counter[str]](Counter)
        for bank in with_trees(self.data):
            right = gold_order(bank)
            for name in ("raw text", "gold UPOS"):
                with TemporaryDirectory() as run:
                    found = self.learn(bank, TAGS[name], bank.file, run).word_order()
                for ours, gold in zip(found, right, strict=True):
                    if gold["order"] != "unknown":
                        verdict = {ours["order"]: "right", "either": "either"}.get(gold["order"], "reversed")
                        verdicts[name, ours["word"]][verdict if ours["order"] in ("before", "after") else "none"] += 1
        print_header("tags", "word", *(kinds := ("right", "either", "reversed", "none")))
        for key, counts in sorted(verdicts.items()):
            print_row(*key, *(counts[kind] for kind in kinds))

    def trees(self) -> None:
        """Some sentences keep their tags and trees. The rest have only words, and are scored."""
        print_header(
            f"{CORRECTED} trees", *(f"{name}: {s}" for name in ("none", "distcat", "UDPipe") for s in ("UAS", "LAS"))
        )
        for bank in (bank for bank in with_trees(self.data) if bank.name in WITH_TREES):
            random.Random(0).shuffle(sentences := conllu_sentences(bank.file))
            given, rest = "".join(sentences[:CORRECTED]), "".join(sentences[CORRECTED:])
            with TemporaryDirectory() as scratch:
                (text := Path(scratch, "text.conllu")).write_text(given + only_words(rest), "utf-8")
                (gold := Path(scratch, "gold.conllu")).write_text(rest, "utf-8")
                found = [self.scores(bank, 0, text, gold, use_trees=uses) for uses in (False, True)]
            peer: list[Any] = ["", ""]
            with suppress(ImportError):
                peer = udpipe_scores(given, rest)
            print_row(bank.name, *(one[name] for one in found for name in ("uas", "las")), *peer)


def gold_order(bank: Treebank) -> list[WordOrder]:
    arcs = [
        {"dependent": "", "dependent_tag": word.tag, "relation": word.relation, "count": 1}
        | {"governor": "", "governor_tag": tree[word.head].tag, "is_before": place < word.head}
        for tree in read_treebank(bank.file)
        for place, word in enumerate(tree)
        if word.head >= 0
    ]
    return word_order(pa.Table.from_pylist(arcs))


def words_in(conllu: str) -> list[list[list[str]]]:
    lines = ([line.split("\t") for line in block.split("\n")] for block in conllu.strip().split("\n\n"))
    return [[row for row in rows if row[0].isdigit()] for rows in lines]


def only_words(conllu: str) -> str:
    return "".join("".join("\t".join(row[:2] + ["_"] * 8) + "\n" for row in rows) + "\n" for rows in words_in(conllu))


def udpipe_scores(given: str, gold: str) -> list[float]:
    """Its tagger and parser with their default options, on the gold tokens."""
    from ufal import udpipe

    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(given)
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    with TemporaryDirectory() as scratch:
        trained = udpipe.Trainer.train("morphodita_parsito", sentences, udpipe.Sentences(), "none", "", "")
        (file := Path(scratch, "model")).write_bytes(trained)
        model = udpipe.Model.load(str(file))
    parsed = udpipe.Pipeline(model, "conllu", "", "", "conllu").process(only_words(gold))
    both = (
        zip(*pair, strict=True) for pair in zip(words_in(parsed), words_in(gold), strict=True) if len(pair[1]) <= 100
    )
    pairs = [(ours, right) for some in both for ours, right in some if right[3] != "PUNCT"]
    is_attached = np.array([ours[6] == right[6] for ours, right in pairs])
    is_named = np.array([ours[7].partition(":")[0] == right[7].partition(":")[0] for ours, right in pairs])
    return [100 * is_attached.mean(), 100 * (is_attached & is_named).mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--set", action="append", default=[], help="a setting of parse")
    parser.add_argument("--part", choices=(parts := ("languages", "order", "trees")))
    given = parser.parse_args()
    benchmark = Benchmark(given.data, given.work, parse_assignments(given.set))
    for part in [given.part] if given.part else parts:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
