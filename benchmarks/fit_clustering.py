"""Fit the weights of joining and placing: python benchmarks/fit_clustering.py DATA [--folds FOLDER]

It rewrites distcat/cluster/weights.parquet, from treebanks without non-commercial terms alone.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, softmax
from threadpoolctl import threadpool_limits
from treebanks import FOLDS, Treebank, folds_of_families, treebanks

import distcat
from distcat.categories import fit
from distcat.categories.steps.staging import stage
from distcat.cluster import ensemble
from distcat.cluster.capitals import tie_capitals
from distcat.cluster.consensus import consensus
from distcat.cluster.cues import Cues
from distcat.cluster.joining import join_alike, log_odds
from distcat.cluster.membership import best_of
from distcat.cluster.placing import Run, gather_choices
from distcat.cluster.settings import ClusterSettings
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.traits import Traits, gathered
from distcat.cluster.weights import BROAD, NARROW, SHIPPED, Grain, Scorer, Weights, write_weights
from distcat.text.sentences import Sentences

RUNS = 6
PAIRS, WORDS = 800, 4000  # examples from each run, and from each corpus
NARROW_TAGS = range(30, 111)  # a treebank's own tag set stands for narrow categories if it has about so many tags
ENGLISH, ENGLISH_WEIGHT = "ud-en-ewt", 20  # narrow categories are mostly judged by the Penn tags, which only it has
STEPS, RATE = 2000, 0.01


@dataclass(frozen=True)
class Corpus:
    shortlist: Shortlist
    traits: Traits
    runs: list[tuple[np.ndarray, Cues]]
    gold: np.ndarray  # item by tag
    weight: int = 1


def prepare(sentences: list[list[str]], tags: list[str], classes: int, weight: int = 1) -> Corpus:
    """Run `induce` up to the joins."""
    found = []

    def keeping(job, gathered, settings):
        found.extend((gathered, stage(job, gathered, settings)))
        return found[-1]

    with TemporaryDirectory() as run, patch.object(fit, "stage", keeping):
        options = {"settings": {"cluster.vectors": 0}, "execution": distcat.Execution(workers=1)}
        distcat.induce(sentences, run, classes=classes, until="stages", **options)
    shortlist, ties = tie_capitals(found[0].shortlist, found[0].items, np.zeros(0, np.int64), classes)
    with patch.object(ensemble, "read_weights"):  # there may be none yet
        staged = best_of(found[1].memberships)[ties.kept]
        shared, runs = ensemble.plan_runs(shortlist, classes, ClusterSettings(runs=RUNS), 0, staged)
    text, (names, numbers) = Sentences.of(sentences), np.unique(tags, return_inverse=True)
    cells = ties.of(text.words)[text.ids], numbers
    gold = sp.coo_array((np.ones(len(tags), np.float32), cells), (shortlist.items, len(names))).toarray()
    return Corpus(shortlist, shared.traits, [ensemble.fine_classes(shared, run)[::2] for run in runs], gold, weight)


def shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / (amounts.sum(-1, keepdims=True) + 1e-9)


def train(
    cues: np.ndarray, slope: Callable, targets: np.ndarray, units: int, decay: float, batch: int, steps: int = STEPS
) -> Scorer:
    """By AdamW, with a little noise on the cues. `slope` gives the loss's gradient from scores and targets."""
    rng, width = np.random.default_rng(0), cues.shape[-1]
    sample = cues.reshape(-1, width)[::7]
    least, most = np.quantile(sample, [0.001, 0.999], axis=0).astype(np.float32)
    mean, spread = sample.mean(0), sample.std(0) + 1e-3
    starts = rng.normal(0, width**-0.5, (width, units)), np.zeros(units), rng.normal(0, 0.05, units)
    inner, bias, outer = parts = [start.astype(np.float32) for start in starts]
    moments = [np.zeros((2, *part.shape), np.float32) for part in parts]
    noise = 0.15 * rng.standard_normal((20_000, width), np.float32)
    for step in range(1, steps + 1):
        chosen = rng.integers(len(cues), size=batch)
        rows = (np.clip(cues[chosen].reshape(-1, width), least, most) - mean) / spread
        rows += noise[rng.integers(len(noise) - len(rows)) :][: len(rows)]
        hidden = np.maximum(rows @ inner + bias, 0)
        errors = slope((hidden @ outer).reshape(targets[chosen].shape), targets[chosen]).ravel() / batch
        back = np.outer(errors, outer) * (hidden > 0)
        rate = RATE * min(step / 30, 1 - step / steps)
        gradients = rows.T @ back, back.sum(0), errors @ hidden
        for part, gradient, (first, second) in zip(parts, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            part -= rate * (first / (np.sqrt(second / (1 - 0.99**step)) + 1e-8) + decay * part)
    inner /= spread[:, None]
    return Scorer(least, most, inner, bias - mean @ inner, outer)


def fit_joining(corpora: list[Corpus]) -> Scorer:
    """To the chance that a token of one class and a token of the other have the same tag."""
    rng, rows, targets = np.random.default_rng(0), [], []
    for corpus in corpora:
        for labels, cues in corpus.runs:
            tags = shares(gathered(labels, len(cues.shares)) @ corpus.gold)
            sizes = np.sqrt(cues.shares[cues.firsts] * cues.shares[cues.seconds])
            chosen = rng.choice(len(sizes), PAIRS * corpus.weight, p=sizes / sizes.sum())
            rows.append(cues.rows(chosen))
            targets.append((tags @ tags.T)[cues.firsts[chosen], cues.seconds[chosen]])
    return train(np.vstack(rows), lambda scores, same: expit(scores) - same, np.concatenate(targets), 48, 0.2, 256)


def joined(corpus: Corpus, joining: Scorer, classes: int) -> tuple[list[Run], np.ndarray]:
    """The runs and their consensus."""
    grain, runs, counts = Grain(joining, joining), [], corpus.traits.counts
    for labels, cues in corpus.runs:
        odds = log_odds(cues, Weights(grain, grain), classes)
        runs.append(Run(labels, join_alike(odds, cues, counts.sum(), classes), odds))
    return runs, consensus([run.labels for run in runs], counts, classes)


def fit_placing(corpora: list[Corpus], joining: Scorer, classes: int) -> Scorer:
    """To the chance that a token goes to some category that stands for its tag."""
    rng, rows, targets = np.random.default_rng(0), [], []
    for corpus in corpora:
        runs, labels = joined(corpus, joining, classes)
        choices = gather_choices(corpus.shortlist, corpus.traits, runs, labels, classes)
        counts = corpus.traits.counts[: len(choices.cues)]
        chosen = rng.choice(len(counts), WORDS * corpus.weight, p=counts / counts.sum())
        stands_for = shares(shares(gathered(labels, classes) @ corpus.gold) ** 3)
        rows.append(choices.cues[chosen])
        targets.append(np.take_along_axis(shares(corpus.gold[chosen]) @ stands_for.T, choices.candidates[chosen], 1))

    def slope(scores: np.ndarray, suits: np.ndarray) -> np.ndarray:
        chances = softmax(scores, 1)
        return chances - shares(chances * (suits + 0.03))

    return train(np.vstack(rows), slope, np.vstack(targets), 32, 0.1, 128)


def fit_grain(corpora: list[Corpus], classes: int) -> Grain:
    joining = fit_joining(corpora)
    return Grain(joining, fit_placing(corpora, joining, classes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=Path, help="also write weights that leave families out here, for held_out.py")
    given = parser.parse_args()
    banks = treebanks(given.data)
    broad, narrow = {}, []
    for bank in [*banks, Treebank(ENGLISH, given.data / f"{ENGLISH}.conllu.gz", "Indo-European", True)]:
        if bank.is_free:
            sentences, universal, own = bank.read()
            broad[bank] = prepare(sentences, universal, BROAD)
            if len(set(own)) in NARROW_TAGS:
                narrow.append(prepare(sentences, own, NARROW, ENGLISH_WEIGHT if bank.name == ENGLISH else 1))
                print("Narrow:", bank.name, flush=True)
    write_weights(SHIPPED, Weights(fit_grain(list(broad.values()), BROAD), fit_grain(narrow, NARROW)))
    folds = folds_of_families(banks)
    for fold in range(FOLDS if given.folds else 0):
        grain = fit_grain([corpus for bank, corpus in broad.items() if folds[bank.family] != fold], BROAD)
        write_weights(given.folds / f"{fold}.parquet", Weights(grain, grain))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
