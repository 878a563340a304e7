"""From a list of words to a model: EM splits them, the prior revises that, and EM gives the morphs their kinds."""

from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Int64s, offsets_of, take_rows
from distcat.cluster.weights import read_scorers
from distcat.job.job import Job
from distcat.learn.settings import TrainingSettings
from distcat.segmentation.morphs.model.chain import ChainModel, Tables
from distcat.segmentation.morphs.model.cues import Words
from distcat.segmentation.morphs.model.decoder import Decoder, Known, kinds_of
from distcat.segmentation.morphs.model.grams import Places
from distcat.segmentation.morphs.model.prior import SHIPPED, Correction, Opinion
from distcat.segmentation.morphs.model.teaching import taught
from distcat.segmentation.morphs.model.wordlist import FIRST_ROUNDS, LAST_ROUNDS, WordList
from distcat.segmentation.morphs.words import cuts_at
from distcat.store.location import checksum_of
from distcat.store.tables import write_arrays
from distcat.store.work import Step
from distcat.text.sentences import STRING, Sentences, numbers, places_among

_SHARD_WORDS = 12_000


def train(
    job: Job,
    step: Step,
    words: pa.Array,
    symbols: Sentences,
    counts: Int64s,
    examples: dict[str, list[str]],
    threshold: float,
) -> Decoder:
    """`step` names the corpus's words. The examples are among `words`, whose `symbols` are given."""
    listed, each = WordList.of(symbols, counts), job.engines.local.map
    statistics, scorers = listed.statistics, read_scorers(SHIPPED)
    first = _em(job, "Boundaries", [step, list(examples)], listed.first_model(), FIRST_ROUNDS, symbols, None)

    rows = places_among(pa.array(examples, STRING), words).astype(np.int64)
    given = _cuts_of(own := symbols.take(rows), examples)
    frequencies = np.concatenate([batch.counts for batch in listed.batches])[rows]
    shown = Opinion.first(Words(Places.of(own, statistics.substrings), frequencies, 1), first) if examples else None
    opinions, passes, correction = (
        list(each(partial(Opinion.first, tables=first), listed.batches)),
        [],
        Correction.none(),
    )
    for number, scorer in enumerate(scorers, 1):
        tallies = listed.tallies(opinions)
        if shown and number == len(scorers):
            scorer, correction = taught(scorer, shown.words.places, shown.cues(statistics, tallies), given)
        revise = partial(Opinion.after, scorer=scorer, statistics=statistics, tallies=tallies, correction=correction)
        opinions, shown = list(each(revise, opinions)), shown and revise(shown)
        passes.append((scorer, tallies))
    is_cut = cuts_at(symbols, np.concatenate([opinion.chances for opinion in opinions]), threshold)
    is_cut[take_rows(symbols.offsets, rows)[1]] = given

    places = [batch.places for batch in listed.batches]
    cuts = np.split(is_cut, np.cumsum(list(map(len, places)))[:-1])
    key = [step, list(examples), checksum_of([is_cut.tobytes()])]
    last = _em(job, "Kinds", key, listed.last_model(cuts), LAST_ROUNDS, symbols, is_cut)
    kinds = np.concatenate(list(each(lambda pair: kinds_of(*pair, last), zip(places, cuts, strict=True))))
    offsets, positions = take_rows(symbols.offsets, order := numbers(pc.sort_indices(words)).astype(np.int64))
    return Decoder(
        Known(words.take(order), offsets, kinds[positions]), statistics, first, passes, correction, threshold, last
    )


def _cuts_of(symbols: Sentences, examples: dict[str, list[str]]) -> Bools:
    """Whether each symbol starts a morph."""
    starts = list(accumulate((len(morph) for morphs in examples.values() for morph in morphs), initial=0))
    return np.isin(offsets_of(numbers(pc.utf8_length(symbols.tokens())))[:-1], starts)


def _em(
    job: Job, title: str, key: list[object], model: ChainModel, rounds: int, words: Sentences, is_cut: Bools | None
) -> Tables:
    step, firsts = job.step("words", "shards", key), range(0, len(words), _SHARD_WORDS)
    shards = [step / f"shard-{number:05}.parquet" for number in range(len(firsts))]

    def write() -> bool:
        for shard, first in zip(shards, firsts, strict=True):
            offsets = words.offsets[first : first + _SHARD_WORDS + 1]
            own = slice(offsets[0], offsets[-1])
            cuts = None if is_cut is None else is_cut[own]
            write_arrays(shard, {"ids": words.ids[own], "offsets": offsets - offsets[0], "is_cut": cuts})
        return True

    step.result(write)
    return job.train(
        job.step("training", step), model, shards, TrainingSettings(rounds=rounds, tolerance=0), title
    ).weights
