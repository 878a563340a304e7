"""`align`: a word aligner and a bilingual lexicon from sentence pairs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import ceil
from typing import ClassVar, Unpack, overload

import pyarrow as pa

from distcat.alignment import bitext as readers
from distcat.alignment.aligner import Aligner
from distcat.alignment.bitext import SIDES, Bitext
from distcat.alignment.model import cooccurrence
from distcat.alignment.model import tables as model
from distcat.alignment.model.inference import Inference, Tables
from distcat.alignment.model.stored import write_aligner
from distcat.alignment.model.support import Support, Vocabulary
from distcat.alignment.settings import AlignmentSettings, BitextSettings
from distcat.alignment.tokens import raw_side, stored_tokenizer, tokenised
from distcat.arguments import checked
from distcat.arrays import Array
from distcat.engines.base import tracked
from distcat.engines.execution import Execution
from distcat.errors import UserError
from distcat.io.pairs import read_pairs
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.io.sources import Inputs
from distcat.io.streams import store_tables
from distcat.job.by_column.learning import run_jobs
from distcat.job.by_column.models import Models
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.model import TrainingText
from distcat.job.running import LearningOptions, run_job
from distcat.job.sharding import Sharded
from distcat.learn.model import UNIT, Model
from distcat.learn.settings import TrainingSettings
from distcat.progress import notice, warn
from distcat.settings import Config, Overrides, load_settings
from distcat.store.location import Location
from distcat.store.run import Facts, RunPath
from distcat.store.tables import Arrays
from distcat.store.work import Step, Work
from distcat.text.sentences import STRING, Sentences, grouped
from distcat.text.shards import Columns

PHASES = ("shards", "pairs", "warm-up", "train")

_CELLS_PER_PARTITION = 20_000_000

Dictionary = list[list[str]]  # the source words, and the translation of each


class _Facts(Facts):
    lexicon_pairs: int
    text: BitextSettings
    training: dict[str, int | str]


class _Options(LearningOptions, total=False):
    target: PathLike | None
    dictionary: PathLike | None


@overload
def align(
    bitext: Corpus, out: RunPath | None = None, *, until: None = None, by: None = None, **_: Unpack[_Options]
) -> Aligner: ...
@overload
def align(
    bitext: Corpus, out: RunPath, *, until: str | None, by: None = None, **_: Unpack[_Options]
) -> Aligner | None: ...
@overload
def align(
    bitext: Corpus, out: RunPath | None = None, *, until: str | None = None, by: str, **_: Unpack[_Options]
) -> Models[Aligner]: ...
@checked
def align(
    bitext: Corpus,
    out: RunPath | None = None,
    *,
    target: PathLike | None = None,
    dictionary: PathLike | None = None,
    config: Config = None,
    settings: Overrides = None,
    execution: Execution | None = None,
    until: str | None = None,
    force: bool = False,
    by: str | None = None,
) -> Aligner | Models[Aligner] | None:
    """Learn to align words.

    `bitext` is a path or several, an iterable of (source tokens, target tokens), or a table with the columns `source`
    and `target`. With `target`, the two are parallel files. `dictionary` is a file of known translations. The other
    arguments are those of `induce`.
    """
    chosen = load_settings(AlignmentSettings, config, settings)
    entries, reading = _read_dictionary(dictionary, chosen), chosen.input
    columns = partial(readers.side_columns, reading)
    if target is None:
        inputs = open_corpus(
            bitext, out, reading, columns, lambda pairs: _as_tables(readers.read_token_pairs(pairs), columns()), by=by
        )
    elif by is not None:
        raise UserError("--by takes tables or partition folders, not two parallel files")
    elif isinstance(bitext, str | os.PathLike):
        files = readers.find_parallel(bitext, target, reading)
        inputs = Inputs(files, store=partial(_join, files, reading))
    else:
        raise UserError("a target file goes with one source file")
    steps = partial(_learn, entries, chosen)
    arguments = out, Aligner.KIND, chosen, inputs.beside(dictionary, config), steps, PHASES, execution, until, force
    if by is not None:
        return run_jobs(by, columns, partial(Models, make=Aligner), *arguments)
    job = run_job(*arguments)
    return Aligner(job.version, TrainingText.of(job)) if job.version else None


@dataclass(frozen=True)
class _BitextShards:
    is_ordered: ClassVar[bool] = True
    identity: BitextSettings

    def read(self, reading: Reading) -> Iterator[Columns]:
        for block in tokenised(readers.read_bitext(reading), reading, self.identity.tokenizer):
            yield dict(zip(SIDES, readers.normalised(block, self.identity.fold_case), strict=True))

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        return {"cells": int(columns["source"].lengths @ columns["target"].lengths)}


def _as_tables(blocks: Iterable[Bitext], names: Sequence[str]) -> Iterator[pa.Table]:
    return (pa.table([grouped(side.tokens(), side.offsets) for side in block], list(names)) for block in blocks)


def _join(files: list[Source], settings: InputSettings, work: Work) -> list[Source]:
    """As one table, since two files cannot be cut into ranges that hold the same lines."""
    finished: list[Reading] = []
    tables = _as_tables(readers.read_parallel(files, settings, finished.append), SIDES)
    stored = store_tables(tables, "the sentence pairs", work)
    return [replace(stored, set_aside=tuple((r.piece.source.label, *row) for r in finished for row in r.bad_rows))]


def _read_dictionary(path: PathLike | None, settings: AlignmentSettings) -> Dictionary:
    if path is None:
        return [[], []]
    if not settings.train.features or "dictionary" not in settings.templates:
        raise UserError("a dictionary is used as a feature, so it needs features and the dictionary template")
    rows = sorted(set(read_pairs(path, settings.input, "source word, tab, target word")))
    source, target = (Sentences.of([words]) for words in zip(*rows, strict=True))
    return [side.tokens().to_pylist() for side in readers.normalised((source, target), settings.text.fold_case)]


def _text_settings(text: BitextSettings, job: Job) -> BitextSettings:
    """A rerun splits the text as its parent did, unless it is told otherwise."""
    tokenizer = stored_tokenizer(job.parent) if job.parent and text.tokenizer == "auto" else text.tokenizer
    if tokenizer is None:
        reading = Reading(Piece(job.sources[0]), job.reading.model_copy(update={"skip_bad_rows": True}))
        for sign in filter(None, map(raw_side, islice(readers.read_bitext(reading), 1))):
            warn(f"The bitext is read as release 0.2 read it, though {sign}; --tokenizer unicode would split it.")
    return text.model_copy(update={"tokenizer": tokenizer or "whitespace"})


def _learn(dictionary: Dictionary, settings: AlignmentSettings, job: Job) -> None:
    corpus = job.read(_BitextShards(text := _text_settings(settings.text, job)), dictionary)
    with job.phase("pairs"):
        step = job.step("pairs", corpus.steps, settings.max_pairs)
        support = _find_pairs(job, step, corpus, settings.max_pairs)
        job.summary.counts["pairs"] = support.pairs.shape[1]

    with job.phase("warm-up"):
        step = job.step("warm-up", step, settings.warm_up, settings.agreement, settings.null)
        plain = TrainingSettings(rounds=settings.warm_up, features=False)
        counts = _train(job, step, model.warm_up_model(support, settings), corpus, plain, "Warm-up")[1]
        support, counts, in_dictionary = _prune(support, counts, dictionary, settings.prune)

    with job.phase("train"):
        step = job.step("train", step, settings.model_dump(exclude={"input", "seed"}), dictionary)
        distributions, inference = model.final_tables(support, settings, in_dictionary)
        start = step.arrays(partial(model.fit_start, distributions, counts), "start")
        title = "HMM" if settings.model == "hmm" else "Model 1"
        tables, counts = _train(job, step, Model(distributions, start, inference), corpus, settings.train, title)

    links = model.pair_counts(support, counts)
    kept = links.max(axis=0) >= settings.prune
    facts = _Facts(shards=corpus.paths, lexicon_pairs=int(kept.sum()), text=text, training=job.summary.training[title])
    job.publish(lambda folder: write_aligner(folder, support, tables, links.mean(axis=0), kept, settings), facts)


def _find_pairs(job: Job, step: Step, corpus: Sharded, most: int) -> Support:
    def compute() -> Arrays:
        engine, cells = job.engines.tables, sum(shard.facts["cells"] for shard in corpus.shards)
        vocabularies = cooccurrence.vocabularies_of(engine.map(cooccurrence.count_words, corpus.locations))
        partitions = ceil(cells / _CELLS_PER_PARTITION)
        split = partial(cooccurrence.split_pairs, vocabularies, partitions)
        merge = partial(cooccurrence.merge_pairs, vocabularies, partitions, most)
        parts = engine.shuffle(split, merge, corpus.locations, partitions)
        sizes = [corpus.sentences / partitions] * partitions
        found = {"pairs": cooccurrence.strongest_pairs(tracked("Pairing", parts, sizes, "sentences"), most)}
        for side, vocabulary in zip(SIDES, vocabularies, strict=True):
            found |= vocabulary.to_arrays(side)
        return found

    stored = step.arrays(compute)
    if stored["pairs"].shape[1] == most:
        warn(f"Kept the {most:,} most associated word pairs; the setting max_pairs allows more.")
    return Support((Vocabulary.of(stored, "source"), Vocabulary.of(stored, "target")), stored["pairs"])


def _train(
    job: Job, step: Step, learner: Model, corpus: Sharded, settings: TrainingSettings, title: str
) -> tuple[Tables, Tables]:
    """The trained probabilities, and the counts that each direction expects under them by itself."""
    tables = learner.probabilities(job.train(step, learner, corpus.locations, settings, title).weights)

    def count() -> dict[str, Array]:
        assert isinstance(learner.expectation, Inference)
        with job.engines.compute.pool(replace(learner.expectation, agreement=False), corpus.locations) as pool:
            return pool.expect(tables, False).counts

    return tables, {name: counts / UNIT for name, counts in step.arrays(count, "counts").items()}


def _prune(support: Support, counts: Tables, dictionary: Dictionary, least: float) -> tuple[Support, Tables, Array]:
    """The likely pairs and all those of the dictionary, their counts, and which are the dictionary's."""
    in_dictionary = support.find(*(pa.array(words, STRING) for words in dictionary))
    if dictionary[0]:
        notice(f"{in_dictionary.sum():,} of the dictionary's {len(dictionary[0]):,} pairs meet in the bitext.")
    kept = in_dictionary | (model.pair_counts(support, counts).max(axis=0) >= least)
    pruned = support.keep(kept)
    return pruned, model.counts_after_pruning(support, pruned, kept, counts), in_dictionary[kept]
