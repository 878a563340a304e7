"""`distcat segment --morphs`: learn the prefixes, stems and suffixes of a text's words."""

import os
from collections.abc import Mapping
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.engines.execution import Execution
from distcat.errors import UserError
from distcat.job.by_column.learning import run_jobs
from distcat.job.by_column.models import Models
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.model import TrainingText
from distcat.job.running import Order, run_job
from distcat.progress import notice
from distcat.segmentation.lines import are_lines, as_tables
from distcat.segmentation.morphs.examples import Examples, read_examples
from distcat.segmentation.morphs.lexicon import lexicon_of
from distcat.segmentation.morphs.morphology import MODEL, Morphology
from distcat.segmentation.morphs.reading import WordFormat
from distcat.segmentation.morphs.settings import MorphologySettings
from distcat.segmentation.morphs.splitting import Split
from distcat.segmentation.morphs.training import train
from distcat.segmentation.morphs.vocabulary import most_frequent_words
from distcat.segmentation.morphs.words import LONGEST_WORD, symbols_of
from distcat.settings import Config, Overrides, load_settings
from distcat.store.location import Location
from distcat.store.run import LEXICON, Facts, RunPath
from distcat.store.tables import Arrays, write_arrays, write_table
from distcat.text.sentences import STRING, numbers

PHASES = ("shards", "words", "train")


def find_morphs(
    text: Corpus,
    out: RunPath | None,
    examples: Examples | None,
    config: Config,
    settings: Overrides,
    execution: Execution | None,
    until: str | None,
    force: bool,
    by: str | None,
) -> Morphology | Models[Morphology] | None:
    chosen = load_settings(MorphologySettings, config, settings)
    if isinstance(text, Mapping):
        text = [[word, str(count)] for word, count in text.items()]
    columns = [chosen.input.column].copy
    inputs = open_corpus(text, out, chosen.input, columns, as_tables, are_lines, by)
    inputs = inputs.beside(examples if isinstance(examples, str | os.PathLike) else None, config)
    steps = partial(_learn, read_examples(examples, chosen.input, chosen.symbols), chosen)
    order = Order(out, Morphology.KIND, chosen, inputs, steps, PHASES, execution, until, force, inputs.others)
    if by is not None:
        return run_jobs(order, by, columns, partial(Models, make=Morphology))
    job = run_job(order)
    return Morphology(job.version, TrainingText.of(job)) if job.version else None


def _learn(examples: dict[str, list[str]], settings: MorphologySettings, job: Job) -> None:
    corpus = job.read(WordFormat(settings.symbols), examples)
    with job.phase("words"):

        def count() -> Arrays:
            table = most_frequent_words(job.engines.tables, corpus.locations, settings.morphs.words)
            return {"words": table["word"].combine_chunks(), "counts": numbers(table["count"])}

        step = job.step("words", corpus.steps, settings.morphs.words)
        found, given = step.arrays(count), pa.array(examples, STRING)
        if not len(found["words"]):
            raise UserError(f"no word of the corpus is within the limit of {LONGEST_WORD} characters")
        words = pa.concat_arrays([found["words"], given.filter(pc.invert(pc.is_in(given, found["words"])))])
        counts = np.pad(found["counts"], (0, len(words) - len(found["counts"])))
        symbols = symbols_of(words.to_pylist()).sorted()
        notice(f"Learning from {len(words):,} distinct words.")
    with job.phase("train"):
        decoder = train(job, step, words, symbols, counts, examples, settings.morphs.threshold)
    lexicon = lexicon_of(Split.of(symbols, *decoder.split(symbols)), counts)

    def write(folder: Location) -> None:
        write_arrays(folder / MODEL, decoder.to_arrays())
        write_table(folder / LEXICON, lexicon)

    job.publish(write, Facts(words=len(words)))
