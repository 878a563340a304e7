"""`parse`: a dependency grammar from sentences that have tags but no trees."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import reduce
from typing import Any

from distcat.categories.tagger import Tagger
from distcat.engines.execution import Execution
from distcat.errors import UserError
from distcat.io.source import PathLike, Source
from distcat.io.sources import find_inputs
from distcat.job.job import Job, run_job
from distcat.job.sharding import Sharded
from distcat.learn.model import Model, total
from distcat.parsing.inventory import take_inventory
from distcat.parsing.model.features import distributions
from distcat.parsing.model.grammar import Biases, Grammar, Inventory
from distcat.parsing.model.training import TreeExpectation, start_weights
from distcat.parsing.parser import CATEGORIES, GRAMMAR, Parser
from distcat.parsing.reading import TagReader, TagShards
from distcat.parsing.settings import DependencySettings
from distcat.settings import Config, load_settings
from distcat.store.location import Location
from distcat.store.run import LEXICON, Run, RunPath
from distcat.store.tables import write_arrays, write_table

KIND = "dependency"
PHASES = ("shards", "groups", "train")


def parse(
    text: PathLike | Iterable[PathLike],
    out: RunPath,
    *,
    categories: RunPath | None = None,
    config: Config = None,
    settings: Mapping[str, Any] | None = None,
    execution: Execution | None = None,
    until: str | None = None,
    force: bool = False,
) -> Parser | None:
    """Learn a grammar and publish it in the folder `out`. Run again, it resumes or updates.

    `text` is a path or several: CoNLL-U with tags, or any text if `categories` names a run of `induce`. `settings`
    maps dotted keys to values, on top of the preset or TOML file `config`. Returns None if it stopped after `until`.
    """
    chosen = load_settings(DependencySettings, config, settings)
    return learn_grammar(text, out, categories, chosen, execution or Execution(), until, force, config)[0]


def learn_grammar(
    text: PathLike | Iterable[PathLike],
    out: RunPath,
    categories: RunPath | None,
    settings: DependencySettings,
    execution: Execution,
    until: str | None,
    force: bool,
    config: Config,
) -> tuple[Parser | None, list[Source]]:
    """Also returns the input as files that can be read again, even if it came through a pipe."""
    tagger = None if categories is None else Tagger(Run(categories).version(kind="categories")).preload()
    reader = TagReader(settings.column, tagger, settings.text.tokenizer)
    format = TagShards(reader, settings.groups, settings.max_words)
    inputs = find_inputs(text, settings.input, Location.of(out)).beside(config)
    inputs.sources = reader.check(inputs.sources, settings.input)
    if not inputs.sources:
        raise UserError("the corpus is empty: no files were given")

    def steps(job: Job) -> None:
        copied = sorted(tagger.version.manifest.files[name] for name in Tagger.FILES) if tagger else []
        corpus = job.read(settings.input, format, copied)
        with job.phase("groups"):
            inventory = take_inventory(job, corpus, reader, settings)
        with job.phase("train"):
            grammar, facts = _train(job, corpus, inventory, settings)
        job.publish(lambda folder: _write(folder, grammar, tagger), facts)

    job = run_job(out, KIND, settings, inputs, steps, PHASES, execution, until, force)
    return Parser(job.version) if job.version else None, job.sources


def _train(
    job: Job, corpus: Sharded, inventory: Inventory, settings: DependencySettings
) -> tuple[Grammar, dict[str, Any]]:
    biases = Biases.of(inventory, settings.bias)
    expectation = TreeExpectation(inventory, biases, settings.max_words)
    tables = distributions(inventory, settings.train.features, settings.train.penalty(sum(inventory.counts)))
    step = job.step("grammar", corpus.steps, asdict(inventory), settings.bias, settings.train)

    def start() -> dict[str, Any]:
        parts = job.engines.compute.map(expectation.harmonic_counts, corpus.locations)
        harmonic = reduce(lambda some, more: total([some, more]), parts)
        return start_weights(tables, harmonic, inventory, settings.bias.verb_root)

    model = Model(tables, step.arrays(start, "start"), expectation)
    training = job.train(step, model, corpus.locations, settings.train)
    facts = {"tags": len(inventory), "training": {"objectives": training.objectives, "ending": training.ending}}
    return Grammar(inventory, biases, model.probabilities(training.weights)), facts


def _write(folder: Location, grammar: Grammar, tagger: Tagger | None) -> None:
    write_arrays(folder / GRAMMAR, grammar.to_arrays())
    write_table(folder / LEXICON, grammar.lexicon())
    if tagger:  # copied, so that the parser outlives any change to the categories' run
        for name in Tagger.FILES:
            (folder / CATEGORIES / name).write(tagger.version.verified(name).read())
