"""Fits the prior on morph boundaries, distcat/segmentation/morphs/model/prior.parquet, on made-up languages alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from fit_clustering import train
from made_up import made_up
from threadpoolctl import threadpool_limits

from distcat.cluster.weights import Scorer, write_scorers
from distcat.learn.model import UNIT
from distcat.segmentation.morphs.model.chain import Lattice
from distcat.segmentation.morphs.model.prior import SHIPPED, Opinion, logistic
from distcat.segmentation.morphs.model.wordlist import FIRST_ROUNDS, WordList
from distcat.text.sentences import Sentences

SIZES = [round(200 * 18 ** (number * 0.618 % 1)) for number in range(220)] + [6000, 8000, 12_000] * 3 + [25_000] * 2
PASSES, PLACES, UNITS, STEPS = 3, 2500, 64, 5000


@dataclass
class Language:
    words: WordList
    opinions: list[Opinion]
    is_cut: np.ndarray


def prepare(entries: list[tuple[list[str], int]]) -> Language:
    spelt = Sentences.of([list("".join(morphs)) for morphs, _ in entries]).sorted()
    words = WordList.of(spelt, np.array([count for _, count in entries]))
    tables = (model := words.first_model()).start
    lattices = [Lattice.of(batch.places) for batch in words.batches]
    for _ in range(FIRST_ROUNDS):
        counts = {name: np.zeros(own.shape, np.int64) for name, own in model.probabilities(tables).items()}
        for lattice in lattices:
            model.expectation.expect(lattice, tables, False, counts)
        tables = model.estimator.tables({name: own / UNIT for name, own in counts.items()})
    is_cut = np.array([place == 0 for morphs, _ in entries for morph in morphs for place in range(len(morph))])
    return Language(words, [Opinion.first(batch, tables) for batch in words.batches], is_cut)


def fit(languages: list[Language]) -> Iterator[Scorer]:
    rng = np.random.default_rng(0)
    for _ in range(PASSES):
        cues, rows, labels = [], [], []
        for language in languages:
            tallies, opinions = language.words.tallies(language.opinions), language.opinions
            cues.append([opinion.cues(language.words.statistics, tallies) for opinion in opinions])
            chosen = rng.permutation(np.flatnonzero(~opinions[0].words.places.is_start))[:PLACES]
            rows.append(cues[-1][0][chosen])
            labels.append(language.is_cut[chosen])
        examples, targets = np.vstack(rows), np.concatenate(labels).astype(np.float32)
        yield (scorer := train(examples, lambda odds, cuts: logistic(odds) - cuts, targets, UNITS, 0.05, 512, STEPS))
        for language, own in zip(languages, cues, strict=True):
            language.opinions = [
                opinion.revised(scorer(one)) for opinion, one in zip(language.opinions, own, strict=True)
            ]


if __name__ == "__main__":
    with threadpool_limits(1):
        write_scorers(SHIPPED, list(fit([prepare(made_up(seed, size)) for seed, size in enumerate(SIZES)])))
