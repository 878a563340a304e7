"""`distcat segment`: learn where the words are in text that does not show it."""

import os
from contextlib import suppress
from dataclasses import fields
from functools import partial
from typing import Literal, Unpack, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arguments import checked
from distcat.engines.execution import Execution
from distcat.errors import DamagedFileError, UserError
from distcat.io.source import PathLike
from distcat.job.by_column.learning import run_jobs
from distcat.job.by_column.models import Models
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.model import TrainingText
from distcat.job.running import LearningOptions, Order, run_job
from distcat.job.sharding import Sharded
from distcat.progress import notice, warn
from distcat.segmentation.distinct import distinct_shards, excerpt
from distcat.segmentation.lines import are_lines, as_tables
from distcat.segmentation.model.features import SymbolClasses
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.support import find_substrings
from distcat.segmentation.model.unigram import Decoder
from distcat.segmentation.morphs.examples import Examples
from distcat.segmentation.morphs.fit import find_morphs
from distcat.segmentation.morphs.morphology import Morphology
from distcat.segmentation.segmenter import MODEL, SegmentationFacts, Segmenter
from distcat.segmentation.settings import SegmentationSettings
from distcat.segmentation.symbol_classes import classify, read_class_table
from distcat.segmentation.symbols import ZERO_WIDTH_SPACE, SymbolFormat, detect_unit
from distcat.segmentation.training import Trainer
from distcat.segmentation.word_list import find_listed, read_word_list, spell_words
from distcat.settings import Config, Overrides, load_settings
from distcat.store.location import Location
from distcat.store.run import LEXICON, RunPath, Version
from distcat.store.tables import Arrays, read_table, write_arrays, write_table
from distcat.text.sentences import STRING, numbers

PHASES = ("shards", "substrings", "classes", "train")


class _Options(LearningOptions, total=False):
    symbol_classes: PathLike | None
    word_list: PathLike | None


class _MorphOptions(LearningOptions, total=False):
    examples: Examples | None


@overload
def segment(
    text: Corpus, out: RunPath | None = None, *, until: None = None, by: None = None, **_: Unpack[_Options]
) -> Segmenter: ...
@overload
def segment(
    text: Corpus, out: RunPath, *, until: str | None, by: None = None, **_: Unpack[_Options]
) -> Segmenter | None: ...
@overload
def segment(
    text: Corpus, out: RunPath | None = None, *, until: str | None = None, by: str, **_: Unpack[_Options]
) -> Models[Segmenter]: ...
@overload
def segment(
    text: Corpus,
    out: RunPath | None = None,
    *,
    morphs: Literal[True],
    until: None = None,
    by: None = None,
    **_: Unpack[_MorphOptions],
) -> Morphology: ...
@overload
def segment(
    text: Corpus, out: RunPath, *, morphs: Literal[True], until: str | None, by: None = None, **_: Unpack[_MorphOptions]
) -> Morphology | None: ...
@overload
def segment(
    text: Corpus,
    out: RunPath | None = None,
    *,
    morphs: Literal[True],
    until: str | None = None,
    by: str,
    **_: Unpack[_MorphOptions],
) -> Models[Morphology]: ...
@checked
def segment(
    text: Corpus,
    out: RunPath | None = None,
    *,
    symbol_classes: PathLike | None = None,
    word_list: PathLike | None = None,
    morphs: bool = False,
    examples: Examples | None = None,
    config: Config = None,
    settings: Overrides = None,
    execution: Execution | None = None,
    until: str | None = None,
    force: bool = False,
    by: str | None = None,
) -> Segmenter | Morphology | Models[Segmenter] | Models[Morphology] | None:
    """Learn where the words are in text that does not show it or, with `morphs`, where the morphs are in words.

    `text` is a path or several, an iterable of lines or of token lists, or a table with a column of text. Strings in
    an iterable are paths if the first names a file, or the first twenty all look like paths. `symbol_classes` is a
    file of each symbol's class, and `word_list` a file of known words. With `morphs`, `text` may also map words to
    their counts, and `examples` are words that you have split: a file, or a list such as `["un+kind+ness"]`. The other
    arguments are those of `induce`.
    """
    if morphs and (symbol_classes or word_list):
        raise UserError("symbol classes and a word list are for finding words, so they do not go with --morphs")
    if morphs:
        return find_morphs(text, out, examples, config, settings, execution, until, force, by)
    if examples is not None:
        raise UserError("--examples are words split into morphs, so they go with --morphs")
    files = {"symbols.table": symbol_classes, "words.list": word_list}
    named = {key: os.fspath(file) for key, file in files.items() if file is not None}
    chosen = load_settings(SegmentationSettings, config, {**(settings or {}), **named})
    columns = [chosen.input.column].copy
    inputs = open_corpus(text, out, chosen.input, columns, as_tables, are_lines, by)
    inputs = inputs.beside(chosen.symbols.table, chosen.words.list, config)
    steps = partial(_learn, read_class_table(chosen), read_word_list(chosen), chosen)
    order = Order(out, Segmenter.KIND, chosen, inputs, steps, PHASES, execution, until, force)
    if by is not None:
        return run_jobs(order, by, columns, partial(Models, make=Segmenter))
    job = run_job(order)
    return Segmenter(job.version, TrainingText.of(job)) if job.version else None


def _keeps_zero_width(parent: Version | None) -> bool:
    """A rerun goes on taking the zero-width space for a symbol only if its parent learnt from some."""
    if not (parent and SegmentationFacts.of(parent).keeps_zero_width):
        return False
    with suppress(DamagedFileError):
        if any(ZERO_WIDTH_SPACE in word for word in read_table(parent.verified(LEXICON), ["word"])["word"].to_pylist()):
            warn("Zero-width spaces are symbols here, as in release 0.2. In a new run folder they would be spaces.")
            return True
    return False


def _learn(table: dict[str, str], words: list[str], settings: SegmentationSettings, job: Job) -> None:
    unit: str = settings.symbols.unit
    if unit == "auto":
        unit = detect_unit(job.sources, job.reading, table, settings.symbols.keep_spaces)
    if settings.symbols.keep_spaces and unit == "phones":
        raise UserError(
            "the spaces in this text separate phones, so --keep-spaces cannot take them for word boundaries"
        )
    format = SymbolFormat(unit, settings.symbols.fold_case, _keeps_zero_width(job.parent), settings.symbols.keep_spaces)
    corpus, is_guided = job.read(format, [table, words] if words else table), settings.is_guided
    with job.phase("substrings"):
        shards, limits = corpus.locations, (settings if is_guided else settings.penalised()).words
        if not limits.keep_repeats:
            shards = distinct_shards(job.engines.tables, corpus, job.step("distinct", corpus.steps))
        listed = spell_words(words, format, limits.most_symbols)
        shaping = limits.most_symbols, limits.per_length, limits.keep_repeats, words, is_guided
        found = job.step("substrings", corpus.steps, *shaping)
        find = partial(find_substrings, job.engines.tables, shards, limits, listed, is_guided)
        substrings = Substrings(**found.arrays(lambda: _arrays_of(find())))
        notice(f"{corpus.tokens:,} {unit}, {len(substrings.alphabet):,} distinct; {len(substrings):,} candidate words.")
    with job.phase("classes"):
        lines, symbols = excerpt(shards), None
        classified = job.step("classes", found, table, settings.symbols.classes, settings.seed)
        if settings.train.features:
            arrays = classified.arrays(lambda: classify(substrings, lines, table, settings)._asdict())
            symbols = SymbolClasses(**arrays)
    with job.phase("train"):
        is_listed = find_listed(substrings, listed, lines)
        trainer = Trainer(job, settings, classified, shards, lines, substrings, symbols, is_listed)
        decoder, own_facts = trainer.guided() if is_guided else trainer.penalised()
    lexicon = _lexicon(job, corpus, decoder)

    def write(folder: Location) -> None:
        write_arrays(folder / MODEL, _arrays_of(substrings) | {"log_scores": decoder.log_scores})
        write_table(folder / LEXICON, lexicon)
        if symbols is not None:
            columns = {"symbol": substrings.alphabet, "class": symbols.classes, "vowel": symbols.is_vowel}
            write_table(folder / "symbols.parquet", pa.table(columns))

    facts = {"unit": unit, "keeps_zero_width": format.keeps_zero_width, "words": len(lexicon)}
    job.publish(write, SegmentationFacts.model_validate(facts | own_facts))


def _arrays_of(substrings: Substrings) -> Arrays:
    return {field.name: getattr(substrings, field.name) for field in fields(substrings)}


def _lexicon(job: Job, corpus: Sharded, decoder: Decoder) -> pa.Table:
    counted = pa.table({"symbols": pa.array([], STRING), "count": pa.array([], pa.int64())})
    for some in job.engines.tables.map(decoder.count_words, corpus.locations):
        sums = pa.concat_tables([counted, some]).group_by("symbols", use_threads=False).aggregate([("count", "sum")])
        counted = pa.table({"symbols": sums["symbols"], "count": sums["count_sum"]})
    counted = counted.sort_by("symbols")  # two words of phones may be spelt alike
    counts = numbers(counted["count"])
    columns = {
        "word": pc.replace_substring(counted["symbols"], " ", "").cast(pa.string()),
        "count": counts,
        "probability": (counts / counts.sum()).astype(np.float32),
        "symbols": pc.split_pattern(counted["symbols"].cast(pa.string()), " "),
    }
    return pa.table(columns).sort_by("word")
