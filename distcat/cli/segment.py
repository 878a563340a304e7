"""The command that learns and applies word segmentation."""

from typing import Annotated

from typer import Argument, Option

from distcat.cli import options
from distcat.cli.console import write_output
from distcat.cli.modes import check_mode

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
    from distcat.pipelines.segment import KIND, learn_words
    from distcat.pipelines.segmenter import FORMATS, Segmenter
    from distcat.settings.choices import check_choice
    from distcat.settings.loading import load_settings
    from distcat.settings.segmentation import SegmentationSettings
    from distcat.store.run import Run

    check_choice("--format", format, FORMATS)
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
    settings |= {
        key: value for key, value in {"symbols.unit": symbols, "symbols.table": symbol_classes}.items() if value
    }
    check_mode(out, model, version, settings, config=config, until=until, force=force, spark=spark, ray=ray)
    if model is not None:
        write_output(
            Segmenter(Run(model).version(version, KIND)).segment_files(files, format=format, settings=settings)
        )
        return
    assert out is not None
    chosen = load_settings(SegmentationSettings, "segment", config, settings)
    segmenter, sources = learn_words(files, out, chosen, Execution(workers, spark, ray, worker_memory), until, force)
    if segmenter:
        write_output(segmenter.segment_sources(sources, chosen.input, format))


COMMANDS = [segment]
