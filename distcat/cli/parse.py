"""The command that learns and applies a dependency grammar."""

from typing import Annotated, Any

from typer import Argument, Option

from distcat.cli import options
from distcat.cli.console import write_output
from distcat.cli.modes import check_mode
from distcat.errors import UserError


def parse(
    files: Annotated[
        list[str], Argument(help="CoNLL-U with tags, or any text with --categories; - is standard input.")
    ],
    out: options.OutOption = None,
    model: options.ModelOption = None,
    column: Annotated[str | None, Option("--column", help="Learn from the tags in upos (default) or xpos.")] = None,
    categories: Annotated[str | None, Option(metavar="RUN", help="Learn from these induced categories.")] = None,
    format: Annotated[str, Option("--format", help="conllu or brackets.")] = "conllu",
    version: options.VersionOption = None,
    config: options.ConfigOption = None,
    assignments: options.SetOption = None,
    seed: options.SeedOption = None,
    trainer: options.TrainerOption = None,
    no_features: options.NoFeaturesOption = False,
    until: options.UntilOption = None,
    force: options.ForceOption = False,
    tokenizer: options.TokenizerOption = None,
    encoding: options.EncodingOption = None,
    input_format: options.InputFormatOption = None,
    text_column: options.TextColumnOption = None,
    where: options.WhereOption = None,
    skip_bad_rows: options.SkipBadRowsOption = False,
    workers: options.WorkersOption = None,
    spark: options.SparkOption = None,
    ray: options.RayOption = None,
    worker_memory: options.WorkerMemoryOption = 1024,
) -> None:
    """Learn a dependency grammar, or apply one, and print a tree for each sentence."""
    from distcat.engines.execution import Execution
    from distcat.pipelines.parse import KIND, learn_grammar
    from distcat.pipelines.parser import FORMATS, Parser
    from distcat.settings.choices import check_choice
    from distcat.settings.dependency import DependencySettings
    from distcat.settings.loading import load_settings
    from distcat.store.run import Run

    check_choice("--format", format, FORMATS)
    settings = options.overrides(
        assignments,
        no_features,
        seed=seed,
        trainer=trainer,
        tokenizer=tokenizer,
        encoding=encoding,
        input_format=input_format,
        text_column=text_column,
        where=where,
        skip_bad_rows=skip_bad_rows,
    )
    execution = Execution(workers, spark, ray, worker_memory)
    learning: dict[str, Any] = {"column": column, "categories": categories, "config": config, "until": until}
    check_mode(out, model, version, settings, ("decode", "text."), **learning, force=force, spark=spark, ray=ray)
    if model is not None:
        write_output(Parser(Run(model).version(version, KIND)).parse_files(files, format, settings, workers))
        return
    assert out is not None
    if column and categories:
        raise UserError("the tags come from either --column or --categories")
    chosen = load_settings(DependencySettings, "parse", config, settings | ({"column": column} if column else {}))
    parser, sources = learn_grammar(files, out, categories, chosen, execution, until, force)
    if parser:
        write_output(parser.parse_sources(sources, format, chosen, workers))


COMMANDS = [parse]
