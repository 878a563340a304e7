"""`align`: a word aligner and a bilingual lexicon from sentence pairs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import ClassVar, Unpack, overload

import pyarrow as pa

from distcat.alignment import bitext as readers
from distcat.alignment.aligner import Aligner
from distcat.alignment.bitext import SIDES, Bitext
from distcat.alignment.learning import Dictionary, Learning
from distcat.alignment.model.batches import Text
from distcat.alignment.model.stored import write_aligner
from distcat.alignment.parallel import Lines, runs_of_lines
from distcat.alignment.reruns import AlignerFacts, new_text, shaping_of
from distcat.alignment.settings import AlignmentSettings, BitextSettings, BitextTokenizer
from distcat.alignment.tokens import raw_side, stored_tokenizer, tokenised
from distcat.arguments import checked
from distcat.engines.execution import Execution
from distcat.errors import UserError, several
from distcat.io.pairs import read_pairs
from distcat.io.pieces import Piece, Reading
from distcat.io.source import PathLike
from distcat.io.sources import Inputs
from distcat.job.by_column.learning import run_jobs
from distcat.job.by_column.models import Models
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.model import TrainingText
from distcat.job.running import LearningOptions, Order, run_job
from distcat.progress import notice, warn
from distcat.settings import Config, Overrides, load_settings
from distcat.store.location import Location
from distcat.store.run import RunPath
from distcat.text.sentences import Sentences, grouped
from distcat.text.shards import Columns

PHASES = ("shards", "pairs", "warm-up", "train")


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
        inputs = Inputs(readers.find_parallel(bitext, target, reading))
    else:
        raise UserError("a target file goes with one source file")
    steps = partial(_learn, entries, chosen, target is not None)
    order = Order(out, Aligner.KIND, chosen, inputs.beside(dictionary, config), steps, PHASES, execution, until, force)
    if by is not None:
        return run_jobs(order, by, columns, partial(Models, make=Aligner))
    job = run_job(order)
    return Aligner(job.version, TrainingText.of(job)) if job.version else None


@dataclass(frozen=True)
class _BitextShards:
    is_ordered: ClassVar[bool] = True
    identity: BitextSettings

    def read(self, reading: Reading) -> Iterator[Columns]:
        for block in _blocks(reading, self.identity.tokenizer):
            yield dict(zip(SIDES, readers.normalised(block, self.identity.fold_case), strict=True))

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        return {"cells": int(columns["source"].lengths @ columns["target"].lengths)}


def _blocks(reading: Reading, tokenizer: BitextTokenizer) -> Iterator[Bitext]:
    if isinstance(source := reading.piece.source, Lines):
        return source.read(reading, tokenizer)
    return tokenised(readers.read_bitext(reading), reading, tokenizer)


def _as_tables(blocks: Iterable[Bitext], names: Sequence[str]) -> Iterator[pa.Table]:
    return (pa.table([grouped(side.tokens(), side.offsets) for side in block], list(names)) for block in blocks)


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
        for sign in filter(None, map(raw_side, islice(_blocks(reading, "whitespace"), 1))):
            warn(f"The bitext is read as release 0.2 read it, though {sign}; --tokenizer unicode would split it.")
    return text.model_copy(update={"tokenizer": tokenizer or "whitespace"})


def _learn(dictionary: Dictionary, settings: AlignmentSettings, is_parallel: bool, job: Job) -> None:
    if is_parallel:
        job.sources = runs_of_lines(job)
    corpus = job.read(_BitextShards(text := _text_settings(settings.text, job)), dictionary)
    shaping = shaping_of(settings.model_copy(update={"text": text}), dictionary)
    new = new_text(job, corpus, shaping) if settings.carry_on else None
    if new and job.parent:
        earlier = AlignerFacts.of(job.parent)
        added = several(corpus.sentences - earlier.sentences, "new pair")
        notice(f"Carrying on from version {job.parent.number}, with {added}.")
        identity, afresh = [corpus.steps, job.parent.manifest.files], earlier.learnt_afresh
    else:
        identity, afresh = [corpus.steps], corpus.tokens
    learning = Learning(job, settings, dictionary, corpus.sentences, *(new or (corpus, Text(), None)))
    model, links = learning.run(identity)
    kept = links >= settings.prune
    facts = AlignerFacts(
        shards=corpus.paths,
        lexicon_pairs=int(kept.sum()),
        text=text,
        training=job.summary.training[learning.title],
        text_digest=f"{corpus.digest:x}",
        shaping=shaping,
        learnt_afresh=afresh,
        carried_on=bool(new),
    )
    job.publish(lambda folder: write_aligner(folder, model, links, kept), facts)
