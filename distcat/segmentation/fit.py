"""`distcat segment`: learn where the words are in text that does not show it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from functools import cache, partial
from typing import Unpack, overload

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.engines.execution import Execution
from distcat.errors import DamagedFileError
from distcat.io.source import PathLike
from distcat.io.streams import token_tables
from distcat.job.by_column.learning import run_jobs
from distcat.job.by_column.models import Models
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.model import TrainingText
from distcat.job.running import LearningOptions, run_job
from distcat.job.sharding import Sharded
from distcat.learn.distribution import Distribution
from distcat.learn.model import Model
from distcat.progress import notice, warn
from distcat.segmentation.model.description import Description, describe
from distcat.segmentation.model.features import SymbolClasses, feature_matrix, penalties
from distcat.segmentation.model.penalty import fit_length_penalty
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.support import find_substrings
from distcat.segmentation.model.unigram import WORDS, Decoder, UnigramExpectation, log_scores_of
from distcat.segmentation.segmenter import MODEL, SegmentationFacts, Segmenter
from distcat.segmentation.settings import SegmentationSettings
from distcat.segmentation.symbol_classes import classify, read_class_table
from distcat.segmentation.symbols import ZERO_WIDTH_SPACE, SymbolFormat, detect_unit, read_symbols
from distcat.settings import Config, Overrides, load_settings
from distcat.store.location import Location
from distcat.store.run import LEXICON, RunPath, Version
from distcat.store.tables import Arrays, read_table, write_arrays, write_table
from distcat.store.work import Step
from distcat.text.sentences import Sentences, grouped, joined, numbers

PHASES = ("shards", "substrings", "classes", "train")
_EXCERPT_SYMBOLS = 2_000_000
_PATH = re.compile(r"-|\S*[/*]\S*|.*\.[A-Za-z]\w{1,6}")


class _Options(LearningOptions, total=False):
    symbol_classes: PathLike | None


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
@checked
def segment(
    text: Corpus,
    out: RunPath | None = None,
    *,
    symbol_classes: PathLike | None = None,
    config: Config = None,
    settings: Overrides = None,
    execution: Execution | None = None,
    until: str | None = None,
    force: bool = False,
    by: str | None = None,
) -> Segmenter | Models[Segmenter] | None:
    """Learn where the words are in text that does not show it.

    `text` is a path or several, an iterable of lines or of token lists, or a table with a column of text. Strings in
    an iterable are paths if the first names a file, or the first twenty all look like paths. `symbol_classes` is a
    file of each symbol's class. The other arguments are those of `induce`.
    """
    table_setting = {} if symbol_classes is None else {"symbols.table": os.fspath(symbol_classes)}
    chosen = load_settings(SegmentationSettings, config, {**(settings or {}), **table_setting})
    columns = [chosen.input.column].copy
    inputs = open_corpus(text, out, chosen.input, columns, _as_tables, _are_lines, by)
    inputs, steps = inputs.beside(chosen.symbols.table, config), partial(_learn, read_class_table(chosen), chosen)
    arguments = out, Segmenter.KIND, chosen, inputs, steps, PHASES, execution, until, force
    if by is not None:
        return run_jobs(by, columns, partial(Models, make=Segmenter), *arguments)
    job = run_job(*arguments)
    return Segmenter(job.version, TrainingText.of(job)) if job.version else None


def _are_lines(items: list[str]) -> bool:
    return not (os.path.lexists(items[0]) or all(_PATH.fullmatch(item) or os.path.lexists(item) for item in items))


def _as_tables(items: Iterable[object]) -> Iterator[pa.Table]:
    return token_tables(item.split() if isinstance(item, str) else item for item in items)


def _keeps_zero_width(parent: Version | None) -> bool:
    """A rerun goes on taking the zero-width space for a symbol only if its parent learnt from some."""
    if not (parent and SegmentationFacts.of(parent).keeps_zero_width):
        return False
    with suppress(DamagedFileError):
        if any(ZERO_WIDTH_SPACE in word for word in read_table(parent.verified(LEXICON), ["word"])["word"].to_pylist()):
            warn("Zero-width spaces are symbols here, as in release 0.2. In a new run folder they would be spaces.")
            return True
    return False


def _learn(table: dict[str, str], settings: SegmentationSettings, job: Job) -> None:
    unit = detect_unit(job.sources, job.reading, table) if settings.symbols.unit == "auto" else settings.symbols.unit
    format = SymbolFormat(unit, settings.symbols.fold_case, _keeps_zero_width(job.parent))
    corpus = job.read(format, table)
    with job.phase("substrings"):
        found = job.step("substrings", corpus.steps, settings.words.longest, settings.words.per_length)
        substrings = Substrings(
            **found.arrays(lambda: _arrays_of(find_substrings(job.engines.tables, corpus.locations, settings.words)))
        )
        notice(f"{corpus.tokens:,} {unit}, {len(substrings.alphabet):,} distinct; {len(substrings):,} candidate words.")
    with job.phase("classes"):
        excerpt, symbols = _excerpt(corpus), None
        classified = job.step("classes", found, table, settings.symbols.classes, settings.seed)
        if settings.train.features:
            arrays = classified.arrays(lambda: classify(substrings, excerpt, table, settings)._asdict())
            symbols = SymbolClasses(**arrays)
    with job.phase("train"):
        train = _trainer(job, classified, corpus, substrings, symbols, settings)
        tried: dict[float, Description] = {}

        def try_strength(strength: float) -> Description:
            return tried.setdefault(strength, describe(train(strength), excerpt))

        if (strength := settings.words.length_penalty) is None:
            strength = fit_length_penalty(substrings.counts[: len(substrings.alphabet)], try_strength)
            notice(f"Chose the length penalty {strength}, by description length.")
        decoder = train(strength)
    lexicon = _lexicon(job, corpus, decoder)

    def write(folder: Location) -> None:
        write_arrays(folder / MODEL, _arrays_of(substrings) | {"log_scores": decoder.log_scores})
        write_table(folder / LEXICON, lexicon)
        if symbols is not None:
            columns = {"symbol": substrings.alphabet, "class": symbols.classes, "vowel": symbols.is_vowel}
            write_table(folder / "symbols.parquet", pa.table(columns))

    descriptions = [{"length_penalty": key} | tried[key]._asdict() for key in sorted(tried)]
    facts = SegmentationFacts(
        unit=unit,
        keeps_zero_width=format.keeps_zero_width,
        words=len(lexicon),
        length_penalty=strength,
        descriptions=descriptions,
    )
    job.publish(write, facts)


def _arrays_of(substrings: Substrings) -> Arrays:
    return {field.name: getattr(substrings, field.name) for field in fields(substrings)}


def _excerpt(corpus: Sharded) -> Sentences:
    """The first distinct lines: as much of the text as the driver holds. A repeated line shows nothing new."""
    parts, room = [], _EXCERPT_SYMBOLS
    for shard in corpus.shards:
        if room > 0 and shard.tokens:
            lines = read_symbols(shard.location)
            parts.append(lines.take(np.flatnonzero(lines.offsets[:-1] < room)))
            room -= shard.tokens
    lines = Sentences.join(parts)
    spelt = joined(lines.tokens(), lines.offsets, " ").dictionary_encode()
    return lines.take(np.unique(numbers(spelt.indices), return_index=True)[1])


def _trainer(
    job: Job,
    classified: Step,
    corpus: Sharded,
    substrings: Substrings,
    symbols: SymbolClasses | None,
    settings: SegmentationSettings,
) -> Callable[[float], Decoder]:
    """A function from the strength of the length penalty to the model trained under it."""
    features = None if symbols is None else feature_matrix(substrings, symbols, settings.words)
    words = Distribution(np.array([0, len(substrings)]), features, settings.train.penalty(corpus.tokens))

    @cache
    def train(strength: float) -> Decoder:
        factors = np.exp(-penalties(substrings, symbols, settings.words, strength))
        model = Model({WORDS: words}, {WORDS: np.zeros(words.weight_shape)}, UnigramExpectation(substrings, factors))
        fixed = settings.words.model_copy(update={"length_penalty": strength})
        step = job.step("training", classified, fixed, settings.train)
        training = job.train(step, model, corpus.locations, settings.train, f"Penalty {strength}")
        log_scores = log_scores_of(words.probabilities(training.weights[WORDS]), factors)
        return Decoder(substrings, log_scores.astype(np.float32))

    return train


def _lexicon(job: Job, corpus: Sharded, decoder: Decoder) -> pa.Table:
    counts = np.zeros(len(decoder.substrings), np.int64)
    for ids, some in job.engines.tables.map(decoder.count_words, corpus.locations):
        counts[ids] += some
    words = np.flatnonzero(counts)
    spellings = decoder.substrings.spellings(words)
    columns = {
        "word": joined(spellings.tokens(), spellings.offsets, "").cast(pa.string()),
        "count": counts[words],
        "probability": (counts[words] / counts.sum()).astype(np.float32),
        "symbols": grouped(spellings.tokens(), spellings.offsets).cast(pa.list_(pa.string())),
    }
    return pa.table(columns).sort_by("word")
