"""Fit the networks that guide segmentation: python benchmarks/fit_segmentation.py DATA [--held-out]

Each round's network is a semi-Markov CRF over the cues that the rounds before it leave. It is fitted on text with its
spaces removed, none of which has non-commercial terms: treebanks, and the Japanese side of the Kyoto Free Translation
Task. With --held-out nothing is written: each gold corpus is scored by networks that saw no language of its family.
"""

import argparse
import gzip
import random
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from common import print_header, print_row
from fit_prior import read_treebank
from talk import Line, spelt, talk
from threadpoolctl import threadpool_limits
from treebanks import treebanks

import distcat
from distcat.arrays import offsets_of, take_rows
from distcat.cluster.weights import Scorer, write_scorers
from distcat.engines.local import LocalEngine
from distcat.learn.model import UNIT
from distcat.segmentation.model.cues import Evidence
from distcat.segmentation.model.guide import SHIPPED, Guide
from distcat.segmentation.model.kinds import Kinds
from distcat.segmentation.model.substrings import Lattice
from distcat.segmentation.model.support import count_at_edges, find_substrings
from distcat.segmentation.model.unigram import WORDS, UnigramExpectation
from distcat.segmentation.settings import SegmentationSettings
from distcat.segmentation.symbol_classes import classify
from distcat.store.location import Location
from distcat.text.sentences import Sentences
from distcat.text.shards import write_shard

ROUNDS, UNITS, STEPS, RATE, DECAY, NOISE = 4, 64, 1000, 8e-3, 0.15, 0.15
LEANING = 0.3  # the spread of the nats that are added to all the words of a corpus before an E-step
EXAMPLES, BATCH = 8000, 1000  # symbols: of a corpus of weight one, and of a step
UNSPACED = {"zh-gsd": 4, "yue-hk": 1, "lzh-kyoto": 0.5, "ja-gsd": 3, "th-tud": 3, "vi-vtb": 2, "ko-kaist": 0.5}
FOLDS = (
    {"Indo-European": ["br-phono"], "Japonic": ["ja-gsd"], "Niger-Congo": ["mboshi"]},
    {"Sino-Tibetan": ["zh-gsdsimp"], "Kra-Dai": ["th-tud"], "Turkic": ["tr-childes"]},
)


class Corpus(NamedTuple):
    family: str
    guide: Guide
    lattice: Lattice  # of the whole text
    examples: Sentences  # the symbols of each word of some lines
    ends_line: np.ndarray  # for each of those words


class Batch(NamedTuple):
    lattice: Lattice  # its edges are rows of the cues, or one more if they are ruled out
    cues: np.ndarray
    gold: np.ndarray


def first_symbols(lines: Iterable[Line], most: float) -> list[Line]:
    taken = []
    for line in lines:
        if (most := most - sum(map(len, line))) < 0:
            break
        taken.append(line)
    return taken


def texts(data: Path) -> Iterator[tuple[str, list[Line], float]]:
    """Each with its family and its weight."""
    for number, bank in enumerate(bank for bank in treebanks(data) if bank.is_free):
        sentences, rng = read_treebank(bank.file), random.Random(number)
        # Vietnamese has a space between syllables, which then stand for the characters of a script like Chinese.
        symbols = (lambda form: tuple(form.lower().split())) if bank.name == "vi-vtb" else spelt
        lines = [[symbols(word.form) for word in words if word.form.strip()] for words in sentences]
        if bank.name in UNSPACED:
            yield bank.family, lines, UNSPACED[bank.name]
            if bank.name in ("zh-gsd", "th-tud"):
                yield bank.family, lines[: len(lines) // 5], 1
        elif number % 4:
            yield bank.family, first_symbols(talk(sentences, rng, number % 4 > 1), 90_000), 1
        else:
            yield bank.family, first_symbols(lines, 70_000), 0.7
    english = read_treebank(data / "ud-en-ewt.conllu.gz")[:6000]
    for seed in range(4):
        yield "Indo-European", first_symbols(talk(english, random.Random(seed), seed > 0), 90_000), 1
    with gzip.open(data / "align/ja-en.bitext.gz", "rt", encoding="utf-8") as pairs:
        lines = [list(map(spelt, pair.partition("|||")[0].split())) for pair in pairs]
    yield "Japonic", lines, 2


def prepare(family: str, lines: list[Line], weight: float) -> Corpus:
    distinct = {tuple(chain.from_iterable(line)): line for line in lines if line}
    text, settings, engine = Sentences.of(list(distinct)).sorted(), SegmentationSettings(), LocalEngine(1)
    with TemporaryDirectory() as folder:
        write_shard(shard := Location.of(folder) / "lines.parquet", {"symbols": text})
        substrings = find_substrings(engine, [shard], settings.words, is_sparing=True)
        kinds = Kinds.of(substrings, text)
        at_edges = count_at_edges(engine, [shard], substrings, kinds.is_mark)
    evidence = Evidence(substrings, at_edges, classify(substrings, text, {}, settings), kinds.numbers, largest=np.inf)
    chosen = first_symbols(random.Random(0).sample(list(distinct.values()), len(distinct)), weight * EXAMPLES)
    ends_line = np.array([index == len(line) - 1 for line in chosen for index in range(len(line))])
    guide = Guide(evidence, np.zeros(len(substrings), bool))
    return Corpus(family, guide, substrings.lattice(text), Sentences.of(list(chain.from_iterable(chosen))), ends_line)


def expected_counts(lattice: Lattice, log_scores: np.ndarray) -> np.ndarray:
    counts = {WORDS: np.zeros(len(log_scores), np.int64)}
    UnigramExpectation(None, np.ones(len(log_scores))).expect(lattice, {WORDS: np.exp(log_scores)}, False, counts)
    return counts[WORDS] / UNIT


def examples_of(corpus: Corpus, rows: np.ndarray, usage: np.ndarray) -> Batch:
    """A line is cut at a gold word that is no candidate."""
    evidence, words = corpus.guide.evidence, corpus.examples
    places = np.full(len(evidence.substrings), -1)
    places[rows] = np.arange(len(rows))
    alone = evidence.substrings.lattice(words)
    fans, firsts = alone.fans[words.offsets[:-1]], offsets_of(alone.fans)[words.offsets[:-1]]
    is_kept = (fans == words.lengths) & (places[alone.edges[firsts + fans - 1]] >= 0)
    kept, ends = words.take(np.flatnonzero(is_kept)), (corpus.ends_line | ~np.roll(is_kept, -1))[is_kept]
    lines, fans, edges = evidence.substrings.lattice(
        Sentences(kept.words, kept.ids, kept.offsets[np.append(True, ends)])
    )
    gold = np.zeros(len(edges), np.float32)
    gold[offsets_of(fans)[kept.offsets[:-1]] + kept.lengths - 1] = 1
    is_live = places[edges] >= 0
    cues = np.vstack((evidence.cues[:, edges[is_live]], usage[:, places[edges[is_live]]])).T
    return Batch(Lattice(lines, fans, is_live), cues, gold[is_live])


def shuffled(parts: list[Batch], rng: np.random.Generator) -> list[Batch]:
    """Batches that mix the lines of all the corpora."""
    lines = offsets_of(np.concatenate([np.diff(part.lattice.lines) for part in parts]))
    fans, is_live = (np.concatenate([part.lattice[field] for part in parts]) for field in (1, 2))
    cues, gold = (np.concatenate([part[field] for part in parts]) for field in (1, 2))
    cues, edge_lines, batches = np.ascontiguousarray(cues), offsets_of(fans)[lines], []
    cue_lines = offsets_of(is_live)[edge_lines]
    for some in np.array_split(rng.permutation(len(lines) - 1), lines[-1] // BATCH):
        (offsets, symbols), live = take_rows(lines, some), is_live[take_rows(edge_lines, some)[1]]
        edges, rows = np.where(live, np.cumsum(live) - 1, live.sum()).astype(np.int32), take_rows(cue_lines, some)[1]
        batches.append(Batch(Lattice(offsets, fans[symbols], edges), cues[rows], gold[rows]))
    return batches


def gradients(parts: list[np.ndarray], batch: Batch) -> list[np.ndarray]:
    """Of the gold segmentation's negated log probability."""
    inner, bias, outer = parts
    hidden = batch.cues @ inner
    hidden += bias
    scores = np.append(np.maximum(hidden, 0, out=hidden) @ outer, -np.inf).astype(np.float64)
    errors = (expected_counts(batch.lattice, scores)[:-1] - batch.gold).astype(inner.dtype)
    back = (hidden > 0) * errors[:, None]
    return [batch.cues.T @ back * outer, back.sum(0) * outer, errors @ hidden]


def train(examples: list[Batch], start: Scorer | None) -> Scorer:
    """By AdamW, from the last round's network. Noise on the cues keeps it from learning the few languages by heart."""
    batches = shuffled(examples, rng := np.random.default_rng(0))
    sample = np.concatenate([batch.cues for batch in batches[:40]])
    (least, most), width = np.quantile(sample, [0.0002, 0.9998], axis=0).astype(np.float32), sample.shape[1]
    mean, spread = sample.mean(0), sample.std(0) + 0.05
    for batch in batches:
        batch.cues[:] = (np.clip(batch.cues, least, most) - mean) / spread
    starts = [rng.normal(0, 0.5 * width**-0.5, (width, UNITS)), np.zeros(UNITS), rng.normal(0, 0.1, UNITS)]
    if start:
        known = np.pad(start.inner, ((0, width - len(start.inner)), (0, 0)))
        starts = [known * spread[:, None], start.bias + mean @ known, start.outer]
    inner, bias, outer = parts = [part.astype(np.float32) for part in starts]
    moments = [np.zeros((2, *part.shape), np.float32) for part in parts]
    noise = NOISE * rng.standard_normal((20_000 + max(len(batch.gold) for batch in batches), width), np.float32)
    for step in range(1, STEPS + 1):
        batch, rate = batches[step % len(batches)], RATE * min(step / 30, 1 - step / STEPS)
        batch = batch._replace(cues=batch.cues + noise[rng.integers(20_000) :][: len(batch.cues)])
        for part, gradient, (first, second) in zip(parts, gradients(parts, batch), moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            part -= rate * (first / (np.sqrt(second / (1 - 0.99**step)) + 1e-6) + DECAY * part)
    inner /= spread[:, None]
    return Scorer(least, most, inner, bias - mean @ inner, outer)


def fit(corpora: list[Corpus]) -> Iterator[Scorer]:
    sizes = [len(corpus.guide.evidence.substrings) for corpus in corpora]
    unused = [(np.arange(size), np.zeros((0, size), np.float32)) for size in sizes]
    yield (scorer := train([examples_of(corpus, *own) for corpus, own in zip(corpora, unused, strict=True)], None))
    scores = [corpus.guide.first_scores(scorer) for corpus in corpora]
    shapes = [np.zeros(corpus.guide.shapes.distribution.weight_shape) for corpus in corpora]
    rng = np.random.default_rng(0)
    for _ in range(ROUNDS):
        # Words that are too short or too long breed more of the same, unless the next round has learnt to undo that.
        states = zip(corpora, shapes, (own + rng.normal(0, LEANING) for own in scores), strict=True)
        learnt = [one.guide.learn(weights, expected_counts(one.lattice, own)) for one, weights, own in states]
        shapes, uses = [own[0] for own in learnt], [(one, own[1:]) for one, own in zip(corpora, learnt, strict=True)]
        yield (scorer := train([examples_of(corpus, *use) for corpus, use in uses], scorer))
        scores = [corpus.guide.scores(scorer, *use) for corpus, use in uses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of gold corpora")
    parser.add_argument("--held-out", action="store_true")
    arguments = parser.parse_args()
    corpora = [prepare(*text) for text in texts(arguments.data)]
    if not arguments.held_out:
        write_scorers(SHIPPED, list(fit(corpora)))
        return
    print_header("corpus", "token F1 with its family left out")
    for fold in FOLDS:
        scorers = list(fit([corpus for corpus in corpora if corpus.family not in fold]))
        for name in chain.from_iterable(fold.values()):
            text = arguments.data / f"segment/{name}.txt.gz"
            with patch("distcat.segmentation.training.read_scorers", return_value=scorers), TemporaryDirectory() as run:
                distcat.segment(text, run)
                print_row(name, distcat.evaluate(run, text)["token_f1"])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
