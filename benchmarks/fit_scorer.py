"""Fit the parser's arc scorer: python benchmarks/fit_scorer.py DATA WORK

DATA is as for fit_prior.py, and a treebank with non-commercial terms is never fitted on. WORK keeps, for the next time
and for grammars.py, each treebank's categories, from a prior that has seen no language of its family, with 200 answers.
"""

import argparse
import gc
import random
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from fit_prior import read_treebank
from synthetic import reordered, sides_of
from teaching import held_out, taught
from treebanks import Treebank, folds_of_families, treebanks

import distcat
from distcat.arrays import offsets_of, rows_of, take_rows
from distcat.categories.answers.overlay import Overlay
from distcat.categories.universal.tags import TAGS
from distcat.parsing.model.cues import Bare, Habits, describe
from distcat.parsing.model.descent import descend
from distcat.parsing.model.guide import WEIGHTS, read_weights
from distcat.parsing.model.relations import LABELS
from distcat.parsing.model.scorer import Examples, Weights, first_weights
from distcat.parsing.model.trees import without_tokens
from distcat.parsing.reading import TagReader
from distcat.parsing.settings import GroupSettings, SplittingSettings
from distcat.parsing.tagged import Tagged
from distcat.store.location import Location
from distcat.store.tables import write_arrays
from distcat.text.sentences import Sentences, places_among

GOLD = None  # in place of a number of answers
SHARES = {GOLD: 1.0, 0: 1.0, 40: 0.4, 200: 0.8}  # of the examples, by where their tags come from
INVENTED, INVENTED_TOKENS, LONGEST = (GOLD, 0, 200, 0, GOLD, 40) * 2, 8000, 50
WIDTH, UNITS, STEPS, RATE, DECAY = 48, 48, 3000, 0.01, 0.6
LANGUAGES, WORDS = 10, 128  # in a batch, and from each of them
NOISE, BLANKED = 0.15, 0.07


class Language(NamedTuple):
    family: str
    share: float
    statistics: np.ndarray
    habits: int  # how many of the features are these
    trees: Examples


def with_trees(data: Path) -> list[Treebank]:
    return [bank for bank in treebanks(data) if bank.is_free]


def tagger_of(bank: Treebank, work: Path, answers: int) -> distcat.Tagger:
    if not (run := work / "runs" / bank.name).exists():
        (priors := work / "priors").mkdir(parents=True, exist_ok=True)
        prior, trees = dict(held_out(bank.file.parent, priors))[bank.file], read_treebank(bank.file)
        sentences, tags = ([[getattr(word, part) for word in some] for some in trees] for part in ("form", "tag"))
        shutil.rmtree(unfinished := work / "unfinished", ignore_errors=True)
        with patch("distcat.categories.steps.universal.read_prior", return_value=prior):
            distcat.induce(sentences, unfinished)
        taught(distcat.Teacher(unfinished), sentences, tags)
        run.parent.mkdir(exist_ok=True)
        unfinished.rename(run)  # so that an interruption leaves no run that lacks some answers
    tagger = distcat.Tagger.load(run)
    return tagger.with_answers(Overlay(tagger.version, tagger.overlay.records[:answers]))


def invented_order(trees: list, rng: random.Random) -> tuple[np.ndarray, np.ndarray]:
    """The tokens and offsets of a language with another word order."""
    sides, freedom = sides_of(rng), rng.choice((0, 0.05, 0.3))
    starts, row, tokens, offsets = offsets_of(list(map(len, trees))).tolist(), rng.randrange(len(trees)), [], [0]
    while len(tokens) < INVENTED_TOKENS:
        row = (row + 1) % len(trees)
        tokens += [starts[row] + index for index in reordered(trees[row], sides, freedom, rng)]
        offsets.append(len(tokens))
    return np.array(tokens), np.array(offsets)


def languages_of(bank: Treebank, work: Path) -> Iterator[Language]:
    """The real one under each kind of tags, which is half of the examples, and those invented from it."""
    trees, rng = read_treebank(bank.file), random.Random(bank.name)
    words, tags = (Sentences.of([[getattr(word, part) for word in some] for some in trees]) for part in ("form", "tag"))
    heads, starts = np.array([word.head for some in trees for word in some]), words.offsets[rows_of(words.offsets)]
    labels = places_among(pa.array([word.relation for some in trees for word in some]), pa.array(LABELS))
    tagged = {}
    for answers in SHARES:
        tagger = None if answers is GOLD else tagger_of(bank, work, answers)
        tagged[answers] = TagReader("upos", GroupSettings(), SplittingSettings(), tagger).tagged(words, tags)

    def language(answers: int | None, share: float, tokens: np.ndarray, offsets: np.ndarray) -> Language:
        places, is_mark = np.zeros(len(heads), int), tagged[GOLD].is_mark[tokens]
        places[tokens] = np.arange(len(tokens)) - offsets[rows_of(offsets)] + 1
        own_heads = without_tokens(np.where(heads < 0, 0, places[starts + heads])[tokens], is_mark, offsets)
        columns = (Sentences(column.words, column.ids[tokens], offsets) for column in (words, tags))
        text = Bare(Tagged(*columns, tagged[answers].universal[tokens], is_mark))
        habits, lengths = Habits.of(text), text.words.lengths
        rows = np.random.default_rng(0).permutation(np.flatnonzero((lengths > 1) & (lengths <= LONGEST)))
        offsets, kept = take_rows(text.words.offsets, rows)
        features = habits.look_up(text)[0][kept].astype(np.float16)
        examples = Examples(features, np.zeros((0, 0), int), offsets, own_heads[kept], labels[tokens][~is_mark][kept])
        return Language(bank.family, share, describe(text), habits.by_form.shape[1] + 1, examples)

    for answers, share in SHARES.items():
        yield language(answers, share / sum(SHARES.values()), np.arange(len(heads)), words.offsets)
    for answers in INVENTED:
        yield language(answers, 1 / len(INVENTED), *invented_order(trees, rng))


def batches(languages: list[Language], rng: np.random.Generator) -> Iterator[Examples]:
    """Noise on a language's statistics hides which language it is. Some get little of them, as a short text would."""
    shares = np.cumsum([own.share for own in languages])
    while True:
        parts = []
        for number in np.searchsorted(shares, shares[-1] * rng.random(LANGUAGES)):
            _, _, statistics, habits, (features, _, offsets, heads, labels) = languages[number]
            first = rng.integers(len(offsets) - 1)
            offsets = offsets[first : np.searchsorted(offsets, offsets[first] + WORDS) + 1]
            own = features[words := slice(offsets[0], offsets[-1])].astype(np.float32)
            own[:, len(TAGS) : len(TAGS) + habits] *= rng.random() > BLANKED
            statistics = statistics * (rng.random() if rng.random() < BLANKED else 1)
            statistics += NOISE * rng.standard_normal(statistics.shape[1], np.float32)
            parts.append(
                (np.hstack([own, own[:, : len(TAGS)] @ statistics]), np.diff(offsets), heads[words], labels[words])
            )
        features, lengths, heads, labels = map(np.concatenate, zip(*parts, strict=True))
        yield Examples(features, np.zeros((0, 0), int), offsets_of(lengths), heads, labels)


@cache
def all_languages(data: Path, work: Path) -> list[Language]:
    return [language for bank in with_trees(data) for language in languages_of(bank, work)]


def fit(languages: list[Language], file: Path) -> None:
    examples = batches(languages, rng := np.random.default_rng(0))
    weights = descend(first_weights(next(examples).features.shape[1], WIDTH, UNITS, rng), examples, STEPS, RATE, DECAY)
    write_arrays(Location.of(file), {name: part.astype(np.float16) for name, part in weights.items()})


def scorer_without(family: str, data: Path, work: Path) -> Weights:
    """Fitted on the other folds of families."""
    folds = folds_of_families(treebanks(data))
    if not (file := work / f"scorer-{folds[family]}.parquet").exists():
        fit([own for own in all_languages(data, work) if folds[own.family] != folds[family]], file)
    return read_weights(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    given = parser.parse_args()
    fit(all_languages(given.data, given.work), WEIGHTS)


if __name__ == "__main__":
    gc.disable()  # it would keep walking millions of words
    main()
