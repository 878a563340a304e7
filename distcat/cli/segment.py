"""The command that learns and applies word segmentation."""

from typing import Annotated

from typer import Argument, Option

from distcat.cli import options
from distcat.cli.console import write_output
from distcat.errors import UserError

_Files = Annotated[list[str], Argument(metavar="FILE...", help="Files, folders, globs or -.", show_default=False)]
_Classes = Annotated[
    str | None, Option("--symbol-classes", metavar="FILE", help="Lines of symbol, tab, class; default: induce them.")
]
_Symbols = Annotated[str | None, Option("--symbols", help="auto, graphemes, or phones with spaces between them.")]
_Format = Annotated[str, Option("--format", help="text, or wordseg for symbols with ;eword after each word.")]


def segment(
    files: _Files,
    out: options.OutOption = None,
    model: options.ModelOption = None,
    version: options.VersionOption = None,
    symbol_classes: _Classes = None,
    symbols: _Symbols = None,
    format: _Format = "text",
    config: options.ConfigOption = None,
    assignments: options.SetOption = None,
    seed: options.SeedOption = None,
    trainer: options.TrainerOption = None,
    no_features: options.NoFeaturesOption = False,
    until: options.UntilOption = None,
    force: options.ForceOption = False,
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
    """Find the words in unspaced text, and print each line with spaces between them."""
    from distcat.engines.execution import Execution
    from distcat.pipelines import segment as pipeline
    from distcat.pipelines.segmenter import Segmenter
    from distcat.store.run import Run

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
    settings |= {"symbols.unit": symbols} if symbols else {}
    if out is not None and model is None:
        if version is not None:
            raise UserError("--version goes with --model")
        pipeline.segment(
            files,
            out,
            config=config,
            settings=settings,
            execution=Execution(workers, spark, ray, worker_memory),
            until=until,
            force=force,
            symbol_classes=symbol_classes,
            write=write_output,
            format=format,
        )
    elif model is not None and out is None:
        if config or until or symbol_classes or spark or ray or any(not key.startswith("input.") for key in settings):
            raise UserError("a stored model has its own settings: with --model, give only options about the input")
        segmenter = Segmenter(Run(model).version(version, "segmentation"))
        write_output(segmenter.segment_files(files, format=format, settings=settings))
    else:
        raise UserError("give either --out RUN, to learn a model, or --model RUN, to apply one")


COMMANDS = [segment]
