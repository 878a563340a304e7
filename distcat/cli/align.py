"""The command that learns and applies word alignments."""

from typing import Annotated, Any

from typer import Argument, Option

from distcat.cli import options
from distcat.cli.console import write_output
from distcat.cli.modes import check_mode

_LINKS = "posterior (default), forward, reverse, intersection, union or grow-diag-final-and."


def align(
    bitext: Annotated[str, Argument(help="Lines of source ||| target, a table, or the first of two parallel files.")],
    target: Annotated[str | None, Argument(help="The second of two parallel files.", show_default=False)] = None,
    out: options.OutOption = None,
    model: options.ModelOption = None,
    links: Annotated[str, Option("--links", metavar="MODE", help=_LINKS, show_default=False)] = "posterior",
    dictionary: Annotated[str | None, Option(metavar="FILE", help="Known pairs: source word, tab, target.")] = None,
    source_language: Annotated[str | None, Option(help="Stem the source as this language, such as en.")] = None,
    target_language: Annotated[str | None, Option(help="Stem the target as this language.")] = None,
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
    """Align the words of tokenised sentence pairs: a line of i-j links for each input line."""
    import distcat
    from distcat.models.alignment.links import MODES
    from distcat.pipelines.aligner import Aligner
    from distcat.settings.choices import check_choice
    from distcat.store.run import Run

    if tokenizer not in (None, "auto", "whitespace"):
        raise distcat.UserError("links count tokens, so a bitext is always split at white space: tokenise it first")
    check_choice("--links", links, MODES)
    execution = distcat.Execution(workers, spark, ray, worker_memory)
    settings = options.overrides(
        assignments,
        no_features,
        seed=seed,
        trainer=trainer,
        encoding=encoding,
        input_format=input_format,
        text_column=text_column,
        where=where,
        skip_bad_rows=skip_bad_rows,
    )
    languages = {"source_language": source_language, "target_language": target_language}
    settings |= {key: language for key, language in languages.items() if language}
    learning: dict[str, Any] = {"dictionary": dictionary, "config": config, "until": until, "force": force}
    check_mode(out, model, version, settings, **learning, spark=spark, ray=ray)
    if model is not None:
        stored = Aligner(Run(model).version(version, "alignment"))
        write_output(stored.align_files(bitext, target, links, settings, workers))
    elif aligner := distcat.align(bitext, out, target=target, settings=settings, execution=execution, **learning):
        write_output(aligner.align_files(links=links, workers=workers))


COMMANDS = [align]
