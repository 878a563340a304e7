"""`parse`: a dependency grammar from sentences that have no trees."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial, reduce
from typing import Unpack, overload

import pyarrow as pa

from distcat.arguments import checked
from distcat.categories.request import Request
from distcat.categories.segmenters import named_segmenter
from distcat.categories.tagger import Tagger
from distcat.engines.execution import Execution
from distcat.errors import UserError
from distcat.io.streams import batched, token_tables
from distcat.job.by_column.folders import shown, value_in
from distcat.job.by_column.learning import run_jobs
from distcat.job.by_column.models import Models, open_models
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.model import TrainingText
from distcat.job.running import LearningOptions, Order, run_job
from distcat.job.sharding import Sharded
from distcat.learn.model import Model, total
from distcat.learn.trainers import Training
from distcat.parsing import given
from distcat.parsing.corrected import read_trees
from distcat.parsing.describing import described
from distcat.parsing.guiding import train_guided
from distcat.parsing.inventory import take_inventory
from distcat.parsing.model.features import distributions
from distcat.parsing.model.grammar import Biases, Grammar, Inventory
from distcat.parsing.model.guided import GuidedGrammar
from distcat.parsing.model.training import TreeExpectation, start_weights
from distcat.parsing.parser import GRAMMAR, Parser
from distcat.parsing.reading import TagReader, WordShards, words_and_tags
from distcat.parsing.settings import DependencySettings
from distcat.parsing.taggers import TaggerFacts, files_of, induced, induction_request, manifest_of, with_universal_tags
from distcat.progress import notice
from distcat.settings import Config, Overrides, load_settings
from distcat.store.location import Location
from distcat.store.run import LEXICON, RunPath
from distcat.store.tables import Arrays, write_arrays, write_table

PHASES = ("categories", "shards", "groups", "train")


class _Facts(TaggerFacts):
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
    """Learn a dependency grammar from sentences that have no trees.

    `text` is any corpus that `induce` takes. Its tags are used if it has some: in CoNLL-U, as lists of (word, tag), or
    in a table's column `upos`. Otherwise categories are induced from it, in the folder `categories` within `out`.
    `categories`, a tagger or its path, gives the tags in place of either; with `by`, it may be a tagger for each value.
    With the setting `use_trees`, it also learns from any trees in CoNLL-U. The other arguments are those of `induce`.
    """
    settings = dict(settings or {})
    if segmenter := named_segmenter(settings.get("text.tokenizer")):
        if categories is not None:
            raise UserError("with --categories, a segmenter is the --tokenizer of their `induce`, which keeps it")
        del settings["text.tokenizer"]
    chosen = load_settings(DependencySettings, config, settings)
    if not isinstance(taggers := categories, Tagger | Models | None):
        taggers = open_models(Tagger, Tagger.KIND, taggers, None, None) if by else Tagger.load(taggers)
    if isinstance(taggers, Models) and by is None:
        raise UserError(f"the categories have a model for each value of {taggers.column}; name one, or give --by")
    each = list(taggers.values()) if isinstance(taggers, Models) else [taggers] if taggers else []
    has_tags: bool | None = not each
    if has_tags and "column" not in chosen.model_fields_set:  # to name a column is to insist on its tags
        text, has_tags = given.in_python(text, chosen.column)

    def columns() -> list[str | None]:
        return [chosen.input.column, *[chosen.column] * bool(has_tags)]

    as_tables = partial(_tagged_tables, chosen.column) if has_tags else token_tables
    inputs = open_corpus(text, out, chosen.input, columns, as_tables, by=by).beside(config)
    if has_tags:
        inputs.sources = TagReader(chosen.column, chosen.groups, chosen.text).check(inputs.sources, chosen.input)
    elif has_tags is None and not chosen.use_trees and not any(source.is_pipe for source in inputs.sources):
        has_tags = given.in_files(inputs.sources, chosen.input, chosen.column)
    pipes = {source.label for source in inputs.sources if source.is_pipe}
    steps = partial(_learn, taggers, has_tags, pipes, chosen, induction_request(chosen, segmenter))
    copied = [place for model in (*each, segmenter) if model for place in model.origins]
    order = Order(out, Parser.KIND, chosen, inputs, steps, PHASES, execution, until, force, copied)
    if by is not None:
        return run_jobs(order, by, columns, partial(Models, make=Parser))
    job = run_job(order)
    return Parser(job.version, TrainingText.of(job)) if job.version else None


def _tagged_tables(column: str, sentences: Iterable[Sequence[object]]) -> Iterator[pa.Table]:
    return (pa.table(words_and_tags(batch), ["tokens", column]) for batch in batched(sentences))


def _learn(
    taggers: Tagger | Models[Tagger] | None,
    has_tags: bool | None,
    pipes: set[str],
    settings: DependencySettings,
    request: Request,
    job: Job,
) -> None:
    job.sources = [given.as_it_reads(one, job.reading) if one.label in pipes else one for one in job.sources]
    job.settings, corrected = settings, read_trees(job, settings.column) if settings.use_trees else None
    if has_tags is None:
        has_tags = corrected.is_all_tagged if corrected else given.in_files(job.sources, job.reading, settings.column)
    if isinstance(tagger := taggers, Models):
        if (value := value_in(job.run.folder.name)) not in tagger:
            raise UserError(f"the categories have no model for {shown(tagger.column, value)}")
        tagger = tagger[value]
    with job.phase("categories"):
        if induces := not (tagger or has_tags):
            notice("The text has no tags, so categories are induced from it first.")
            tagger = induced(job, request)
    # Without the user's templates, which the parser would not have when it is applied.
    tagger = tagger and Tagger(tagger.version).with_answers(tagger.overlay)
    reader = TagReader(settings.column, settings.groups, settings.text, tagger)
    corpus = job.read(WordShards(reader), reader.checksums + ([corrected.identity] if corrected else []))
    with job.phase("groups"):
        if tagger:
            tagger = tagger if tagger.has_universal else with_universal_tags(job, corpus, reader.checksums, tagger)
            reader = replace(reader, tagger=(tagger := corrected.teach(tagger) if corrected else tagger))
        inventory, settings = take_inventory(job, corpus, reader, settings)
    with job.phase("train"):
        train = _train_alone if settings.scorer.use == "never" else partial(train_guided, corrected=corrected)
        grammar, training = train(job, corpus, reader, inventory, settings)
    job.settings = settings  # the version records the defaults that were in force
    facts = _Facts(tags=len(inventory), training={"objectives": training.objectives, "ending": training.ending})
    if tagger:
        facts.tagger, facts.induced = manifest_of(tagger), induces
    job.publish(described(job, corpus, lambda folder: _write(folder, grammar, tagger), facts), facts)


def _train_alone(
    job: Job, corpus: Sharded, reader: TagReader, inventory: Inventory, settings: DependencySettings
) -> tuple[Grammar, Training]:
    biases = Biases.of(inventory, settings.bias)
    expectation = TreeExpectation(inventory, biases, settings.max_words, reader.of_shard)
    tables = distributions(inventory, settings.train.features, settings.train.penalty(sum(inventory.counts)))
    step = job.step(
        "grammar", corpus.steps, reader.identity, asdict(inventory), settings.max_words, settings.bias, settings.train
    )

    def start() -> Arrays:
        parts = job.engines.compute.map(expectation.harmonic_counts, corpus.locations)
        harmonic = reduce(lambda some, more: total([some, more]), parts)
        return start_weights(tables, harmonic, inventory, settings.bias.verb_root)

    model = Model(tables, step.arrays(start, "start"), expectation)
    training = job.train(step, model, corpus.locations, settings.train)
    return Grammar(inventory, biases, model.probabilities(training.weights)), training


def _write(folder: Location, grammar: Grammar | GuidedGrammar, tagger: Tagger | None) -> None:
    write_arrays(folder / GRAMMAR, grammar.to_arrays())
    write_table(folder / LEXICON, grammar.lexicon())
    # The tagger is copied, so that the parser outlives any change to the categories' run.
    for name, content in files_of(tagger).items() if tagger else ():
        (folder / name).write(content)
