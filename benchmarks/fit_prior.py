"""Fit the prior behind universal tags: python benchmarks/fit_prior.py DATA [--held-out]

DATA/ud holds NAME.conllu.gz with an index.tsv of each one's name, family and licence. A treebank with
non-commercial terms is never fitted on. With --held-out, each treebank then gets a default run whose
prior has seen no language of its family, and the accuracies are printed.
"""

import argparse
import gc
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from common import conllu_sentences, print_header, print_row
from synthetic import Treebank, Word, invent
from threadpoolctl import threadpool_limits
from treebanks import FOLDS, folds_of_families, treebanks

import distcat
from distcat.categories.universal.measures import tally
from distcat.categories.universal.prior import WEIGHTS, Network, Prior, softmax, write_prior
from distcat.categories.universal.sample import Sample
from distcat.categories.universal.statistics import Statistics
from distcat.categories.universal.tags import TAGS
from distcat.text.sentences import Sentences

INVENTED = (15_000, 25_000, 40_000, 8_000, 20_000, 30_000)  # the tokens of the languages made from each treebank
ROWS, POWER = 1500, 0.75  # about so many words of each language are examples, weighed by their counts to this power
UNITS, STEPS, BATCH, RATE, DECAY, NOISE = 160, 2400, 256, 4e-3, 0.8, 0.3
MOST_GOLD = 0.7


class Language(NamedTuple):
    family: str
    statistics: Statistics
    gold: np.ndarray  # each word's shares of the tags
    rows: np.ndarray  # the words that are examples
    weights: np.ndarray
    is_real: bool = False


def read_treebank(file: Path) -> Treebank:
    def word(cells: list[str]) -> Word:
        head = -1 if cells[6] == "_" else int(cells[6]) - 1
        return Word(cells[1], cells[2], cells[3] if cells[3] in TAGS else "X", head, cells[7].partition(":")[0])

    rows = ([line.split("\t") for line in sentence.split("\n")] for sentence in conllu_sentences(file))
    return [[word(cells) for cells in some if cells[0].isdigit()] for some in rows]


def language_of(family: str, sentences: list[list[tuple[str, str]]], seed: int) -> Language:
    sample = Sample.of(Sentences.of([[form for form, _ in some] for some in sentences]), seed)
    tags, mass = np.array([TAGS.index(tag) for some in sentences for _, tag in some]), sample.counts**POWER
    gold = tally(sample.sentences.ids, tags, (len(mass), len(TAGS))).toarray() / sample.counts[:, None]
    chances = np.minimum(ROWS * mass / mass.sum(), 1)
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(mass)) < chances)
    weights = (mass / chances)[rows].astype(float)
    return Language(family, Statistics(sample), gold, rows, weights / weights.sum())


def languages_of(family: str, treebank: Treebank, seed: int) -> list[Language]:
    """The real one, which counts twice, and those invented from it."""
    real = language_of(family, [[(word.form, word.tag) for word in some] for some in treebank], seed)
    invented = (language_of(family, invent(treebank, own, size), own) for own, size in enumerate(INVENTED, seed + 1))
    return [real._replace(weights=2 * real.weights, is_real=True), *invented]


def train(languages: list[Language], examples: list[np.ndarray], seed: int = 0) -> Network:
    """By AdamW. Noise on the features and a strong decay keep it from learning the few languages by heart."""
    rng, x = np.random.default_rng(seed), np.concatenate(examples)
    y, weights = (
        np.concatenate([own.gold[own.rows] for own in languages]),
        np.concatenate([own.weights for own in languages]),
    )
    batches = rng.choice(len(x), (STEPS, BATCH), p=weights / weights.sum())
    some, width = x[batches[:50].ravel()], x.shape[1]
    mean, scale = some.mean(0), 1 / (some.std(0) + 0.02)
    noise = NOISE * rng.standard_normal(20 * BATCH * width, np.float32)  # drawn once, as it costs more than a step
    parts = [
        rng.standard_normal((width, UNITS), np.float32) * 0.5 / width**0.5,
        np.zeros(UNITS, np.float32),
        rng.standard_normal((UNITS, len(TAGS)), np.float32) / UNITS**0.5,
        np.zeros(len(TAGS), np.float32),
    ]
    moments = [np.zeros((2, *part.shape), np.float32) for part in parts]
    for step, rows in enumerate(batches):
        batch = (x[rows] - mean) * scale + noise[rng.integers(19 * BATCH * width) :][: BATCH * width].reshape(BATCH, -1)
        hidden = np.maximum(batch @ parts[0] + parts[1], 0)
        errors = (softmax(hidden @ parts[2] + parts[3]) - y[rows]) / BATCH
        back = (errors @ parts[2].T) * (hidden > 0)
        rate = RATE * min((step + 1) / 20, 1 - step / STEPS)
        gradients = batch.T @ back, back.sum(0), hidden.T @ errors, errors.sum(0)
        for part, gradient, (first, second) in zip(parts, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            part -= rate * (first / (np.sqrt(second / (1 - 0.99 ** (step + 1))) + 1e-8) + DECAY * part)
    inner = parts[0] * scale[:, None]
    return Network(inner, parts[1] - mean @ inner, *parts[2:])


def fit(languages: list[Language]) -> Prior:
    """The second network sees neighbours' tags from as guessed to mostly right, so it can go on from its own."""
    rng, own_features = np.random.default_rng(0), [own.statistics.features[own.rows] for own in languages]
    first, examples = train(languages, own_features), []
    for own, features in zip(languages, own_features, strict=True):
        guesses = first(own.statistics.features)
        guesses += MOST_GOLD * rng.random() * (own.gold - guesses)
        examples.append(np.hstack((features, own.statistics.surroundings(guesses)[own.rows])))
    shares = [own.statistics.counts @ own.gold / own.statistics.counts.sum() for own in languages if own.is_real]
    return Prior(first, train(languages, examples), np.mean(shares, 0))


def score(treebank: Treebank, prior: Prior) -> list[float]:
    """The accuracy of a default run, and the mean probability that it claims."""
    sentences = [[word.form for word in some] for some in treebank]
    with patch("distcat.categories.steps.universal.read_prior", return_value=prior):
        tokens = [token for some in distcat.induce(sentences).pipe(sentences) for token in some]
    gold = [word.tag for some in treebank for word in some]
    is_right = [token.upos == tag for token, tag in zip(tokens, gold, strict=True)]
    return [100 * np.mean(is_right), 100 * np.mean([token.upos_probability for token in tokens])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true")
    given = parser.parse_args()
    banks, languages = treebanks(given.folder), []
    for number, bank in enumerate(banks):
        if bank.is_free:
            languages += languages_of(bank.family, read_treebank(bank.file), 100 * number)
    write_prior(WEIGHTS, fit(languages))
    if not given.held_out:
        return
    print_header("treebank", "family", "accuracy", "mean probability")
    results, folds = [], folds_of_families(banks)
    for fold in range(FOLDS):
        prior = fit([own for own in languages if folds[own.family] != fold])
        for bank in (bank for bank in banks if folds[bank.family] == fold):
            results.append(score(read_treebank(bank.file), prior))
            print_row(bank.name, bank.family, *results[-1])
    print_row("**mean**", "", *np.mean(results, 0))


if __name__ == "__main__":
    gc.disable()  # it would keep walking millions of words
    with threadpool_limits(1):
        main()
