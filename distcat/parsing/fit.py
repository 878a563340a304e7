"""`parse`: a dependency grammar from sentences that have tags but no trees."""

from dataclasses import asdict
from functools import partial, reduce
from typing import Unpack, overload

from distcat.arguments import checked
from distcat.categories.decoder import FILES
from distcat.categories.tagger import Tagger
from distcat.engines.execution import Execution
from distcat.errors import UserError
from distcat.job.by_column.choice import any_of
from distcat.job.by_column.folders import shown, value_in
from distcat.job.by_column.learning import run_jobs
from distcat.job.by_column.models import Models, open_models
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.model import TrainingText
from distcat.job.running import LearningOptions, run_job
from distcat.job.sharding import Sharded
from distcat.learn.model import Model, total
from distcat.parsing.inventory import take_inventory
from distcat.parsing.model.features import distributions
from distcat.parsing.model.grammar import Biases, Grammar, Inventory
from distcat.parsing.model.training import TreeExpectation, start_weights
from distcat.parsing.parser import CATEGORIES, GRAMMAR, TAUGHT, Parser
from distcat.parsing.reading import TagReader, TagShards
from distcat.parsing.settings import DependencySettings
from distcat.settings import Config, Overrides, load_settings
from distcat.store.location import Location
from distcat.store.run import LEXICON, Facts, RunPath
from distcat.store.tables import Arrays, write_arrays, write_table

PHASES = ("shards", "groups", "train")


class _Facts(Facts):
    tags: int
    training: dict[str, list[float] | str]


class _Options(LearningOptions, total=False):
    categories: RunPath | Tagger | Models[Tagger] | None


@overload
def parse(
    text: Corpus, out: RunPath | None = None, *, until: None = None, by: None = None, **_: Unpack[_Options]
) -> Parser: ...
@overload
def parse(
    text: Corpus, out: RunPath, *, until: str | None, by: None = None, **_: Unpack[_Options]
) -> Parser | None: ...
@overload
def parse(
    text: Corpus, out: RunPath | None = None, *, until: str | None = None, by: str, **_: Unpack[_Options]
) -> Models[Parser]: ...
@checked
def parse(
    text: Corpus,
    out: RunPath | None = None,
    *,
    categories: RunPath | Tagger | Models[Tagger] | None = None,
    config: Config = None,
    settings: Overrides = None,
    execution: Execution | None = None,
    until: str | None = None,
    force: bool = False,
    by: str | None = None,
) -> Parser | Models[Parser] | None:
    """Learn a dependency grammar from sentences that have tags but no trees.

    `text` is a path or several to CoNLL-U, an iterable of lists of (word, tag), or a table with lists of tokens and a
    column `upos` of their tags. With `categories`, which is a tagger or its path, it is any corpus that `induce` takes.
    With `by`, it may be a tagger for each value. The other arguments are those of `induce`.
    """
    chosen = load_settings(DependencySettings, config, settings)
    if not isinstance(taggers := categories, Tagger | Models | None):
        taggers = Tagger.load(taggers) if by is None else open_models(Tagger, Tagger.KIND, taggers, None, None)
    if isinstance(taggers, Models) and by is None:
        raise UserError(f"the categories have a model for each value of {taggers.column}; name one, or give --by")
    reader = _reader(chosen, None if taggers is None else any_of(taggers))
    columns = partial(reader.columns, chosen.input)
    inputs = open_corpus(text, out, chosen.input, columns, reader.as_tables, by=by).beside(config)
    steps, copied = partial(_learn, reader, chosen), taggers.origins if isinstance(taggers, Tagger) else []
    if isinstance(taggers, Models):
        steps = partial(_learn_from_own, taggers, chosen)
        copied = [place for own in taggers.values() for place in own.origins]
    inputs.sources = reader.check(inputs.sources, chosen.input)
    arguments = out, Parser.KIND, chosen, inputs, steps, PHASES, execution, until, force, copied
    if by is not None:
        return run_jobs(by, columns, partial(Models, make=Parser), *arguments)
    job = run_job(*arguments)
    return Parser(job.version, TrainingText.of(job)) if job.version else None


def _reader(settings: DependencySettings, tagger: Tagger | None) -> TagReader:
    if tagger is None:
        return TagReader(settings.column, None, settings.text.tokenizer)
    return TagReader.with_answers(settings.column, tagger, settings.text.tokenizer)


def _learn_from_own(taggers: Models[Tagger], settings: DependencySettings, job: Job) -> None:
    if (value := value_in(job.run.folder.name)) not in taggers:
        raise UserError(f"the categories have no model for {shown(taggers.column, value)}")
    _learn(_reader(settings, taggers[value]), settings, job)


def _learn(reader: TagReader, settings: DependencySettings, job: Job) -> None:
    corpus = job.read(TagShards(reader, settings.groups, settings.max_words), reader.checksums)
    with job.phase("groups"):
        inventory = take_inventory(job, corpus, reader, settings)
    with job.phase("train"):
        grammar, facts = _train(job, corpus, inventory, settings)
    job.publish(lambda folder: _write(folder, grammar, reader), facts)


def _train(job: Job, corpus: Sharded, inventory: Inventory, settings: DependencySettings) -> tuple[Grammar, Facts]:
    biases = Biases.of(inventory, settings.bias)
    expectation = TreeExpectation(inventory, biases, settings.max_words)
    tables = distributions(inventory, settings.train.features, settings.train.penalty(sum(inventory.counts)))
    step = job.step("grammar", corpus.steps, asdict(inventory), settings.bias, settings.train)

    def start() -> Arrays:
        parts = job.engines.compute.map(expectation.harmonic_counts, corpus.locations)
        harmonic = reduce(lambda some, more: total([some, more]), parts)
        return start_weights(tables, harmonic, inventory, settings.bias.verb_root)

    model = Model(tables, step.arrays(start, "start"), expectation)
    training = job.train(step, model, corpus.locations, settings.train)
    facts = _Facts(tags=len(inventory), training={"objectives": training.objectives, "ending": training.ending})
    return Grammar(inventory, biases, model.probabilities(training.weights)), facts


def _write(folder: Location, grammar: Grammar, reader: TagReader) -> None:
    write_arrays(folder / GRAMMAR, grammar.to_arrays())
    write_table(folder / LEXICON, grammar.lexicon())
    # The tagger is copied, so that the parser outlives any change to the categories' run.
    if reader.taught:
        (folder / TAUGHT).write(reader.taught.as_bytes())
    elif reader.tagger:
        for name in FILES:
            (folder / CATEGORIES / name).write(reader.tagger.version.verified(name).read())
