"""Sentences and tokens against treebanks, and the cost of raw prose: python benchmarks/tokenising.py DATA"""

import argparse
import json
import random
import re
import shutil
import textwrap
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from common import DISTCAT, conllu_sentences, measure, print_header, print_row, unpacked, word_count_seconds

from distcat.text.habits import with_habits
from distcat.text.judging import choose_tokenizer
from distcat.text.sentences import STRING
from distcat.text.settings import TextSettings
from distcat.text.tokenizers import tokenise

LAYOUTS = ("lines", "paragraphs", "wrapped")
UNCOUNTED = re.compile(r"[\s\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
READINGS = ("0.2", "default", "--language")


def written(sentence: str) -> tuple[str, list[str]]:
    """Its text, and its tokens as they stand there: a multiword token is one."""
    tokens, covered = [], 0
    for number, form, *_ in (line.split("\t") for line in sentence.strip().split("\n") if line[0] != "#"):
        if "." not in number and int(number.split("-")[0]) > covered:
            tokens.append(form)
            covered = int(number.split("-")[-1])
    return re.search(r"(?m)^# text = ?(.*)", sentence)[1].strip(), tokens


def laid_out(sentences: list[str], layout: str) -> str:
    if layout == "lines":
        return "\n".join(sentences)
    draw, paragraphs = random.Random(0), [[]]
    for sentence in sentences:
        paragraphs[-1].append(sentence)
        paragraphs += [[]] * (draw.random() < 0.25)
    is_wide = len(re.findall("[\u3000-\u9fff]", "".join(sentences))) > sum(map(len, sentences)) / 2
    texts = [("" if is_wide else " ").join(paragraph) for paragraph in paragraphs if paragraph]
    if layout == "paragraphs":
        return "\n".join(texts)
    return "\n\n".join(textwrap.fill(text, 36 if is_wide else 72) for text in texts)


def f1(found: list[str], gold: list[str]) -> float:
    """Of their spans, counted in the characters that no tokeniser leaves out."""
    lengths = ([len(UNCOUNTED.sub("", one)) for one in some] for some in (found, gold))
    ours, theirs = (set(pairwise(accumulate(some, initial=0))) for some in lengths)
    return 200 * len(ours & theirs) / (len(ours) + len(theirs))


def agreement(data: Path) -> None:
    """Over the treebanks whose text is raw, each read from its own text alone."""
    print_header("treebank", *(f"{layout}, {reading}" for layout in (*LAYOUTS, "tokens") for reading in READINGS))
    rows = []
    for file in sorted(data.glob("ud/*.conllu.gz")):
        pairs = [
            pair
            for pair in map(written, conllu_sentences(file)[:1500])
            if "".join(pair[0].split()) == "".join("".join(pair[1]).split())
        ]
        texts, tokens = [text for text, _ in pairs], [token for _, some in pairs for token in some]
        if (tokenizer := choose_tokenizer("\n".join(texts))) not in ("unicode", "spaced"):
            continue
        row = []
        for layout in LAYOUTS:
            text = laid_out(texts, layout)
            learnt = with_habits(TextSettings(tokenizer=tokenizer), text)
            old, named = TextSettings(tokenizer="unicode", rules=1), {"language": file.name.split("-")[0]}
            readings = [
                tokenise(pa.array([text], STRING), one)[0].to_lists()
                for one in (old, learnt, learnt.model_copy(update=named))
            ]
            row += [f1(list(map("".join, found)), texts) for found in readings]
        rows.append(row + [f1([token for some in found for token in some], tokens) for found in readings])
        print_row(file.name.split(".")[0], *rows[-1])
    print_row(f"mean of {len(rows)}", *np.mean(rows, 0))
    print_row("median", *np.median(rows, 0))


def write_prose(corpus: Path, file: Path, sentences_in_a_row: int) -> Path:
    """The corpus with its punctuation put back on its words."""
    text = re.sub(r" ([,.;:!?)%]|'s\b|n't\b)", r"\1", corpus.read_text("utf-8")).replace("( ", "(")
    lines = re.sub(r'" ([^"\n]*) "', r'"\1"', text).splitlines()
    rows = (" ".join(lines[n : n + sentences_in_a_row]) for n in range(0, len(lines), sentences_in_a_row))
    file.write_text("".join(json.dumps({"id": n, "text": row}) + "\n" for n, row in enumerate(rows)), "utf-8")
    return file


def speed(data: Path, scratch: Path, repeats: int) -> None:
    corpus = unpacked(data / "english-mix.txt.gz", scratch)
    inputs = {
        "tokenised text": corpus,
        "raw prose in JSON Lines, 20 sentences a row": write_prose(corpus, scratch / "pages.jsonl", 20),
        "raw prose in JSON Lines, a sentence a row": write_prose(corpus, scratch / "sentences.jsonl", 1),
    }

    def induce(file: Path) -> float:
        shutil.rmtree(scratch / "run", ignore_errors=True)
        return measure(*DISTCAT, "induce", file, "--out", scratch / "run", "--config", "fast", "--workers", 1).cpu

    print_header("`induce --config fast` on", "word counts", "CPU, s")
    for title, file in inputs.items():
        seconds = min(induce(file) for _ in range(repeats))  # the first may compile
        print_row(title, seconds / word_count_seconds(file), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["agreement", "speed"])
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.only != "speed":
        agreement(given.data)
    if given.only != "agreement":
        with TemporaryDirectory() as scratch:
            speed(given.data, Path(scratch), given.repeats)


if __name__ == "__main__":
    main()
